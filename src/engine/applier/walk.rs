//! Walks the steps in rounds. A round announces all that can start, syncs the journal once for them, and starts them.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::mpsc;

use super::order::Step;
use super::steps::Task;
use super::{Applier, ApplyOptions};
use crate::engine::graph::{Dag, NodeId, Schedule};
use crate::engine::old::RootedPath;
use crate::engine::worker_pool;
use crate::lang::error::{Result, error};

struct Walk<'a> {
    steps: &'a Dag<Step>,
    options: &'a ApplyOptions<'a>,
    schedule: Schedule<'a, Step>,
    /// The steps that are with the pool, and the paths that they work on.
    running: HashMap<NodeId, Option<RootedPath>>,
}

impl<'a> Applier<'a> {
    pub(super) fn walk(&mut self, steps: &Dag<Step>, options: &ApplyOptions<'_>) -> Result<()> {
        let mut walk = Walk { steps, options, schedule: Schedule::new(steps), running: HashMap::new() };
        let (sender, finished) = mpsc::channel();
        worker_pool(options.parallelism.min(self.outcome.not_started))?.in_place_scope(|pool| {
            loop {
                let batch = self.announce_ready(&mut walk);
                if walk.running.is_empty() {
                    return Ok(());
                }
                let synced = if batch.is_empty() { Ok(()) } else { self.journal.sync() };
                for (id, task) in batch {
                    let (sender, synced) = (sender.clone(), synced.clone());
                    pool.spawn(move |_| {
                        // A panic must still answer, or the walk would wait for ever.
                        let run = || catch_unwind(AssertUnwindSafe(|| task.run()));
                        let result =
                            synced.and_then(|()| run().unwrap_or_else(|_| Err(error!("the provider crashed"))));
                        let _ = sender.send((id, result, task));
                    });
                }
                for (id, result, task) in finished.recv().into_iter().chain(finished.try_iter()) {
                    walk.running.remove(&id);
                    let outcome = self.finish(result, task);
                    self.conclude(&mut walk, id, outcome);
                }
            }
        })
    }

    /// Runs the ready steps that touch nothing but the state, and returns the others once they are announced.
    fn announce_ready(&mut self, walk: &mut Walk<'_>) -> Vec<(NodeId, Task<'a>)> {
        let mut batch = Vec::new();
        while walk.running.len() < walk.options.parallelism
            && !walk.options.interrupted.load(Ordering::Relaxed)
            && let Some(id) = walk.schedule.take()
        {
            let prepared = self.prepare(*walk.steps.node(id));
            if matches!(&prepared, Ok(Some(task)) if task.clashes_with(walk.running.values().flatten())) {
                walk.schedule.put_back(id);
                break;
            }
            let outcome = match prepared.and_then(|task| task.map(|task| self.begin(task)).transpose()) {
                Ok(Some(task)) if task.touches_the_world() => {
                    walk.running.insert(id, task.place.clone());
                    batch.push((id, task));
                    continue;
                }
                Ok(Some(task)) => self.finish(task.run(), task),
                other => other.map(drop),
            };
            self.conclude(walk, id, outcome);
        }
        batch
    }

    fn conclude(&mut self, walk: &mut Walk<'_>, id: NodeId, outcome: Result<()>) {
        match outcome {
            Ok(()) => walk.schedule.complete(id),
            Err(error) => self.report(error),
        }
    }
}
