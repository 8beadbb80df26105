//! The planner's side of the walk: its steps, what it asks of providers, and what it does with their answers.

use super::instance::Decision;
use super::{Block, Planner};
use crate::engine::graph::{Dag, NodeId};
use crate::engine::state::{Object, Slot};
use crate::engine::walk::{self, Walker};
use crate::lang::error::{At, Result, fail};
use crate::lang::{Edition, Value};

#[derive(Clone, Copy)]
pub enum Step {
    /// Reads the stored objects of a block. It waits for nothing but their providers.
    Refresh(NodeId),
    Visit(NodeId),
}

pub struct Task<'a> {
    slot: Slot,
    /// That of the instance in its block.
    position: Option<usize>,
    is_quick: bool,
    call: Box<dyn Fn() -> Result<Answer> + Send + 'a>,
}

pub enum Answer {
    Refreshed(Box<Refreshed>),
    Decided(Box<Decision>),
    Read(Value),
    /// A data source failed where that does not stop the plan.
    Unread(Option<String>),
    Opened(Value),
    /// The provider has nothing against a delete.
    Agreed,
}

pub struct Refreshed {
    /// In today's schema.
    pub stored: Object,
    pub found: Option<Object>,
}

impl Task<'_> {
    pub fn for_instance(self, position: usize) -> Self {
        Self { position: Some(position), ..self }
    }
}

impl walk::Task for Task<'_> {
    type Answer = Answer;

    fn run(&self) -> Result<Answer> {
        (self.call)()
    }

    fn is_quick(&self) -> bool {
        self.is_quick
    }
}

impl<'a> Planner<'a> {
    /// The refreshes come first, so that they start early.
    pub(super) fn order_steps(&self, to_refresh: &[NodeId]) -> Dag<Step> {
        let (graph, mut steps) = (self.graph, Dag::default());
        let refreshes: Vec<NodeId> = to_refresh.iter().map(|id| steps.add(Step::Refresh(*id))).collect();
        let visits: Vec<NodeId> = (0..graph.dag.len()).map(|id| steps.add(Step::Visit(id))).collect();
        for (id, visit) in visits.iter().enumerate() {
            graph.dag.before(id).for_each(|source| steps.order(visits[source], *visit));
        }
        for (id, refresh) in to_refresh.iter().zip(refreshes) {
            graph.provider_blocks_of(*id).for_each(|provider| steps.order(visits[provider], refresh));
            steps.order(refresh, visits[*id]);
        }
        steps
    }

    pub(super) fn task(&self, slot: Slot, is_quick: bool, call: impl Fn() -> Result<Answer> + Send + 'a) -> Task<'a> {
        let cancellation = &self.options.cancellation;
        // A block hands all its tasks to the pool at once, so most are still waiting when an interrupt comes.
        let unless_interrupted = move || if cancellation.is_requested() { fail!("interrupted") } else { call() };
        Task { slot, position: None, is_quick, call: Box::new(unless_interrupted) }
    }

    fn take_answer(&mut self, id: NodeId, task: &Task<'a>, answer: Answer) -> Result<()> {
        if let Answer::Refreshed(refreshed) = answer {
            self.take_refreshed(&task.slot, *refreshed);
            return Ok(());
        }
        let Some(position) = task.position else { return Ok(()) };
        // The block is taken out meanwhile, because both it and the planner change.
        let Some(mut block) = self.blocks.remove(&id) else { return Ok(()) };
        let taken = self.take_for_instance(&mut block, position, answer);
        self.blocks.insert(id, block);
        taken
    }

    /// Returns `task` if it has to wait for the pool. Those of a `main.json` do not, and there may be a million.
    pub(super) fn answer_at_once(
        &mut self,
        block: &mut Block<'a>,
        position: usize,
        task: Option<Task<'a>>,
    ) -> Result<Option<Task<'a>>> {
        match task {
            Some(task) if block.kind.edition() == Edition::MainJson => {
                let answer = (task.call)()?;
                self.take_for_instance(block, position, answer).map(|()| None)
            }
            waiting => Ok(waiting),
        }
    }

    fn take_for_instance(&mut self, block: &mut Block<'a>, position: usize, answer: Answer) -> Result<()> {
        let value = match answer {
            Answer::Decided(decision) => self.take_decision(block, *decision)?,
            Answer::Read(value) => self.take_data(block, position, value),
            Answer::Opened(value) => value,
            Answer::Unread(warning) => {
                self.warnings.extend(warning);
                return Ok(());
            }
            Answer::Refreshed(_) | Answer::Agreed => return Ok(()),
        };
        self.settle(block, position, value)
    }
}

pub struct Walking<'w, 'a> {
    pub planner: &'w mut Planner<'a>,
    pub steps: &'w Dag<Step>,
}

impl<'a> Walker for Walking<'_, 'a> {
    type Task = Task<'a>;

    fn start(&mut self, step: NodeId) -> Option<Vec<Task<'a>>> {
        let planner = &mut *self.planner;
        planner.step = step;
        let tasks = match *self.steps.node(step) {
            Step::Refresh(id) => planner.start_refresh(id),
            Step::Visit(id) if planner.selection.evaluates(id) => planner.visit(id),
            Step::Visit(_) => Ok(Vec::new()),
        };
        Some(tasks.map_err(|error| planner.report(error)).unwrap_or_default())
    }

    fn finish(&mut self, step: NodeId, task: Task<'a>, answer: Result<Answer>) -> Option<Task<'a>> {
        let planner = &mut *self.planner;
        planner.step = step;
        let (Step::Refresh(id) | Step::Visit(id)) = *self.steps.node(step);
        let taken = answer.and_then(|answer| planner.take_answer(id, &task, answer));
        if let Err(error) = taken.at_with(|| planner.graph.label_of(id, &task.slot)) {
            planner.report(error);
        }
        None
    }

    fn end(&mut self, step: NodeId) -> bool {
        let planner = &mut *self.planner;
        if let Step::Visit(id) = self.steps.node(step)
            && let Some(block) = planner.blocks.remove(id)
        {
            planner.evaluator.publish(block.resource, &block.expanded, block.values);
        }
        !planner.errors.contains_key(&step)
    }

    fn after_round(&mut self) {
        self.planner.warnings.extend(self.planner.providers.leases.renew_due());
    }

    fn interrupt(&mut self) {
        self.planner.providers.stop();
    }
}
