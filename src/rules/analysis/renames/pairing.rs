//! Pairs deletes with creates, one to one, from the surest kind of match to the least.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Pair, edited, likeness, retyped};
use crate::address::Address;
use crate::plan::{Action, Change, ChangeId, Plan};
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

pub fn pair(plan: &Plan<'_>) -> Vec<Pair> {
    let mut by_kind: BTreeMap<&str, [Entries<'_, '_>; 2]> = BTreeMap::new();
    let mut kinds: HashMap<&str, &str> = HashMap::new();
    for change in plan.changed().filter(|change| change.deposed.is_none()) {
        if let Some(side) = [Action::Delete, Action::Create].iter().position(|action| *action == change.action) {
            let kind = kinds.entry(change.type_name()).or_insert_with(|| likeness::kind(change.type_name()));
            by_kind.entry(kind).or_default()[side].push(change);
        }
    }
    let mut pairs = Vec::new();
    for [deletes, creates] in by_kind.into_values().filter(|sides| sides.iter().all(|side| !side.is_empty())) {
        let mut pool = Pool { deletes, creates, taken: HashSet::new(), pairs: &mut pairs };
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
    taken: HashSet<ChangeId>,
    pairs: &'p mut Vec<Pair>,
}

impl<'r, 'a> Pool<'_, 'r, 'a> {
    fn take(&mut self, deleted: &Change<'_>, created: &Change<'_>, ambiguous: bool) {
        self.taken.extend([deleted.id, created.id]);
        let differing = likeness::differing(deleted.before(), created.after());
        self.pairs.push(Pair { deleted: deleted.id, created: created.id, differing, ambiguous });
    }

    fn forget_taken(&mut self) {
        self.deletes.retain(|change| !self.taken.contains(&change.id));
        self.creates.retain(|change| !self.taken.contains(&change.id));
    }

    /// Pairs the objects that agree in every known attribute that `counts`, and in their `Name` tag.
    fn pair_equal(&mut self, counts: fn(&str) -> bool) {
        let mut by_shape: BTreeMap<u64, Entries<'r, 'a>> = BTreeMap::new();
        self.creates
            .iter()
            .for_each(|created| by_shape.entry(likeness::shape(created.after())).or_default().push(created));
        let mut shapes: Vec<_> = by_shape.into_values().collect();
        // Those with the fewest unknowns choose first, since their match says the most.
        shapes.sort_by_cached_key(|creates| {
            creates.first().map(|c| (c.after().children().filter(|v| v.has_unknown()).count(), c.id))
        });
        for creates in shapes.into_iter().take(MOST_SHAPES) {
            let Some(template) = creates.first().map(|created| created.after()) else { continue };
            let hash = |object: &Value<'_>| {
                let name_tag = likeness::projection(object.get("tags").get("Name"), template.get("tags").get("Name"));
                (likeness::projection_of(object, template, counts), name_tag)
            };
            let mut equal: BTreeMap<_, [Entries<'r, 'a>; 2]> = BTreeMap::new();
            creates.iter().for_each(|created| equal.entry(hash(created.after())).or_default()[1].push(created));
            for deleted in &self.deletes {
                equal.entry(hash(deleted.before())).and_modify(|sides| sides[0].push(deleted));
            }
            equal.into_values().for_each(|sides| self.pair_by_address(sides));
            self.forget_taken();
        }
    }

    fn pair_by_address(&mut self, [deletes, creates]: [Entries<'r, 'a>; 2]) {
        let (Some(deleted), Some(created)) = (deletes.first(), creates.first()) else { return };
        let is_blank = || deleted.before().entries().all(|(name, value)| name == "id" || value.is_zero());
        // When all that could tell them apart is unknown, only the address can say that they are one.
        let affinities =
            if likeness::has_evidence(created.after()) || is_blank() { AFFINITIES.len() } else { SAME_NAME };
        for affinity in &AFFINITIES[..affinities] {
            let mut close: BTreeMap<u64, [Entries<'r, 'a>; 2]> = BTreeMap::new();
            for (side, changes) in [&deletes, &creates].into_iter().enumerate() {
                for change in changes.iter().filter(|change| !self.taken.contains(&change.id)) {
                    close.entry(affinity(&change.address)).or_default()[side].push(change);
                }
            }
            if close.is_empty() {
                return;
            }
            for [deletes, creates] in close.into_values() {
                let ambiguous = deletes.len() > 1 || creates.len() > 1;
                deletes.iter().zip(&creates).for_each(|(deleted, created)| self.take(deleted, created, ambiguous));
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
    let identifiers =
        |id: ChangeId| ["id", "arn"].into_iter().filter_map(move |name| plan.change(id).before().get(name).as_str());
    let mut holders: HashMap<&str, Vec<ChangeId>> = HashMap::new();
    for deleted in plan.changed().filter(|change| change.action == Action::Delete) {
        identifiers(deleted.id).for_each(|identifier| holders.entry(identifier).or_default().push(deleted.id));
    }
    let parents_of = |pair: &Pair| -> Vec<&str> {
        let (deleted, created) = (plan.change(pair.deleted), plan.change(pair.created));
        let is_another = |old: &&str| holders.get(old).is_some_and(|ids| ids.iter().any(|id| *id != deleted.id));
        let is_argument = |name: &str| {
            let block = plan.configuration.resource(&created.address).and_then(|block| block.expressions.json());
            !matches!(name, "id" | "arn") && block.is_none_or(|json| json.contains(&format!("\"{name}\"")))
        };
        let unknown = deleted.before().paired_entries(created.after()).filter(|(.., new)| new.is_unknown());
        unknown.filter_map(|(name, old, _)| old.as_str().filter(is_another).filter(|_| is_argument(name))).collect()
    };
    let parents: Vec<_> = pairs.iter().map(parents_of).collect();
    let kept: HashSet<&str> = (pairs.iter().zip(&parents))
        .flat_map(|(pair, parents)| identifiers(pair.deleted).filter(|own| !parents.contains(own)))
        .collect();
    let mut parents = parents.iter();
    pairs.retain(|_| parents.next().is_some_and(|parents| parents.iter().all(|parent| kept.contains(parent))));
}
