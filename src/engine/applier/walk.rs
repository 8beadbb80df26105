//! The applier's side of the walk. A round announces all that can start, and syncs the journal once for them.

use std::collections::{HashMap, HashSet};

use super::Applier;
use super::order::Step;
use super::task::{Done, Task};
use crate::engine::graph::{Dag, NodeId};
use crate::engine::provider::RootedPath;
use crate::engine::walk::Walker;
use crate::lang::Value;
use crate::lang::error::{At, Error, Result};

pub struct Walking<'w, 'a> {
    applier: &'w mut Applier<'a>,
    steps: &'w Dag<Step<'a>>,
    /// The paths that the running steps work on.
    places: HashMap<NodeId, RootedPath>,
    failed: HashSet<NodeId>,
}

impl<'w, 'a> Walking<'w, 'a> {
    pub fn new(applier: &'w mut Applier<'a>, steps: &'w Dag<Step<'a>>) -> Self {
        Self { applier, steps, places: HashMap::new(), failed: HashSet::new() }
    }

    fn fail(&mut self, step: NodeId, error: Error) {
        self.failed.insert(step);
        self.applier.report(error);
    }

    fn block_of(&self, step: NodeId) -> NodeId {
        match *self.steps.node(step) {
            Step::Enter(id) | Step::Publish(id) | Step::Write(id, _) | Step::Delete(id, _) | Step::Invoke(id, _) => id,
            Step::Join => NodeId::default(),
        }
    }
}

impl<'a> Walker for Walking<'_, 'a> {
    type Task = Task<'a>;

    fn start(&mut self, step: NodeId) -> Option<Vec<Task<'a>>> {
        let prepared = self.applier.prepare(*self.steps.node(step));
        let mut tasks = prepared.map_err(|error| self.fail(step, error)).unwrap_or_default();
        if tasks.iter().any(|task| task.clashes_with(self.places.values())) {
            return None;
        }
        let (graph, block) = (self.applier.graph, self.block_of(step));
        tasks.retain(|task| match self.applier.begin(task).at_with(|| graph.label_of(block, &task.slot)) {
            Ok(()) => true,
            Err(error) => {
                self.fail(step, error);
                false
            }
        });
        if let Some(place) = tasks.iter().find_map(|task| task.place.clone()) {
            self.places.insert(step, place);
        }
        Some(tasks)
    }

    fn finish(&mut self, step: NodeId, task: Task<'a>, answer: Result<Done>) -> Option<Task<'a>> {
        self.applier.show_printed();
        let (graph, block, slot) = (self.applier.graph, self.block_of(step), task.slot.clone());
        let is_in_check = graph.resource(block).is_some_and(|resource| resource.in_check.is_some());
        if is_in_check && answer.is_err() {
            self.applier.keep_unstored(&task, Value::unknown());
        }
        match self.applier.finish(task, answer).at_with(|| graph.label_of(block, &slot)) {
            Ok(next) => return next,
            Err(error) if is_in_check => self.applier.outcome.warnings.push(error.0),
            Err(error) => self.fail(step, error),
        }
        None
    }

    fn end(&mut self, step: NodeId) -> bool {
        self.places.remove(&step);
        !self.failed.contains(&step)
    }

    fn commit(&mut self) -> Result<()> {
        self.applier.journal.sync()
    }

    fn after_round(&mut self) {
        let applier = &mut *self.applier;
        applier.show_printed();
        applier.hook.waiting();
        applier.outcome.warnings.extend(applier.providers.leases.renew_due());
        applier.checkpoint();
    }

    fn interrupt(&mut self) {
        self.applier.providers.stop();
    }
}
