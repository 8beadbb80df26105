//! Applying a plan. One thread decides, journals and keeps the state; a bounded pool only calls the providers.

mod hook;
mod order;
mod ownership;
mod steps;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use hook::{Hook, Operation};
use ownership::Ownership;
use steps::Entered;

use super::disk;
use super::evaluate::{Evaluator, Files};
use super::graph::{Graph, NodeId, Selection};
use super::old::{Providers, Root};
use super::plan::{Goal, Plan, Tally};
use super::saved_plan::SavedPlan;
use super::state::{Journal, OutputValue, Record, Stamp, State, Store};
use crate::lang::error::{Error, Result};
use crate::lang::value::{Mark, Value};
use crate::plan::Action;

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
    let selection = graph.select(&plan.targets)?;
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
        evaluator: Evaluator::new(&plan.config, plan.variables.to_entries()?, files, false).applying(&plan.timestamp),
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
