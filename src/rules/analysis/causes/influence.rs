//! Which changes of the plan show in a traced value: those whose attribute, as read, really changes or becomes unknown.

use std::collections::HashMap;

use super::graph::{Graph, NodeId};
use super::selection::Selector;
use crate::address::{Address, Key};
use crate::lang;
use crate::plan::{Action, Change, ChangeId, Plan};
use crate::source::{Read, Term, Terms};
use crate::value::{Kind, Order, Value};

/// The changes that make a value unknown, and those that give it another known value.
#[derive(Clone, Copy, Default)]
pub struct Feeds {
    pub unknown: Option<NodeId>,
    pub known: Option<NodeId>,
}

impl Feeds {
    /// Those that can account for this new value.
    pub fn explaining(self, new: &Value<'_>) -> impl Iterator<Item = NodeId> + use<> {
        let unknown = self.unknown.filter(|_| new.has_unknown());
        let is_fully_explained = new.is_unknown() && unknown.is_some();
        let known = self.known.filter(|_| !is_fully_explained);
        unknown.into_iter().chain(known)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Influence {
    /// Through references that name one attribute of one instance.
    pub exact: Feeds,
    /// Through references that leave the instance or the attribute open.
    pub loose: Feeds,
    /// Every change to what is referred to, whatever the attribute.
    pub any: Option<NodeId>,
    /// Some reference to a changed resource is loose.
    pub is_loose: bool,
    /// Part of the expression is not at hand.
    pub is_hidden: bool,
}

#[derive(Default)]
pub struct Influences {
    /// By the digest of a traced value.
    of_values: HashMap<u64, Influence>,
    of_reads: HashMap<(Address, Vec<Option<String>>), Influence>,
}

/// What working out an influence needs.
pub struct Ground<'g, 'p, 'a> {
    pub plan: &'p Plan<'a>,
    pub terms: &'g Terms,
    pub selector: &'g mut Selector<'p, 'a>,
    pub graph: &'g mut Graph,
}

impl Influences {
    pub fn of(&mut self, traced: &lang::Value, ground: &mut Ground<'_, '_, '_>) -> Influence {
        if !traced.has_unknown() {
            return Influence::default();
        }
        let terms = ground.terms;
        let mut waiting = vec![traced];
        while let Some(&next) = waiting.last() {
            if self.of_values.contains_key(&next.digest()) {
                waiting.pop();
                continue;
            }
            let parts = terms.parts(next);
            let before = waiting.len();
            waiting.extend(parts.iter().filter(|part| !self.of_values.contains_key(&part.digest())));
            if waiting.len() > before {
                continue;
            }
            let own = match terms.get(next).map(|term| &**term) {
                Some(Term::Read(read)) => self.of_read(read, ground),
                other => Influence { is_hidden: matches!(other, Some(Term::Hidden(_))), ..Influence::default() },
            };
            let of_parts = parts.iter().filter_map(|part| self.of_values.get(&part.digest()).copied());
            let all: Vec<_> = [own].into_iter().chain(of_parts).collect();
            self.of_values.insert(next.digest(), combined(&all, ground.graph));
        }
        self.of_values.get(&traced.digest()).copied().unwrap_or_default()
    }

    fn of_read(&mut self, read: &Read, ground: &mut Ground<'_, '_, '_>) -> Influence {
        let instances = ground.selector.instances(&read.resource);
        if instances.is_empty() {
            return Influence::default();
        }
        let key = (Address::clone(&read.resource), read.steps.clone());
        *self.of_reads.entry(key).or_insert_with(|| read_influence(read, &instances, ground))
    }
}

fn combined(all: &[Influence], graph: &mut Graph) -> Influence {
    let mut join = |pick: fn(&Influence) -> Option<NodeId>| graph.join(all.iter().filter_map(pick));
    Influence {
        exact: Feeds { unknown: join(|part| part.exact.unknown), known: join(|part| part.exact.known) },
        loose: Feeds { unknown: join(|part| part.loose.unknown), known: join(|part| part.loose.known) },
        any: join(|part| part.any),
        is_loose: all.iter().any(|part| part.is_loose),
        is_hidden: all.iter().any(|part| part.is_hidden),
    }
}

fn read_influence(read: &Read, instances: &[ChangeId], ground: &mut Ground<'_, '_, '_>) -> Influence {
    let plan = ground.plan;
    let names_module = read.resource.module.0.iter().all(|step| step.key != Some(Key::Any));
    let key = read.steps.first().and_then(Option::as_deref);
    let changes: Vec<&Change<'_>> = match key {
        Some(text) if names_module => {
            let keys = [None, Some(Key::Name(text.to_owned()))].into_iter();
            let keys = keys.chain(text.parse().ok().map(|index| Some(Key::Index(index))));
            keys.filter_map(|key| plan.find(&Address { key, ..Address::clone(&read.resource) })).collect()
        }
        _ => instances.iter().map(|id| plan.change(*id)).collect(),
    };
    let (mut unknown, mut known, mut any) = (Vec::new(), Vec::new(), Vec::new());
    let mut is_loose = !names_module;
    for entry in changes.into_iter().filter(|change| has_key(change, key)) {
        let Some(change) = ground.selector.seen.difference(entry.id) else { continue };
        let path = read.steps.get(usize::from(change.address.key.is_some())..).unwrap_or_default();
        let [old, new] = [change.before(), change.after()].map(|side| at(side, path));
        let is_whole = !matches!(path, [Some(_), ..]);
        is_loose |= is_whole || (change.address.key.is_some() && key.is_none());
        if entry.action != Action::NoOp {
            any.push(NodeId::from(entry.id));
        }
        if new.has_unknown() {
            unknown.push(entry.id.into());
        }
        let differs = || !is_whole && !new.is_unknown() && !old.means_same(new, Order::Matters);
        if matches!(change.action, Action::Create | Action::Delete) || (change.action != Action::Read && differs()) {
            known.push(entry.id.into());
        }
    }
    let feeds = Feeds { unknown: ground.graph.join(unknown), known: ground.graph.join(known) };
    let (exact, loose) = if is_loose { (Feeds::default(), feeds) } else { (feeds, Feeds::default()) };
    Influence { exact, loose, any: ground.graph.join(any), is_loose, is_hidden: false }
}

fn has_key(change: &Change<'_>, wanted: Option<&str>) -> bool {
    match (&change.address.key, wanted) {
        (Some(Key::Name(name)), Some(wanted)) => name == wanted,
        (Some(Key::Index(index)), Some(wanted)) => wanted.parse() == Ok(*index),
        _ => true,
    }
}

/// The value at `path`, or at as much of it as is known.
fn at<'v, 'a>(value: &'v Value<'a>, path: &[Option<String>]) -> &'v Value<'a> {
    path.iter().map_while(Option::as_deref).fold(value, |value, step| match value.kind() {
        Kind::List(items) => step.parse().ok().and_then(|index: usize| items.get(index)).unwrap_or(value.get(step)),
        _ => value.get(step),
    })
}
