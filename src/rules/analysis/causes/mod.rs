//! Follows a change back, through the attributes that force it, to the change that started it.

mod chain;
mod graph;
mod influence;
mod links;
mod matching_values;
mod selection;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

pub use links::holds_blocks;

use super::outside_changes::OutsideChanges;
use super::scope::Intent;
use crate::address::Address;
use crate::config::Tree;
use crate::plan::{Action, Change, ChangeId, Plan};
use crate::value::AttrPath;
use graph::{Graph, NodeId};
use links::{Linker, Through};
use selection::Seen;

/// More than this would not be read in a message.
const MOST_AWAITED: usize = 6;

type Awaited<'r> = Box<dyn Fn(ChangeId, &str) -> Vec<ChangeId> + Send + Sync + 'r>;

pub struct Causes<'r, 'a> {
    plan: &'r Plan<'a>,
    causes: HashMap<ChangeId, Cause>,
    /// The changes that start with an outside change, and the attributes that were changed; none if it was deleted.
    drifted: HashMap<ChangeId, Vec<AttrPath>>,
    graph: Graph,
    /// What feeds each traced change.
    feeds: Vec<(NodeId, ChangeId)>,
    awaited: Awaited<'r>,
    awaited_by_plan: Awaited<'r>,
}

pub struct Cause {
    /// The change that started it; the change itself when nothing else did.
    pub root: ChangeId,
    /// The change one step nearer to the root.
    pub parent: Option<ChangeId>,
    through: Option<Through>,
    /// The number of steps from the root, and where the first of them leads.
    distance: usize,
    after_root: ChangeId,
    /// For a data source that starts a chain by being read late, a change that it waits for.
    postponed_by: Option<ChangeId>,
}

impl Cause {
    fn own(id: ChangeId) -> Self {
        Self { root: id, parent: None, through: None, distance: 0, after_root: id, postponed_by: None }
    }
}

impl<'r, 'a> Causes<'r, 'a> {
    /// Traces every replacement, and under a declared scope every change.
    pub fn trace(plan: &'r Plan<'a>, intent: &'r Intent, outside: &OutsideChanges<'r, 'a>) -> Self {
        let (mut accepted, mut drifted) = (HashMap::new(), HashMap::new());
        for (found, planned) in outside.0.iter().filter_map(|found| Some((found, found.planned?))) {
            let is_accepted = planned.action == Action::NoOp;
            if is_accepted {
                accepted.insert(planned.id, found.drifted);
            }
            if is_accepted || found.is_reverted() {
                let edits = found.edits.iter().filter(|edit| is_accepted || edit.reverted);
                drifted.insert(planned.id, edits.map(|edit| edit.difference.path.clone()).collect());
            }
        }
        let seen = Seen { plan, accepted: Arc::new(accepted) };
        let mut linker = Linker::new(seen.clone(), intent.sources());
        let (mut causes, mut feeds) = (HashMap::new(), Vec::new());
        let is_traced = |change: &&Change<'_>| {
            change.action.replaces() || (intent.declares_scope() && change.action != Action::NoOp)
        };
        for change in plan.changes.iter().filter(is_traced) {
            trace_back(plan, change.id, &mut linker, &mut causes, &mut feeds);
        }
        let (awaited_by_plan, awaited) = (awaited(seen.clone(), None), awaited(seen, intent.sources()));
        Self { plan, causes, drifted, graph: linker.graph, feeds, awaited, awaited_by_plan }
    }

    /// The cause of a replacement, or of a traced change that follows from another.
    pub fn of(&self, change: &Change<'_>) -> Option<&Cause> {
        self.causes.get(&change.id).filter(|cause| change.action.replaces() || cause.parent.is_some())
    }

    /// The change that started this one, which may be itself.
    pub fn root_of(&self, change: &Change<'_>) -> &'r Change<'a> {
        self.plan.change(self.of(change).map_or(change.id, |cause| cause.root))
    }

    /// The objects whose pending changes keep a top-level attribute unknown.
    pub fn waits_on(&self, change: &Change<'_>, attribute: &str) -> Vec<Address> {
        (self.awaited)(change.id, attribute).into_iter().map(|id| self.plan.change(id).address.clone()).collect()
    }

    /// As [`Self::waits_on`] without the sources on disk, which may be stale and so must decide no verdict.
    pub fn waits_on_by_plan(&self, change: &Change<'_>, attribute: &str) -> Vec<Address> {
        let awaited = (self.awaited_by_plan)(change.id, attribute);
        awaited.into_iter().map(|id| self.plan.change(id).address.clone()).collect()
    }

    /// For each change, the nearest of `starts` that it is or follows from, by any of its attributes.
    pub fn following(&self, starts: &[ChangeId]) -> Vec<Option<ChangeId>> {
        self.graph.spread(&self.feeds, starts)
    }

    /// The changes that undo an outside change, and the no-ops that accept one.
    pub fn drifted(&self) -> Vec<ChangeId> {
        let mut all: Vec<_> = self.drifted.keys().copied().collect();
        all.sort_unstable();
        all
    }
}

/// Walks up from `start` to a change whose cause is known or that has none, and fills the causes in on the way down.
fn trace_back<'r, 'a>(
    plan: &'r Plan<'a>,
    start: ChangeId,
    linker: &mut Linker<'r, 'a>,
    causes: &mut HashMap<ChangeId, Cause>,
    feeds: &mut Vec<(NodeId, ChangeId)>,
) {
    let mut way = Vec::new();
    let mut at = start;
    // Each change is entered as its own root first, which ends the walk if it comes round again.
    while !causes.contains_key(&at) {
        causes.insert(at, Cause::own(at));
        let links = linker.links(plan.change(at));
        feeds.extend(links.iter().map(|link| (link.from, at)));
        let Some(link) = links.into_iter().find(|link| linker.graph.first(link.from) != at) else { break };
        let parent = linker.graph.first(link.from);
        if matches!(link.through, Through::Postponement) {
            causes.insert(at, Cause { postponed_by: Some(parent), ..Cause::own(at) });
            break;
        }
        way.push((at, parent, link.through));
        at = parent;
    }
    for (change, parent, through) in way.into_iter().rev() {
        let Some(above) = causes.get(&parent).filter(|above| above.root != change) else { continue };
        let after_root = if above.distance == 0 { change } else { above.after_root };
        let (root, distance) = (above.root, above.distance + 1);
        let (parent, through) = (Some(parent), Some(through));
        causes.insert(change, Cause { root, parent, through, distance, after_root, postponed_by: None });
    }
}

/// Few attributes are ever asked about, so they are traced on request.
fn awaited<'r>(seen: Seen<'r, '_>, sources: Option<&'r Tree>) -> Awaited<'r> {
    let plan = seen.plan;
    let linker = Mutex::new(Linker::new(seen, sources));
    Box::new(move |id, attribute| {
        let mut linker = linker.lock().unwrap_or_else(PoisonError::into_inner);
        let from = linker.attribute(plan.change(id), &AttrPath::attribute(attribute));
        let mut all = from.map_or_else(Vec::new, |from| linker.graph.some_changes(from, MOST_AWAITED));
        all.retain(|other| plan.change(*other).after().has_unknown());
        all
    })
}
