//! Applying a plan. One thread decides, journals and keeps the state; a bounded pool only calls the providers.

mod hook;
mod order;
mod ownership;
mod steps;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

pub use hook::{Hook, Operation};
use order::Step;
use ownership::Ownership;
use steps::{Entered, Task};

use super::error::{Error, Result, error};
use super::evaluate::{Evaluator, Files};
use super::graph::{Dag, Graph, NodeId, Schedule, Selection};
use super::plan::{Action, Goal, Plan, Tally};
use super::provider::{Place, Providers, Root};
use super::saved_plan::SavedPlan;
use super::state::{Journal, OutputValue, Record, Stamp, State, Store};
use super::value::{Mark, Value};
use super::{disk, worker_pool};

pub struct ApplyOptions<'a> {
    pub parallelism: usize,
    /// Once this is set no step starts; those running finish, and the state is saved.
    pub interrupted: &'a AtomicBool,
}

/// What an apply did. Whatever finished is in the state, errors or not.
#[derive(Debug)]
pub struct Outcome {
    pub tally: Tally,
    pub errors: Vec<String>,
    /// Operations that never started, because of an error or an interrupt.
    pub not_started: usize,
}

pub fn apply(store: &mut Store, saved: &SavedPlan, options: &ApplyOptions<'_>, hook: &mut dyn Hook) -> Result<Outcome> {
    saved.check_against(store.state())?;
    let providers = Providers::built_in(Root::new(store.dir(), saved.plan.prior.root.as_deref())?);
    apply_with(&providers, store, saved, options, hook)
}

fn apply_with(
    providers: &Providers,
    store: &mut Store,
    SavedPlan { plan, digest }: &SavedPlan,
    options: &ApplyOptions<'_>,
    hook: &mut dyn Hook,
) -> Result<Outcome> {
    let Tally { imported, forgotten, added, changed, destroyed } = plan.tally();
    let tally = Tally { imported, forgotten, ..Tally::default() };
    // With no state yet, or one that someone else wrote, bookkeeping alone is no reason to write.
    if !plan.has_changes() && plan.drift.is_empty() && store.state().lineage.is_empty() {
        return Ok(Outcome { tally, errors: Vec::new(), not_started: 0 });
    }
    let graph = Graph::build(&plan.config, &plan.prior)?;
    let steps = order::order_steps(&graph, plan, providers)?;
    let selection = graph.select(&plan.targets())?;
    let mut state = plan.prior.clone();
    for change in plan.changes.iter().filter(|change| change.action == Action::Forget) {
        state.objects.remove(&change.slot);
    }
    let mut journal = store.begin(digest)?;
    let operations = added + changed + destroyed + plan.changes.iter().filter(|it| it.action == Action::Read).count();
    if operations > 0 && state != *store.state() {
        journal.append(&Record::Start(Box::new(state.clone())))?;
    }
    hook.planned(operations);
    let files = Files::new(&plan.config, &providers.root, plan.files.clone());
    let mut applier = Applier {
        evaluator: Evaluator::new(&plan.config, plan.variables.to_entries()?, files, false),
        create_before_destroy: graph.create_before_destroy(&selection),
        ownership: Ownership::new(providers, &state, plan),
        stamp: Arc::new(Stamp { serial: journal.serial(), time: disk::now(), plan: digest.clone() }),
        entered: HashMap::new(),
        deposed_keys: HashMap::new(),
        outcome: Outcome { tally, errors: Vec::new(), not_started: operations },
        graph: &graph,
        providers,
        plan,
        selection,
        state,
        journal,
        hook,
    };
    applier.walk(&steps, options).unwrap_or_else(|error| applier.report(error));
    applier.store_outputs();
    let Applier { journal, mut state, ownership, mut outcome, .. } = applier;
    ownership.tidy(&mut state.made_directories);
    outcome.errors.extend(store.finish(journal, state).err().map(|error| error.0));
    Ok(outcome)
}

struct Applier<'a> {
    providers: &'a Providers,
    plan: &'a Plan,
    graph: &'a Graph<'a>,
    selection: Selection,
    evaluator: Evaluator<'a>,
    create_before_destroy: Vec<bool>,
    /// The resource blocks between their `Enter` and `Publish` steps.
    entered: HashMap<NodeId, Entered>,
    /// By position in the plan, where each create-then-delete has put its old object.
    deposed_keys: HashMap<usize, String>,
    ownership: Ownership<'a>,
    state: State,
    journal: Journal,
    stamp: Arc<Stamp>,
    hook: &'a mut dyn Hook,
    outcome: Outcome,
}

impl<'a> Applier<'a> {
    fn report(&mut self, error: Error) {
        self.outcome.errors.push(error.0);
    }

    /// Each round announces every step that can start, syncs the journal once for them all, and then starts them.
    fn walk(&mut self, steps: &Dag<Step>, options: &ApplyOptions<'_>) -> Result<()> {
        let (mut schedule, mut pool) = (Schedule::new(steps), None);
        let (sender, receiver) = mpsc::channel();
        let mut running: HashMap<NodeId, Option<Place>> = HashMap::new();
        let mut postponed = Vec::new();
        let threads = options.parallelism.min(self.outcome.not_started);
        if self.plan.changes.iter().any(|it| it.action != Action::NoOp && !self.is_state_only(it)) {
            pool = Some(worker_pool(threads)?);
        }
        let mut rounds = |spawn: &dyn Fn(NodeId, Task<'a>)| loop {
            let mut batch = Vec::new();
            while running.len() < options.parallelism && !options.interrupted.load(Ordering::Relaxed) {
                let Some(id) = schedule.take() else { break };
                let outcome = match self.prepare(*steps.node(id)) {
                    Ok(Some(task)) if task.clashes_with(running.values().flatten()) => {
                        postponed.push(id);
                        break;
                    }
                    Ok(Some(task)) => match self.begin(task) {
                        Ok(task) if task.touches_the_world() => {
                            running.insert(id, task.place.clone());
                            batch.push((id, task));
                            continue;
                        }
                        begun => begun.and_then(|task| self.finish(task.run(), task)),
                    },
                    other => other.map(drop),
                };
                outcome.map_or_else(|error| self.report(error), |()| schedule.complete(id));
            }
            let synced = if batch.is_empty() { Ok(()) } else { self.journal.sync() };
            for (id, task) in batch {
                match &synced {
                    Ok(()) => spawn(id, task),
                    Err(error) => drop(sender.send((id, Err(error.clone()), task))),
                }
            }
            if running.is_empty() {
                break;
            }
            for (id, result, task) in receiver.recv().into_iter().chain(receiver.try_iter()) {
                running.remove(&id);
                self.finish(result, task).map_or_else(|error| self.report(error), |()| schedule.complete(id));
            }
            postponed.drain(..).for_each(|id| schedule.put_back(id));
        };
        let run = |id, task: Task<'a>| {
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| task.run()));
            let _ = sender.send((id, result.unwrap_or_else(|_| Err(error!("the provider crashed"))), task));
        };
        match &pool {
            Some(pool) => pool.in_place_scope(|scope| rounds(&|id, task| scope.spawn(move |_| run(id, task)))),
            None => rounds(&run),
        }
        Ok(())
    }

    fn is_state_only(&self, change: &super::plan::Change) -> bool {
        self.providers.type_of(&change.slot.address).is_ok_and(|kind| kind.schema.state_only)
    }

    /// An output that a failed or untargeted step would have decided keeps its old value.
    fn store_outputs(&mut self) {
        let succeeded = self.outcome.errors.is_empty() && self.outcome.not_started == 0;
        for (name, change) in &self.plan.outputs {
            let value: Option<&Value> = match self.plan.goal {
                _ if change.action == Action::Delete => Some(&change.after).filter(|_| succeeded),
                Goal::RefreshOnly => Some(&change.after).filter(|_| change.action != Action::NoOp),
                _ => self.evaluator.outputs().get(name),
            };
            match value.filter(|value| !value.has_unknown()) {
                Some(value) if value.is_null() => self.state.outputs.remove(name),
                Some(value) => {
                    let output = OutputValue { value: value.clone(), sensitive: value.mark == Mark::Sensitive };
                    self.state.outputs.insert(name.clone(), output)
                }
                None => None,
            };
        }
    }
}
