//! The blocks that turn a plan's renames into moves, as few as will do.
//!
//! The engine refuses a `moved` block whose `from` is still declared, so a resource or a module is moved whole only
//! when nothing of it remains.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use super::{Pair, Renames, retyped};
use crate::address::{Address, ModulePath, ModuleStep};
use crate::plan::{Action, Change, Plan, Reason};
use crate::value::{AttrPath, Redactor};

/// What to do about one pair.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Suggestion {
    /// One `moved` block, which other pairs may share.
    Move { from: String, to: String },
    /// The type changes, so the object must be forgotten and imported.
    HandOver,
    /// The old address now names a block with `count` or `for_each`, which `moved` would take whole.
    MoveByHand,
}

impl Renames {
    /// A suggestion for each of the pairs, in their order.
    pub(super) fn suggest(&self, plan: &Plan<'_>) -> Vec<Suggestion> {
        let mut wholes = Wholes { plan, renames: self, modules: HashMap::new(), resources: HashMap::new() };
        self.pairs.iter().map(|pair| wholes.suggest(plan.change(pair.deleted), plan.change(pair.created))).collect()
    }

    /// The lines of every suggested block, each block once.
    pub fn blocks(&self, plan: &Plan<'_>, redactor: &Redactor) -> Vec<String> {
        let mut seen = HashSet::new();
        let blocks =
            self.pairs.iter().zip(&self.suggestions).flat_map(|(pair, found)| found.blocks(plan, pair, redactor));
        blocks.filter(|block| seen.insert(block.clone())).collect::<Vec<_>>().join(&String::new())
    }
}

impl Suggestion {
    fn blocks(&self, plan: &Plan<'_>, pair: &Pair, redactor: &Redactor) -> Vec<Vec<String>> {
        let (deleted, created) = (plan.change(pair.deleted), plan.change(pair.created));
        match self {
            Self::Move { from, to } => {
                vec![vec!["moved {".into(), format!("  from = {from}"), format!("  to   = {to}"), "}".into()]]
            }
            Self::HandOver => {
                let attribute = retyped::import_attribute(deleted);
                let id = redactor.show(&AttrPath::attribute(attribute), deleted.before().get(attribute));
                hand_over(&deleted.address, &created.address, id).into()
            }
            Self::MoveByHand => Vec::new(),
        }
    }
}

/// The `removed` block that lets go of an object, and the `import` block that adopts it.
pub fn hand_over(from: &Address, to: impl Display, id: impl Display) -> [Vec<String>; 2] {
    let lines = |text: String| text.lines().map(str::to_owned).collect();
    [
        lines(format!("removed {{\n  from = {}\n  lifecycle {{\n    destroy = false\n  }}\n}}", from.block())),
        lines(format!("import {{\n  to = {to}\n  id = {id}\n}}")),
    ]
}

/// Remembers which modules and resources move whole, and where to.
struct Wholes<'r, 'a> {
    plan: &'r Plan<'a>,
    renames: &'r Renames,
    modules: HashMap<(ModulePath, Extent), Option<ModulePath>>,
    resources: HashMap<Address, bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Extent {
    /// Every instance of the path's last module; each keeps its key.
    Call,
    Instance,
}

impl Wholes<'_, '_> {
    fn suggest(&mut self, deleted: &Change<'_>, created: &Change<'_>) -> Suggestion {
        let (from, to) = (&deleted.address, &created.address);
        let moved =
            |from: &dyn Display, to: &dyn Display| Suggestion::Move { from: from.to_string(), to: to.to_string() };
        if from.type_name != to.type_name {
            Suggestion::HandOver
        } else if let Some((from, to)) = self.module_move(from, to) {
            moved(&from, &to)
        } else if from.key == to.key && self.resource_moves(deleted, to) {
            moved(&from.resource(), &to.resource())
        } else if from.key.is_none() && to.key.is_none() && self.is_declared(deleted) {
            Suggestion::MoveByHand
        } else {
            moved(from, to)
        }
    }

    fn is_declared(&self, deleted: &Change<'_>) -> bool {
        deleted.reason != Some(Reason::ModuleRemoved) && self.plan.configuration.resource(&deleted.address).is_some()
    }

    fn resource_moves(&mut self, deleted: &Change<'_>, to: &Address) -> bool {
        let (plan, renames, declared) = (self.plan, self.renames, self.is_declared(deleted));
        *self.resources.entry(deleted.address.resource()).or_insert_with(|| {
            let follows = |instance: &Change<'_>| {
                let new = renames.new_self(instance).map(|id| &plan.change(id).address);
                new.is_some_and(|new| *new == Address { key: instance.address.key.clone(), ..to.clone() })
            };
            let (old, new) = (plan.instances(&deleted.address), plan.instances(to));
            let is_new = |instance: &Change<'_>| instance.action == Action::Create;
            let arrivals = || new.iter().filter(|instance| renames.old_self(instance).is_some()).count();
            !declared && old.iter().all(follows) && new.iter().all(is_new) && arrivals() == old.len()
        })
    }

    /// The outermost module move that takes `from` to `to`, if all else in that module goes the same way.
    fn module_move(&mut self, from: &Address, to: &Address) -> Option<(ModulePath, ModulePath)> {
        if (&from.name, &from.key) != (&to.name, &to.key) {
            return None;
        }
        let (old, new) = (&from.module.0, &to.module.0);
        let shared = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        for inner in (0..=shared).rev() {
            let (old, new) = (&old[..old.len() - inner], &new[..new.len() - inner]);
            let Some((old_last, new_last)) = old.last().zip(new.last()) else { continue };
            let extents: &[Extent] = if old_last.key != new_last.key {
                &[Extent::Instance]
            } else if old_last.key.is_some() {
                &[Extent::Call, Extent::Instance]
            } else {
                &[Extent::Call]
            };
            for &extent in extents {
                let (old, new) = (extent.path(old), extent.path(new));
                let (plan, renames) = (self.plan, self.renames);
                let whole = || moves_whole(plan, renames, &old, &new, extent).then(|| new.clone());
                if self.modules.entry((old.clone(), extent)).or_insert_with(whole).as_ref() == Some(&new) {
                    return Some((old, new));
                }
            }
        }
        None
    }
}

impl Extent {
    fn path(self, steps: &[ModuleStep]) -> ModulePath {
        let mut path = ModulePath(steps.to_vec());
        if self == Self::Call
            && let Some(last) = path.0.last_mut()
        {
            last.key = None;
        }
        path
    }

    /// The entries inside a module, which stand together because the plan is sorted.
    fn entries<'r, 'a>(self, plan: &'r Plan<'a>, module: &ModulePath) -> &'r [Change<'a>] {
        let compare = |change: &Change<'_>| {
            let steps = &change.address.module.0;
            let extent = if steps.len() < module.0.len() { Self::Instance } else { self };
            extent.path(&steps[..steps.len().min(module.0.len())]).cmp(module)
        };
        let rest = &plan.changes[plan.changes.partition_point(|change| compare(change) == Ordering::Less)..];
        &rest[..rest.partition_point(|change| compare(change) == Ordering::Equal)]
    }
}

fn moves_whole(plan: &Plan<'_>, renames: &Renames, old: &ModulePath, new: &ModulePath, extent: Extent) -> bool {
    let (leaving, arriving) = (extent.entries(plan, old), extent.entries(plan, new));
    let call_is_gone = plan.configuration.module(old.names()).is_none();
    let is_gone = |change: &Change<'_>| {
        change.action == Action::Delete
            && (call_is_gone || extent == Extent::Instance && change.reason == Some(Reason::ModuleRemoved))
    };
    let follows = |change: &Change<'_>| {
        let steps = &change.address.module.0;
        let mut expected = new.0.clone();
        if extent == Extent::Call
            && let Some(last) = expected.last_mut()
            && let Some(own) = steps.get(old.0.len() - 1)
        {
            last.key.clone_from(&own.key);
        }
        expected.extend(steps.iter().skip(old.0.len()).cloned());
        let expected = Address { module: ModulePath(expected), ..change.address.clone() };
        renames.new_self(change).is_none_or(|id| plan.change(id).address == expected)
    };
    let is_new = |change: &Change<'_>| {
        let comes_from_old = |id| leaving.binary_search_by_key(&id, |left| left.id).is_ok();
        matches!(change.action, Action::Create | Action::Read) && renames.old_self(change).is_none_or(comes_from_old)
    };
    leaving.iter().all(|change| is_gone(change) && follows(change)) && arriving.iter().all(is_new)
}
