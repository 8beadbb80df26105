//! Finds the grants that a plan adds: those that nothing on the same subject gave before.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::subject::Name;
use super::{is_written, predecessor, root};
use crate::plan::Change;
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

    /// An unknown pattern is given the benefit of the doubt: `unknown-security-attribute` reports it.
    pub fn are_within(&self, others: &[&Self]) -> bool {
        let fits = |patterns: &[Option<String>], wanted: &Option<String>| {
            patterns
                .iter()
                .any(|pattern| pattern.as_ref().zip(wanted.as_ref()).is_none_or(|(p, w)| wildcard_matches(p, w)))
        };
        let size: usize = others.iter().map(|other| other.actions.len() + other.resources.len()).sum();
        let comparisons = size.saturating_mul(self.actions.len()).saturating_mul(self.resources.len());
        let is_held =
            |action, resource| others.iter().any(|o| fits(&o.actions, action) && fits(&o.resources, resource));
        others.contains(&self)
            || comparisons <= MOST_COMPARISONS
                && self.actions.iter().all(|action| self.resources.iter().all(|resource| is_held(action, resource)))
    }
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
        grant.rights.are_within(&like.filter(|old| old.rank >= grant.rank).map(|old| &old.rights).collect::<Vec<_>>())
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

/// One violation for each change that adds grants. `read` gives those of one side of a change.
pub fn newly_granted<'r, 'a>(
    cx: &Context<'r, 'a>,
    policies: &[(&'r Change<'a>, &'static PolicyAttribute)],
    settings: &[(&'r Change<'a>, &'static Setting)],
    read: impl Fn(&Change<'_>, Entry, &Value<'_>) -> Vec<Grant>,
) -> Vec<Violation> {
    let sources: Vec<_> = (policies.iter())
        .map(|&(change, one)| Source { change, subject: &one.subject, entry: Entry::Policy(one) })
        .chain(settings.iter().map(|&(change, one)| Source {
            change,
            subject: &one.subject,
            entry: Entry::Setting(one),
        }))
        .collect();
    let mut by_change: BTreeMap<_, Vec<_>> = BTreeMap::new();
    sources.iter().for_each(|source| by_change.entry(source.change.id).or_default().push(source));
    let mut added = Vec::new();
    for source in sources.iter().filter(|source| is_written(source.change)) {
        let Source { change, subject, entry } = *source;
        let mut grants = read(change, entry, cx.best_known(change));
        if grants.is_empty() {
            continue;
        }
        let name = Name::of(subject, change, change.after());
        if let Some(old) = predecessor(cx, change) {
            let old_name = Name::of(subject, old, old.before());
            if subject.itself || name.is_none() || old_name.is_none() || name == old_name {
                let mut held = Held::default();
                by_change.get(&old.id).into_iter().flatten().for_each(|s| held.add(read(old, s.entry, old.before())));
                grants.retain(|grant| !held.covers(grant));
            }
        }
        added.extend(grants.into_iter().map(|grant| (change, subject, name.clone(), grant)));
    }

    let kinds: HashSet<_> = added.iter().filter(|(_, _, name, _)| name.is_some()).map(|(_, s, ..)| &s.kind).collect();
    let mut held: HashMap<_, _> =
        added.iter().filter_map(|(_, _, name, _)| Some((name.clone()?, Held::default()))).collect();
    for Source { change, subject, entry } in sources.iter().filter(|source| kinds.contains(&source.subject.kind)) {
        if let Some(held) = Name::of(subject, change, change.before()).and_then(|name| held.get_mut(&name)) {
            held.add(read(change, *entry, change.before()));
        }
    }
    added.retain(|(_, _, name, grant)| !name.as_ref().and_then(|name| held.get(name)).is_some_and(|h| h.covers(grant)));
    added.sort_by_key(|(change, ..)| change.id);
    let of_one_change = added.chunk_by(|a, b| a.0.id == b.0.id);
    of_one_change.filter_map(|all| violation(all.first()?.0, all.iter().map(|(.., grant)| grant).collect())).collect()
}

fn violation(change: &Change<'_>, mut grants: Vec<&Grant>) -> Option<Violation> {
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
