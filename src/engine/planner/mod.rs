//! Planning: move, refresh, then compare what each block asks for with what exists. It changes nothing.

mod actions;
mod block;
mod data_source;
mod deferral;
mod instance;
mod leftovers;
mod lifecycle;
mod options;
mod outputs;
mod paths;
mod refresh;
mod relevance;
mod requests;
mod tasks;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::path::Path;

use block::Block;
pub use options::{DEFAULT_PARALLELISM, PlanOptions};
use tasks::{Step, Walking};

use super::config::Config;
use super::disk;
use super::evaluate::{Evaluator, Files, Importing, resolve_variables};
use super::graph::{Graph, NodeId, Selection};
use super::moves::Moves;
use super::plan::{Change, Drift, Goal, Invocation, Pins, Plan};
use super::provider::{Providers, Root};
use super::state::{self, Slot, State};
use super::validate::check_blocks;
use super::walk::{Pace, walk};
use crate::address::{Address, Mode, ModulePath, PatternSet};
use crate::lang::error::{Error, Result, error, fail};
use crate::lang::{Edition, Entries, Value};
use crate::plan::Action;

/// An error in one block gives a plan with [`Plan::errors`]; an error that leaves nothing to plan gives `Err`.
pub fn plan(dir: &Path, config: Config, stored: &State, options: &PlanOptions) -> Result<Plan> {
    let mut prior = stored.clone();
    prior.root = match config.edition() {
        Edition::MainJson => paths::choose_root(dir, stored, options.root.as_deref())?,
        Edition::Terraform if options.root.is_some() => fail!("--root is only for a main.json; leave it out"),
        Edition::Terraform => None,
    };
    if options.allow_deferral && config.edition() == Edition::MainJson {
        fail!("-allow-deferral is only for .tf files; leave it out");
    }
    let mut providers = Providers::new(Root::new(dir, prior.root.as_deref())?, config.dialect)?;
    providers.deferred = options.allow_deferral.then(Default::default);
    let mut planned = plan_with(&providers, config, prior, options);
    match &mut planned {
        Ok(plan) => providers.conclude(&mut plan.errors, &mut plan.warnings),
        Err(error) => providers.conclude_with(error),
    }
    planned
}

pub(super) fn plan_with(
    providers: &Providers,
    config: Config,
    mut prior: State,
    options: &PlanOptions,
) -> Result<Plan> {
    let mut warnings = Vec::new();
    check_blocks(&config, providers)?;
    let mut variables = resolve_variables(&config, providers.root.home(), &options.assignments, &mut warnings)?;
    let mut pins = Pins { providers: providers.versions(), ..Pins::default() };
    refresh::adopt_providers(&mut prior, providers);
    let moves = Moves::new(&config)?;
    let moved_from = moves.apply(&mut prior, &mut warnings);
    let graph = Graph::build(&config, &prior)?;
    let selection = match options.goal {
        Goal::Destroy => graph.select_to_destroy(&options.targets, &prior)?,
        _ => graph.select(&options.targets)?,
    };
    let files = Files::new(&config, &providers.root, Default::default());
    let allows_unknown_keys = options.goal != Goal::Normal || options.allow_deferral;
    let mut evaluator = Evaluator::new(&graph, providers, &variables, files, allows_unknown_keys);
    if config.edition() == Edition::Terraform {
        pins.workspace = options.workspace.clone().map_or_else(|| state::workspace(providers.root.home()), Ok)?;
        evaluator.workspace.clone_from(&pins.workspace);
    }
    let has_nothing_to_ask = config.edition() == Edition::MainJson || prior.objects.is_empty();
    let mut planner = Planner {
        create_before_destroy: graph.create_before_destroy(&selection),
        replace: options.replace.iter().collect(),
        forgotten: leftovers::forgotten(&config)?,
        destroys_unevaluated: options.goal == Goal::Destroy && has_nothing_to_ask,
        imports: HashMap::new(),
        stored: HashMap::new(),
        to_refresh: BTreeMap::new(),
        blocks: HashMap::new(),
        drift: Vec::new(),
        changes: HashMap::new(),
        invocations: Vec::new(),
        changing: HashSet::new(),
        changed_modules: HashMap::new(),
        updating: HashSet::new(),
        step: 0,
        errors: BTreeMap::new(),
        graph: &graph,
        evaluator,
        selection,
        providers,
        options,
        moves,
        moved_from,
        prior,
        warnings,
    };
    planner.check_moves_are_covered()?;
    planner.walk()?;
    planner.complete_drift();
    let deferrals = planner.take_deferrals();
    planner.check_requests(&deferrals);
    planner.check_paths();
    if options.goal == Goal::Destroy {
        planner.refresh_outputs_to_destroy();
    }
    let mut outputs = planner.output_changes();
    planner.drop_deferred_outputs(&deferrals, &mut outputs);
    let relevant = planner.relevant_attributes(&outputs);
    let Planner { evaluator, changes, mut invocations, prior, drift, errors, mut warnings, .. } = planner;
    let Evaluator { run, checks, files, warnings: failed_checks, .. } = evaluator;
    warnings.extend(failed_checks);
    let mut changes: Vec<Change> = changes.into_values().collect();
    changes.sort_unstable_by(|one, other| listing_order(one).cmp(&listing_order(other)));
    invocations.sort_by(|one, other| one.resource.cmp(&other.resource));
    pins.ephemeral_variables = take_ephemeral(&config, &mut variables);
    Ok(Plan {
        timestamp: run.planned_at,
        id: disk::random_id()?,
        goal: options.goal,
        targets: options.targets.clone(),
        files: files.into_read(),
        variables: Value::object(variables),
        errors: errors.into_values().flatten().collect(),
        checks,
        config,
        prior,
        drift,
        changes,
        invocations,
        deferrals,
        outputs,
        relevant,
        warnings,
        pins,
    })
}

/// Outer modules come first.
fn listing_order(change: &Change) -> (usize, &Slot) {
    let depth = change.slot.address.module.0.len();
    (depth, &change.slot)
}

/// Removes the ephemeral variables, and returns the names of those that were given a value.
fn take_ephemeral(config: &Config, variables: &mut Entries) -> Vec<String> {
    let mut given = Vec::new();
    for variable in config.root().variables.iter().filter(|variable| variable.ephemeral) {
        let value = variables.remove(&variable.name);
        if value.is_some() && value != variable.default {
            given.push(variable.name.clone());
        }
    }
    given
}

struct Planner<'a> {
    providers: &'a Providers,
    options: &'a PlanOptions,
    graph: &'a Graph<'a>,
    selection: Selection,
    evaluator: Evaluator<'a>,
    create_before_destroy: Vec<bool>,
    replace: HashSet<&'a Address>,
    /// Those whose instance has not been met yet.
    imports: HashMap<Address, Importing<'a>>,
    forgotten: PatternSet,
    /// This is a destroy in which no provider needs arguments, so the state alone decides it.
    destroys_unevaluated: bool,
    moves: Moves<'a>,
    moved_from: HashMap<Address, Address>,
    prior: State,
    /// The selected objects that exist, by the node of their block.
    stored: HashMap<NodeId, Vec<Slot>>,
    to_refresh: BTreeMap<NodeId, Vec<Slot>>,
    /// The blocks that wait for answers.
    blocks: HashMap<NodeId, Block<'a>>,
    drift: Vec<Drift>,
    changes: HashMap<Slot, Change>,
    invocations: Vec<Invocation>,
    /// The nodes with a pending change to a managed object, or that come after one.
    changing: HashSet<NodeId>,
    /// For each block of a `.tf` file, the module instances in which it changes a managed object.
    changed_modules: HashMap<NodeId, HashSet<ModulePath>>,
    /// The resources, without their key, of which an instance is updated or replaced.
    updating: HashSet<Address>,
    /// The step of the walk that is being worked on.
    step: NodeId,
    /// By their step, so that their order does not depend on who answers first.
    errors: BTreeMap<NodeId, Vec<String>>,
    warnings: Vec<String>,
}

impl Planner<'_> {
    fn covers(&self, address: &Address) -> bool {
        self.graph.node_of(address).is_some_and(|id| self.selection.covers(id, address))
    }

    /// Visits every selected node that does not depend on a failed one.
    fn walk(&mut self) -> Result<()> {
        let to_refresh = self.list_stored()?;
        let (steps, options) = (self.order_steps(&to_refresh), self.options);
        let pace = Pace { parallelism: options.parallelism, interrupted: options.cancellation.flag() };
        walk(&steps, &mut Walking { planner: self, steps: &steps }, &pace)?;
        if pace.is_interrupted() {
            fail!("interrupted; nothing was changed");
        }
        // A `main.json` gets no partial plan of objects that could not be read.
        if self.graph.config.edition() == Edition::MainJson
            && let Some((first_failed, errors)) = self.errors.first_key_value()
            && matches!(steps.node(*first_failed), Step::Refresh(_))
        {
            return Err(super::combined(errors));
        }
        self.step = steps.len();
        Ok(())
    }

    fn report(&mut self, error: Error) {
        self.errors.entry(self.step).or_default().push(error.0);
    }

    /// Reports an error about one object of the block `id`.
    fn report_at(&mut self, id: NodeId, object: &impl Display, cause: Error) {
        self.report(error!("{}: {cause}", self.graph.label_of(id, object)));
    }

    fn record(&mut self, id: NodeId, mut change: Change) {
        // Terraform refreshes before it plans a destroy, and by then the move is no longer pending.
        let has_moved_already = self.options.goal == Goal::Destroy && self.options.refresh;
        if change.action != Action::Create && !has_moved_already {
            change.moved_from = self.moved_from.get(&change.slot.address).cloned().map(Box::new);
        }
        if change.action != Action::NoOp {
            self.changing.insert(id);
        }
        let address = &change.slot.address;
        if change.action != Action::NoOp && address.mode == Mode::Managed && change.provider.is_some() {
            self.changed_modules.entry(id).or_default().insert(address.module.clone());
        }
        if change.action == Action::Update || change.action.replaces() {
            self.updating.insert(change.slot.address.resource());
        }
        self.changes.insert(change.slot.clone(), change);
    }
}
