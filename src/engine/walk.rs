//! The one walk of planning and applying. One thread decides and keeps the state; a bounded pool only calls providers.
//!
//! It goes in rounds. A round starts all the steps that are ready, and then takes in the answers that have come.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use super::graph::{Dag, NodeId, Schedule};
use crate::lang::error::{At, Result, error};

/// The longest that a round waits for an answer.
const ROUND: Duration = Duration::from_millis(50);

/// A part of a step that needs nothing but a provider.
pub trait Task: Send {
    type Answer: Send;

    fn run(&self) -> Result<Self::Answer>;

    /// Whether it is over so soon that handing it to another thread would cost more.
    fn is_quick(&self) -> bool;
}

pub trait Walker {
    type Task: Task;

    /// Begins a step and returns its tasks, or `None` to be asked again after a running task has ended.
    fn start(&mut self, step: NodeId) -> Option<Vec<Self::Task>>;

    /// Takes in an answer, and returns the task that is to follow it, if any.
    fn finish(&mut self, step: NodeId, task: Self::Task, answer: Result<Answer<Self>>) -> Option<Self::Task>;

    /// Called when a step has no task left. Returns whether it succeeded, so that what waits for it may start.
    fn end(&mut self, step: NodeId) -> bool;

    /// Called before the pool gets a round's tasks. With an error they fail without running.
    fn commit(&mut self) -> Result<()> {
        Ok(())
    }

    fn after_round(&mut self);

    /// Called once, when the run is interrupted while tasks are running.
    fn interrupt(&mut self);
}

type Answer<W> = <<W as Walker>::Task as Task>::Answer;

pub struct Pace<'a> {
    pub parallelism: usize,
    /// Once this is set nothing starts, and what is running is waited for.
    pub interrupted: &'a AtomicBool,
}

impl Pace<'_> {
    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

struct Walk<'a, N, W: Walker> {
    walker: &'a mut W,
    schedule: Schedule<'a, N>,
    /// How many tasks each unfinished step has left.
    unanswered: HashMap<NodeId, usize>,
    /// The tasks that the pool is to get next.
    batch: Vec<(NodeId, W::Task)>,
    running: usize,
}

pub fn walk<N, W: Walker>(steps: &Dag<N>, walker: &mut W, pace: &Pace<'_>) -> Result<()> {
    let schedule = Schedule::new(steps);
    let mut walk = Walk { walker, schedule, unanswered: HashMap::new(), batch: Vec::new(), running: 0 };
    walk.start_ready(pace);
    if walk.batch.is_empty() {
        return Ok(());
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(pace.parallelism.max(1)).build();
    let (sender, answers) = mpsc::channel();
    let mut is_stopping = false;
    pool.at("cannot start threads; lower -parallelism")?.in_place_scope(|pool| {
        while walk.running + walk.batch.len() > 0 {
            let committed = if walk.batch.is_empty() { Ok(()) } else { walk.walker.commit() };
            walk.running += walk.batch.len();
            for (step, task) in walk.batch.drain(..) {
                let (sender, committed) = (sender.clone(), committed.clone());
                pool.spawn(move |_| {
                    // A panic must still answer, or the walk would wait for ever.
                    let run = || catch_unwind(AssertUnwindSafe(|| task.run()));
                    let answer = committed.and_then(|()| run().unwrap_or_else(|_| Err(error!("the provider crashed"))));
                    let _ = sender.send((step, task, answer));
                });
            }
            for (step, task, answer) in answers.recv_timeout(ROUND).into_iter().chain(answers.try_iter()) {
                walk.running -= 1;
                walk.take_in(step, task, answer);
            }
            if pace.is_interrupted() && !std::mem::replace(&mut is_stopping, true) {
                walk.walker.interrupt();
            }
            walk.walker.after_round();
            walk.start_ready(pace);
        }
    });
    Ok(())
}

impl<N, W: Walker> Walk<'_, N, W> {
    fn start_ready(&mut self, pace: &Pace<'_>) {
        while self.running + self.batch.len() < pace.parallelism.max(1)
            && !pace.is_interrupted()
            && let Some(step) = self.schedule.take()
        {
            let Some(tasks) = self.walker.start(step) else { return self.schedule.put_back(step) };
            if tasks.is_empty() {
                self.end(step);
                continue;
            }
            self.unanswered.insert(step, tasks.len());
            tasks.into_iter().for_each(|task| self.dispatch(step, task));
        }
    }

    fn dispatch(&mut self, step: NodeId, task: W::Task) {
        if task.is_quick() {
            let answer = task.run();
            self.take_in(step, task, answer);
        } else {
            self.batch.push((step, task));
        }
    }

    fn take_in(&mut self, step: NodeId, task: W::Task, answer: Result<Answer<W>>) {
        if let Some(next) = self.walker.finish(step, task, answer) {
            return self.dispatch(step, next);
        }
        let unanswered = self.unanswered.entry(step).or_insert(1);
        *unanswered -= 1;
        if *unanswered == 0 {
            self.unanswered.remove(&step);
            self.end(step);
        }
    }

    fn end(&mut self, step: NodeId) {
        if self.walker.end(step) {
            self.schedule.complete(step);
        }
    }
}
