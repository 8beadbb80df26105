//! Finds the grants that a plan adds: those that nothing on the same subject gave before.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::subject::Name;
use super::{is_written, predecessor, root};
use crate::plan::{Action, Change};
use crate::policy::Level;
use crate::policy::catalogue::exposure::{PolicyAttribute, Setting, Subject};
use crate::policy::catalogue::wildcard_matches;
use crate::rules::{Context, Violation};
use crate::value::{AttrPath, Value};

/// Past this many comparisons of patterns, rights are taken not to be covered. No policy that a cloud accepts is near.
const MOST_COMPARISONS: usize = 1_000_000;
/// Likewise, rights are compared with this many others at most.
pub const MOST_COMPARED: usize = 500;
const MOST_SENTENCES: usize = 3;

/// Every action on every resource. `None` is a pattern that is unknown until apply.
#[derive(PartialEq, Eq)]
pub struct Rights {
    pub actions: Vec<Option<String>>,
    pub resources: Vec<Option<String>>,
}

impl Rights {
    pub fn everything() -> Self {
        Self { actions: vec![Some("*".into())], resources: vec![Some("*".into())] }
    }

    pub fn only(action: &str) -> Self {
        Self { actions: vec![Some(action.to_owned())], ..Self::everything() }
    }

    /// Whether each action on each resource is among the rights of one of the others.
    pub fn are_within(&self, others: &[&Self]) -> bool {
        if others.contains(&self) {
            return true;
        }
        let size: usize = others.iter().map(|other| other.actions.len() + other.resources.len()).sum();
        let comparisons = size.saturating_mul(self.actions.len()).saturating_mul(self.resources.len());
        if comparisons > MOST_COMPARISONS {
            return false;
        }
        let is_held = |action, resource| others.iter().any(|other| other.include(action, resource));
        self.actions.iter().all(|action| self.resources.iter().all(|resource| is_held(action, resource)))
    }

    fn include(&self, action: &Option<String>, resource: &Option<String>) -> bool {
        any_fits(&self.actions, action) && any_fits(&self.resources, resource)
    }
}

/// An unknown pattern is given the benefit of the doubt: `unknown-security-attribute` reports it.
fn any_fits(patterns: &[Option<String>], wanted: &Option<String>) -> bool {
    patterns.iter().any(|pattern| match (pattern, wanted) {
        (Some(pattern), Some(wanted)) => wildcard_matches(pattern, wanted),
        _ => true,
    })
}

pub struct Grant {
    /// Grants are compared only when they are of one kind and for one holder.
    pub kind: &'static str,
    pub holder: Option<String>,
    /// A higher rank includes the lower ones.
    pub rank: usize,
    pub rights: Rights,
    pub attribute: &'static str,
    pub sentence: String,
    pub level: Level,
}

impl Grant {
    pub fn new(kind: &'static str, attribute: &'static str, sentence: String) -> Self {
        let holder = Some(String::new());
        Self { kind, holder, rank: 0, rights: Rights::everything(), attribute, sentence, level: Level::Block }
    }
}

/// Grants by kind and holder.
#[derive(Default)]
struct Held(HashMap<(&'static str, Option<String>), Vec<Grant>>);

impl Held {
    fn add(&mut self, grants: Vec<Grant>) {
        for grant in grants {
            let like = self.0.entry((grant.kind, grant.holder.clone())).or_default();
            if like.last().is_none_or(|last| last.rank != grant.rank || last.rights != grant.rights) {
                like.push(grant);
            }
        }
    }

    fn covers(&self, grant: &Grant) -> bool {
        let like = self.0.get(&(grant.kind, grant.holder.clone())).into_iter().flatten().take(MOST_COMPARED);
        let as_high: Vec<_> = like.filter(|old| old.rank >= grant.rank).map(|old| &old.rights).collect();
        grant.rights.are_within(&as_high)
    }
}

/// The catalogue's entry for a place that may grant something.
#[derive(Clone, Copy)]
pub enum Entry {
    Setting(&'static Setting),
    Policy(&'static PolicyAttribute),
}

/// One such place in one object.
struct Source<'r, 'a> {
    change: &'r Change<'a>,
    subject: &'static Subject,
    entry: Entry,
}

/// A grant that its own object did not make before.
struct Added<'r, 'a> {
    change: &'r Change<'a>,
    subject: &'static Subject,
    /// The subject's name, if it is known.
    name: Option<Name>,
    grant: Grant,
}

/// One violation for each change that adds grants. `read` gives those of one side of a change.
pub fn newly_granted<'r, 'a>(
    cx: &Context<'r, 'a>,
    policies: &[(&'r Change<'a>, &'static PolicyAttribute)],
    settings: &[(&'r Change<'a>, &'static Setting)],
    read: impl Fn(&Change<'_>, Entry, &Value<'_>) -> Vec<Grant>,
) -> Vec<Violation> {
    let of_policies = policies.iter().map(|&(change, policy)| Source {
        change,
        subject: &policy.subject,
        entry: Entry::Policy(policy),
    });
    let of_settings = settings.iter().map(|&(change, setting)| Source {
        change,
        subject: &setting.subject,
        entry: Entry::Setting(setting),
    });
    let sources = of_policies.chain(of_settings);

    let changed: Vec<_> = sources.clone().filter(|source| source.change.action != Action::NoOp).collect();
    let mut added = added_by_each_object(cx, &changed, &read);
    drop_those_held_elsewhere(&mut added, sources, &read);
    added.sort_by_key(|added| added.change.id);
    added.chunk_by(|one, next| one.change.id == next.change.id).filter_map(violation).collect()
}

fn added_by_each_object<'r, 'a>(
    cx: &Context<'r, 'a>,
    sources: &[Source<'r, 'a>],
    read: &impl Fn(&Change<'_>, Entry, &Value<'_>) -> Vec<Grant>,
) -> Vec<Added<'r, 'a>> {
    let mut entries_of: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for source in sources {
        entries_of.entry(source.change.id).or_default().push(source.entry);
    }
    let mut added = Vec::new();
    for &Source { change, subject, entry } in sources.iter().filter(|source| is_written(source.change)) {
        let mut grants = read(change, entry, cx.best_known(change));
        if grants.is_empty() {
            continue;
        }
        let name = Name::of(subject, change, change.after());
        if let Some(old) = predecessor(cx, change) {
            let old_name = Name::of(subject, old, old.before());
            let may_be_same_subject = subject.itself || name.is_none() || old_name.is_none() || name == old_name;
            if may_be_same_subject {
                let mut held = Held::default();
                for &old_entry in entries_of.get(&old.id).into_iter().flatten() {
                    held.add(read(old, old_entry, old.before()));
                }
                grants.retain(|grant| !held.covers(grant));
            }
        }
        added.extend(grants.into_iter().map(|grant| Added { change, subject, name: name.clone(), grant }));
    }
    added
}

/// A grant is not new if any object made it on the same subject before.
fn drop_those_held_elsewhere<'r, 'a: 'r>(
    added: &mut Vec<Added<'_, '_>>,
    sources: impl Iterator<Item = Source<'r, 'a>>,
    read: &impl Fn(&Change<'_>, Entry, &Value<'_>) -> Vec<Grant>,
) {
    let mut kinds = HashSet::new();
    let mut held_on = HashMap::new();
    for added in added.iter() {
        if let Some(name) = &added.name {
            kinds.insert(&added.subject.kind);
            held_on.insert(name.clone(), Held::default());
        }
    }
    for Source { change, subject, entry } in sources.filter(|source| kinds.contains(&source.subject.kind)) {
        if let Some(name) = Name::of(subject, change, change.before())
            && let Some(held) = held_on.get_mut(&name)
        {
            held.add(read(change, entry, change.before()));
        }
    }
    added.retain(|added| {
        let held = added.name.as_ref().and_then(|name| held_on.get(name));
        held.is_none_or(|held| !held.covers(&added.grant))
    });
}

fn violation(of_one_change: &[Added<'_, '_>]) -> Option<Violation> {
    let change = of_one_change.first()?.change;
    let mut grants: Vec<_> = of_one_change.iter().map(|added| &added.grant).collect();
    let level = grants.iter().map(|grant| grant.level).max()?;
    let mut seen = HashSet::new();
    grants.retain(|grant| seen.insert((grant.kind, &grant.holder, &grant.rights.actions)));
    let mut sentences: Vec<_> = grants.iter().take(MOST_SENTENCES).map(|grant| grant.sentence.clone()).collect();
    sentences.dedup();
    if grants.len() > MOST_SENTENCES {
        sentences.push(format!("It adds {} more like these.", grants.len() - MOST_SENTENCES));
    }
    let attribute = AttrPath::attribute(root(grants.first()?.attribute));
    Some(Violation::on(change, sentences.join(" ")).at(attribute).at_most(level))
}
