//! Applying a plan. One thread decides, journals and keeps the state; a bounded pool only calls the providers.

mod actions;
mod hook;
mod order;
mod ownership;
mod provisioner;
mod records;
mod steps;
mod task;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use hook::{Hook, Operation};
use ownership::Ownership;
use provisioner::{Printed, Shell};
use steps::Entered;
use walk::Walking;

use super::config::Variable;
use super::disk;
use super::evaluate::{Assignment, Evaluator, Files, given_variables};
use super::graph::{Graph, NodeId, Selection, reachable};
use super::plan::{Goal, Plan, Tally};
use super::provider::{Providers, Root};
use super::saved_plan::SavedPlan;
use super::state::{self, Journal, OutputValue, Record, Stamp, State, Store};
use super::walk::{Pace, walk};
use crate::address::Mode;
use crate::lang::error::{Error, Result, fail};
use crate::lang::{Edition, Entries, Mark, Value};
use crate::plan::Action;

pub struct ApplyOptions<'a> {
    pub parallelism: usize,
    /// Once this is set no step starts; those running are asked to stop, and the state is saved.
    pub interrupted: &'a AtomicBool,
    /// Where the ephemeral variables come from, which no plan holds.
    pub assignments: &'a [Assignment],
}

/// What an apply did. Whatever finished is in the state, errors or not.
#[derive(Debug, Default)]
pub struct Outcome {
    pub tally: Tally,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// Operations that never started, because of an error or an interrupt.
    pub not_started: usize,
    /// The state could not be stored, and one of the errors says where it is instead.
    pub is_unsaved: bool,
}

pub fn apply(store: &mut Store, saved: &SavedPlan, options: &ApplyOptions<'_>, hook: &mut dyn Hook) -> Result<Outcome> {
    saved.check_against(store.state())?;
    store.check_writable()?;
    let plan = &saved.plan;
    let providers = Providers::new(Root::new(store.dir(), plan.prior.root.as_deref())?, plan.config.dialect)?;
    if plan.config.edition() == Edition::Terraform {
        check_pins(plan, &providers)?;
    }
    let mut applied = apply_with(&providers, store, saved, options, hook);
    match &mut applied {
        Ok(outcome) => providers.conclude(&mut outcome.errors, &mut outcome.warnings),
        Err(error) => providers.conclude_with(error),
    }
    applied
}

fn check_pins(plan: &Plan, providers: &Providers) -> Result<()> {
    let workspace = state::workspace(providers.root.home())?;
    if workspace != plan.pins.workspace {
        fail!("the saved plan is for the workspace {}, and this is {workspace}", plan.pins.workspace);
    }
    let installed = providers.versions();
    for (source, planned) in &plan.pins.providers {
        let now = installed.get(source).map_or("none", String::as_str);
        if now != planned {
            fail!("the saved plan was made with {source} {planned}, and the lock file now has {now}; plan again");
        }
    }
    Ok(())
}

/// The plan's variables, with the ephemeral ones as they are given now.
fn variables(plan: &Plan, providers: &Providers, assignments: &[Assignment]) -> Result<Entries> {
    let mut variables = plan.variables.to_entries()?.clone();
    let ephemeral: Vec<_> = plan.config.root().variables.iter().filter(|variable| variable.ephemeral).collect();
    if ephemeral.is_empty() {
        return Ok(variables);
    }
    let mut given = given_variables(&plan.config, providers.root.home(), assignments, &mut Vec::new())?;
    for Variable { name, default, .. } in ephemeral {
        let default = default.clone().filter(|_| !plan.pins.ephemeral_variables.contains(name));
        let Some(value) = given.remove(name).or(default) else {
            fail!("var.{name} is ephemeral, so the plan does not hold it; give it again, with -var or TF_VAR_{name}");
        };
        variables.insert(name.clone(), value);
    }
    Ok(variables)
}

fn changing_blocks(graph: &Graph<'_>, plan: &Plan) -> HashSet<NodeId> {
    let changes = plan.changes.iter().filter(|change| change.action != Action::NoOp);
    changes.filter_map(|change| graph.node_of(&change.slot.address)).collect()
}

/// `nodes` and all that they rest on.
fn with_sources(graph: &Graph<'_>, nodes: HashSet<NodeId>) -> HashSet<NodeId> {
    let mut sources = reachable(&Vec::from_iter(nodes.iter().copied()), |id| graph.needs(id));
    sources.extend(nodes);
    sources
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
        return Ok(Outcome { tally, ..Outcome::default() });
    }
    let graph = Graph::build(&plan.config, &plan.prior)?;
    let steps = order::order_steps(&graph, plan, providers)?;
    let selection = graph.select(&plan.targets)?;
    let variables = variables(plan, providers, options.assignments)?;
    let mut evaluated = match plan.goal {
        Goal::Normal => (0..graph.dag.len()).filter(|id| selection.includes(*id)).collect(),
        Goal::Destroy => {
            let blocks = changing_blocks(&graph, plan).into_iter();
            let provider_blocks = blocks.flat_map(|block| graph.provider_blocks_of(block)).collect();
            with_sources(&graph, provider_blocks)
        }
        Goal::RefreshOnly => HashSet::new(),
    };
    let held_back = graph.held_back_by(&plan.deferrals.origins);
    evaluated.retain(|id| !held_back.contains(id));
    let has_ephemeral = (0..graph.dag.len()).any(|id| graph.resource(id).is_some_and(|it| it.mode == Mode::Ephemeral));
    let mut state = plan.prior.clone();
    for change in plan.changes.iter().filter(|change| change.action == Action::Forget) {
        state.objects.remove(&change.slot);
    }
    let mut journal = store.begin(digest)?;
    let reads = plan.changes.iter().filter(|change| change.action == Action::Read).count();
    let operations = added + changed + destroyed + reads + plan.invocations.len();
    if operations > 0 && state != *store.state() {
        journal.append(&Record::Start(Box::new(state.clone())))?;
    }
    hook.planned(operations);
    let files = Files::new(&plan.config, &providers.root, plan.files.clone());
    let evaluator = Evaluator::new(&graph, providers, &variables, files, plan.goal == Goal::Destroy);
    let shell = Shell { folder: providers.root.home(), interrupted: options.interrupted, printed: Default::default() };
    let mut applier = Applier {
        evaluator: evaluator.applying(plan),
        opened: if has_ephemeral { with_sources(&graph, changing_blocks(&graph, plan)) } else { HashSet::new() },
        shell: &shell,
        evaluated,
        store,
        create_before_destroy: graph.create_before_destroy(&selection),
        ownership: Ownership::new(providers, &state, plan),
        stamp: Arc::new(Stamp { serial: journal.serial(), time: disk::now(), plan: digest.clone() }),
        entered: HashMap::new(),
        deposed_keys: HashMap::new(),
        outcome: Outcome { tally, not_started: operations, ..Outcome::default() },
        graph: &graph,
        providers,
        plan,
        selection,
        state,
        journal,
        hook,
    };
    let pace = Pace { parallelism: options.parallelism, interrupted: options.interrupted };
    walk(&steps, &mut Walking::new(&mut applier, &steps), &pace).unwrap_or_else(|error| applier.report(error));
    applier.store_outputs();
    applier.drop_data_sources();
    let Applier { journal, mut state, ownership, mut outcome, evaluator, .. } = applier;
    outcome.warnings.extend(evaluator.warnings);
    ownership.tidy(&mut state.made_directories);
    if let Err(error) = store.finish(journal, state) {
        // First, as only the first errors are shown.
        outcome.errors.insert(0, error.0);
        outcome.is_unsaved = true;
    }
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
    entered: HashMap<NodeId, Entered<'a>>,
    /// The nodes that get a value. A destroy gives one only to what its providers need.
    evaluated: HashSet<NodeId>,
    /// An ephemeral resource is opened only if it is among these.
    opened: HashSet<NodeId>,
    shell: &'a Shell<'a>,
    store: &'a mut Store,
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

    fn has_succeeded(&self) -> bool {
        self.outcome.errors.is_empty() && self.outcome.not_started == 0
    }

    fn checkpoint(&mut self) {
        self.store.checkpoint(&mut self.journal, &self.state);
    }

    fn show_printed(&mut self) {
        let mut printed = self.shell.take_printed();
        self.providers.seen.redact(printed.iter_mut().map(|printed| &mut printed.line));
        for Printed { slot, speaker, line } in printed {
            self.hook.printed(&slot, &speaker, &line);
        }
    }

    /// A destroy keeps them for as long as a provider may be configured from one.
    fn drop_data_sources(&mut self) {
        if self.plan.goal == Goal::Destroy && self.plan.targets.is_empty() && self.has_succeeded() {
            self.state.objects.retain(|slot, _| slot.address.mode != Mode::Data);
        }
    }

    /// An output that a failed or untargeted step would have decided keeps its old value.
    fn store_outputs(&mut self) {
        let succeeded = self.has_succeeded();
        for (name, change) in &self.plan.outputs {
            let decided: Option<&Value> = match self.plan.goal {
                _ if change.action == Action::Delete => succeeded.then_some(&change.after),
                Goal::RefreshOnly => (change.action != Action::NoOp).then_some(&change.after),
                _ => self.evaluator.outputs().get(name),
            };
            let Some(value) = decided.filter(|value| !value.has_unknown()) else { continue };
            if value.is_null() {
                self.state.outputs.remove(name);
            } else {
                let output = OutputValue { value: value.clone(), sensitive: value.mark == Mark::Sensitive };
                self.state.outputs.insert(name.clone(), output);
            }
        }
    }
}
