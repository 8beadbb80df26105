//! Pairs deletes with creates, one to one, from the surest kind of match to the least.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Pair, edited, likeness, retyped};
use crate::address::Address;
use crate::plan::{Action, Change, ChangeId, Plan};
use crate::rules::analysis::identity::IDS;
use crate::value::{Value, hash_of};

/// Each shape costs a pass over the deletes of its type. Past this many, objects are paired by name only.
const MOST_SHAPES: usize = 32;
/// How many namesakes an object is compared with.
const MOST_NAMESAKES: usize = 8;

/// How far down from an unpaired parent its children are unpaired too.
const MOST_GENERATIONS: usize = 6;

/// What two addresses may have in common, closest first. Among equal objects, the closest are paired.
const AFFINITIES: [fn(&Address) -> u64; 7] = [
    |at| hash_of((at.module.0.iter().map(|step| &step.key).collect::<Vec<_>>(), &at.name, &at.key)),
    |at| hash_of((&at.name, &at.key)),
    |at| hash_of((&at.module, &at.name)),
    |at| hash_of(&at.name),
    |at| hash_of((&at.module, &at.key)),
    |at| hash_of(&at.module),
    |_| 0,
];
/// The affinities that keep the resource's name.
const SAME_NAME: usize = 4;

type Entries<'r, 'a> = Vec<&'r Change<'a>>;

/// Deletes and creates that may be paired with each other.
#[derive(Default)]
struct Candidates<'r, 'a> {
    deletes: Entries<'r, 'a>,
    creates: Entries<'r, 'a>,
}

impl Candidates<'_, '_> {
    fn has_both(&self) -> bool {
        !self.deletes.is_empty() && !self.creates.is_empty()
    }

    /// The deletes and creates that have the same key, for each key that both have. They keep their order.
    fn grouped<K: Ord + Copy>(&self, key: impl Fn(&Change<'_>) -> K) -> Vec<Self> {
        let mut deletes: Vec<_> = self.deletes.iter().map(|deleted| (key(deleted), *deleted)).collect();
        let mut creates: Vec<_> = self.creates.iter().map(|created| (key(created), *created)).collect();
        deletes.sort_by_key(|(key, _)| *key);
        creates.sort_by_key(|(key, _)| *key);
        let mut creates = creates.into_iter().peekable();
        let mut groups = Vec::new();
        for deletes in deletes.chunk_by(|(one, _), (next, _)| one == next) {
            let (shared, _) = deletes[0];
            while creates.next_if(|(key, _)| *key < shared).is_some() {}
            let matching = std::iter::from_fn(|| creates.next_if(|(key, _)| *key == shared));
            let creates: Vec<_> = matching.map(|(_, created)| created).collect();
            if !creates.is_empty() {
                groups.push(Self { deletes: deletes.iter().map(|(_, deleted)| *deleted).collect(), creates });
            }
        }
        groups
    }
}

pub fn pair(plan: &Plan<'_>) -> Vec<Pair> {
    let mut by_kind: BTreeMap<&str, Candidates<'_, '_>> = BTreeMap::new();
    let mut kinds: HashMap<&str, &str> = HashMap::new();
    let is_candidate =
        |change: &&Change<'_>| change.deposed.is_none() && matches!(change.action, Action::Delete | Action::Create);
    for change in plan.changed().filter(is_candidate) {
        let kind = kinds.entry(change.type_name()).or_insert_with(|| likeness::kind(change.type_name()));
        let Candidates { deletes, creates } = by_kind.entry(kind).or_default();
        if change.action == Action::Delete { deletes.push(change) } else { creates.push(change) }
    }
    let mut pairs = Vec::new();
    let mut is_taken = vec![false; plan.changes.len()];
    for Candidates { deletes, creates } in by_kind.into_values().filter(Candidates::has_both) {
        let mut pool = Pool { deletes, creates, is_taken: &mut is_taken, pairs: &mut pairs };
        pool.pair_equal(|_| true);
        pool.pair_equal(|attribute| !likeness::is_cosmetic(attribute));
        pool.pair_namesakes();
    }
    for pair_the_rest in [retyped::pair, edited::pair_within_modules, edited::pair_rekeyed] {
        let deletes = unpaired(plan, &pairs, Action::Delete);
        if !deletes.is_empty() {
            pairs.extend(pair_the_rest(&deletes, &unpaired(plan, &pairs, Action::Create)));
        }
    }
    // A dropped pair can be what another leaned on.
    for _ in 0..MOST_GENERATIONS {
        let before = pairs.len();
        drop_orphans(plan, &mut pairs);
        if pairs.len() == before {
            break;
        }
    }
    pairs.sort_by_key(|pair| pair.deleted);
    pairs
}

fn unpaired<'r, 'a>(plan: &'r Plan<'a>, pairs: &[Pair], action: Action) -> Entries<'r, 'a> {
    let paired: HashSet<ChangeId> = pairs.iter().flat_map(|pair| [pair.deleted, pair.created]).collect();
    let live = plan.changed().filter(|change| change.action == action && change.deposed.is_none());
    live.filter(|change| !paired.contains(&change.id)).collect()
}

/// The deletes and creates of one kind of object.
struct Pool<'p, 'r, 'a> {
    deletes: Entries<'r, 'a>,
    creates: Entries<'r, 'a>,
    /// By the position of each of the plan's changes.
    is_taken: &'p mut [bool],
    pairs: &'p mut Vec<Pair>,
}

impl<'r, 'a> Pool<'_, 'r, 'a> {
    fn take(&mut self, deleted: &Change<'_>, created: &Change<'_>, ambiguous: bool) {
        self.is_taken[deleted.id.0] = true;
        self.is_taken[created.id.0] = true;
        let differing = likeness::differing(deleted.before(), created.after());
        self.pairs.push(Pair { deleted: deleted.id, created: created.id, differing, ambiguous });
    }

    fn forget_taken(&mut self) {
        self.deletes.retain(|change| !self.is_taken[change.id.0]);
        self.creates.retain(|change| !self.is_taken[change.id.0]);
    }

    /// Pairs the objects that agree in every known attribute that `counts`, and in their `Name` tag.
    fn pair_equal(&mut self, counts: fn(&str) -> bool) {
        let mut by_shape: BTreeMap<u64, Entries<'r, 'a>> = BTreeMap::new();
        for &created in &self.creates {
            by_shape.entry(likeness::shape(created.after())).or_default().push(created);
        }
        let mut shapes: Vec<_> = by_shape.into_values().collect();
        // Those with the fewest unknowns choose first, since their match says the most.
        shapes.sort_by_cached_key(|creates| {
            let first = creates.first()?;
            let unknowns = first.after().children().filter(|value| value.has_unknown()).count();
            Some((unknowns, first.id))
        });
        for creates in shapes.into_iter().take(MOST_SHAPES) {
            let Some(template) = creates.first().map(|created| created.after()) else { continue };
            let hash = |object: &Value<'_>| {
                let name_tag = likeness::projection(object.get("tags").get("Name"), template.get("tags").get("Name"));
                (likeness::projection_of(object, template, counts), name_tag)
            };
            let candidates = Candidates { deletes: self.deletes.clone(), creates };
            let hash_of_object = |change: &Change<'_>| {
                if change.action == Action::Delete { hash(change.before()) } else { hash(change.after()) }
            };
            for equal in candidates.grouped(hash_of_object) {
                self.pair_by_address(equal);
            }
            self.forget_taken();
        }
    }

    fn pair_by_address(&mut self, mut left: Candidates<'r, 'a>) {
        let (Some(deleted), Some(created)) = (left.deletes.first(), left.creates.first()) else { return };
        let is_blank = || deleted.before().entries().all(|(name, value)| name == "id" || value.is_zero());
        // When all that could tell them apart is unknown, only the address can say that they are one.
        let affinities =
            if likeness::has_evidence(created.after()) || is_blank() { AFFINITIES.len() } else { SAME_NAME };
        for affinity in &AFFINITIES[..affinities] {
            for Candidates { deletes, creates } in left.grouped(|change| affinity(&change.address)) {
                let ambiguous = deletes.len() > 1 || creates.len() > 1;
                for (deleted, created) in deletes.into_iter().zip(creates) {
                    self.take(deleted, created, ambiguous);
                }
            }
            left.deletes.retain(|deleted| !self.is_taken[deleted.id.0]);
            left.creates.retain(|created| !self.is_taken[created.id.0]);
            if !left.has_both() {
                return;
            }
        }
    }

    /// Pairs objects of one name in one place that differ in their settings.
    fn pair_namesakes(&mut self) {
        let mut by_name: HashMap<u64, Entries<'r, 'a>> = HashMap::new();
        for deleted in self.deletes.iter().rev() {
            if let Some(name) = likeness::name(deleted.before()) {
                by_name.entry(name).or_default().push(deleted);
            }
        }
        for created in std::mem::take(&mut self.creates) {
            let Some(namesakes) = likeness::name(created.after()).and_then(|name| by_name.get_mut(&name)) else {
                continue;
            };
            let fits = |deleted: &Change<'_>| {
                !likeness::differing(deleted.before(), created.after()).iter().any(|name| likeness::tells_apart(name))
            };
            let mut fitting = (0..namesakes.len()).rev().take(MOST_NAMESAKES).filter(|&at| fits(namesakes[at]));
            if let (Some(first), other) = (fitting.next(), fitting.next()) {
                self.take(namesakes.remove(first), created, other.is_some());
            }
        }
    }
}

/// Drops the pairs that match only because an unknown argument hides that they belong to different parents.
///
/// When a bucket is deleted and another is created, their versioning resources look the same: `bucket` is unknown.
fn drop_orphans(plan: &Plan<'_>, pairs: &mut Vec<Pair>) {
    if pairs.is_empty() {
        return;
    }
    let mut holders = Holders::new();
    for deleted in plan.changed().filter(|change| change.action == Action::Delete) {
        for identifier in identifiers(deleted) {
            holders.entry(identifier).or_default().push(deleted.id);
        }
    }
    let parents_by_pair: Vec<_> = pairs.iter().map(|pair| deleted_parents(plan, pair, &holders)).collect();

    // A child may have its parent's identifier as its own, which does not make the parent a renamed one.
    let mut renamed = HashSet::new();
    for (pair, parents) in pairs.iter().zip(&parents_by_pair) {
        renamed.extend(identifiers(plan.change(pair.deleted)).filter(|own| !parents.contains(own)));
    }
    let mut keeps_parents = parents_by_pair.iter().map(|parents| parents.iter().all(|parent| renamed.contains(parent)));
    pairs.retain(|_| keeps_parents.next() == Some(true));
}

/// The deleted objects that have each identifier.
type Holders<'p> = HashMap<&'p str, Vec<ChangeId>>;

fn identifiers<'p>(deleted: &'p Change<'_>) -> impl Iterator<Item = &'p str> {
    IDS.into_iter().filter_map(|name| deleted.before().get(name).as_str())
}

/// The identifiers of other deleted objects that the old object names where the new one has an unknown argument.
fn deleted_parents<'p>(plan: &'p Plan<'_>, pair: &Pair, holders: &Holders<'_>) -> Vec<&'p str> {
    let (deleted, created) = (plan.change(pair.deleted), plan.change(pair.created));
    let is_another = |identifier| holders.get(identifier).is_some_and(|ids| ids.iter().any(|id| *id != deleted.id));
    let is_argument = |name| {
        let block = plan.configuration.resource(&created.address).and_then(|block| block.expressions.json());
        !IDS.contains(&name) && block.is_none_or(|json| json.contains(&format!("\"{name}\"")))
    };
    let mut parents = Vec::new();
    for (name, old, new) in deleted.before().paired_entries(created.after()) {
        if let Some(identifier) = old.as_str()
            && new.is_unknown()
            && is_another(identifier)
            && is_argument(name)
        {
            parents.push(identifier);
        }
    }
    parents
}
