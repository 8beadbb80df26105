//! Planning: move, refresh, then compare what each block asks for with what exists. It changes nothing.

mod data_source;
mod instance;
mod leftovers;
mod lifecycle;
mod outputs;
mod paths;
mod refresh;
mod relevance;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use instance::plan_object;

use super::config::{Config, Import, ModuleId, ROOT, Resource};
use super::disk;
use super::evaluate::{Assignment, Evaluator, Files, Instance, resolve_variables};
use super::graph::{Graph, Node, NodeId, Schedule, Selection};
use super::moves::Moves;
use super::old::{Providers, ResourceType, Root};
use super::plan::{Change, Goal, Plan};
use super::state::{Slot, State};
use super::target::Target;
use super::validate::check_blocks;
use crate::address::{Address, Mode, PatternSet};
use crate::lang::error::{At, Error, Result, fail};
use crate::lang::value::Value;
use crate::plan::Action;

pub const DEFAULT_PARALLELISM: usize = 10;

#[derive(Debug, Clone)]
pub struct PlanOptions {
    pub goal: Goal,
    pub refresh: bool,
    pub targets: Vec<Target>,
    pub replace: Vec<Address>,
    pub assignments: Vec<Assignment>,
    /// Relative to the configuration's folder. Absent means the state's root, or else that folder.
    pub root: Option<PathBuf>,
    pub parallelism: usize,
}

impl Default for PlanOptions {
    fn default() -> Self {
        let (targets, replace, assignments) = Default::default();
        Self {
            goal: Goal::Normal,
            refresh: true,
            targets,
            replace,
            assignments,
            root: None,
            parallelism: DEFAULT_PARALLELISM,
        }
    }
}

/// An error in one block gives a plan with [`Plan::errors`]; an error that leaves nothing to plan gives `Err`.
pub fn plan(dir: &Path, config: Config, stored: &State, options: &PlanOptions) -> Result<Plan> {
    let mut prior = stored.clone();
    prior.root = paths::choose_root(dir, stored, options.root.as_deref())?;
    let providers = Providers::built_in(Root::new(dir, prior.root.as_deref())?);
    plan_with(&providers, config, prior, options)
}

pub(super) fn plan_with(
    providers: &Providers,
    config: Config,
    mut prior: State,
    options: &PlanOptions,
) -> Result<Plan> {
    let mut warnings = Vec::new();
    check_blocks(&config, providers)?;
    let variables = resolve_variables(&config, providers.root.home(), &options.assignments, &mut warnings)?;
    let moves = Moves::new(&config)?;
    let moved_from = moves.apply(&mut prior, &mut warnings);
    let graph = Graph::build(&config, &prior)?;
    let selection = match options.goal {
        Goal::Destroy => graph.select_to_destroy(&options.targets, &prior)?,
        _ => graph.select(&options.targets)?,
    };
    let files = Files::new(&config, &providers.root, Default::default());
    let mut planner = Planner {
        evaluator: Evaluator::new(&config, &variables, files, options.goal != Goal::Normal),
        create_before_destroy: graph.create_before_destroy(&selection),
        replace: options.replace.iter().collect(),
        imports: imports_by_address(&config)?,
        forgotten: leftovers::forgotten(&config)?,
        stored: HashMap::new(),
        changes: HashMap::new(),
        changing: HashSet::new(),
        updating: HashSet::new(),
        errors: Vec::new(),
        graph: &graph,
        selection,
        providers,
        options,
        moves,
        moved_from,
        prior,
        warnings,
    };
    planner.check_moves_are_covered()?;
    let drift = planner.refresh()?;
    planner.walk();
    planner.check_requests();
    planner.check_paths();
    if options.goal == Goal::Destroy {
        planner.refresh_outputs_to_destroy();
    }
    let outputs = planner.output_changes();
    let relevant = planner.relevant_attributes(&outputs);
    let Planner { evaluator, changes, prior, errors, warnings, .. } = planner;
    let mut changes: Vec<Change> = changes.into_values().collect();
    changes.sort_unstable_by(|a, b| {
        (a.slot.address.module.0.len(), &a.slot).cmp(&(b.slot.address.module.0.len(), &b.slot))
    });
    Ok(Plan {
        timestamp: evaluator.run.planned_at,
        id: disk::random_id()?,
        goal: options.goal,
        targets: options.targets.clone(),
        checks: evaluator.checks,
        files: evaluator.files.into_read(),
        variables: Value::object(variables),
        config,
        prior,
        drift,
        changes,
        outputs,
        relevant,
        errors,
        warnings,
        pins: Default::default(),
    })
}

fn imports_by_address(config: &Config) -> Result<HashMap<&Address, &Import>> {
    let mut imports = HashMap::new();
    for import in &config.root().imports {
        if imports.insert(&import.to, import).is_some() {
            fail!("import: {} is imported twice", import.to);
        }
    }
    Ok(imports)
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
    imports: HashMap<&'a Address, &'a Import>,
    forgotten: PatternSet,
    moves: Moves<'a>,
    moved_from: HashMap<Address, Address>,
    prior: State,
    /// The selected objects that exist, by the node of their block.
    stored: HashMap<NodeId, Vec<Slot>>,
    changes: HashMap<Slot, Change>,
    /// The nodes with a pending change to a managed object, or that come after one.
    changing: HashSet<NodeId>,
    /// The resources, without their key, of which an instance is updated or replaced.
    updating: HashSet<Address>,
    errors: Vec<String>,
    warnings: Vec<String>,
}

/// What the instances of one resource block share.
struct Block<'a> {
    id: NodeId,
    module: ModuleId,
    resource: &'a Resource,
    kind: ResourceType<'a>,
    dependencies: Arc<[Address]>,
}

impl<'a> Planner<'a> {
    fn covers(&self, address: &Address) -> bool {
        self.graph.node_of(address).is_some_and(|id| self.selection.covers(id, address))
    }

    fn check_moves_are_covered(&self) -> Result<()> {
        match self.moved_from.iter().filter(|(new, old)| !self.selection.names(new) || !self.selection.names(old)).min()
        {
            Some((new, old)) => fail!(
                "{old} has moved to {new}, and the targets leave that out; add -target='{}' -target='{}'",
                old.resource(),
                new.resource()
            ),
            None => Ok(()),
        }
    }

    /// Visits every selected node that does not depend on a failed one.
    fn walk(&mut self) {
        let graph = self.graph;
        let mut schedule = Schedule::new(&graph.dag);
        while let Some(id) = schedule.take() {
            let errors = self.errors.len();
            if self.selection.includes(id) {
                self.visit(id).unwrap_or_else(|error| self.report(error));
            }
            if self.errors.len() == errors {
                schedule.complete(id);
            }
        }
    }

    fn report(&mut self, error: Error) {
        self.errors.push(error.0);
    }

    fn visit(&mut self, id: NodeId) -> Result<()> {
        let (graph, goal) = (self.graph, self.options.goal);
        match (graph.dag.node(id), graph.resource(id), graph.address(id)) {
            (_, _, Some(_)) if goal == Goal::Destroy => self.plan_leftovers(id, &HashSet::new()),
            (Node::Variable(ROOT, _), ..) => self.evaluator.evaluate(graph.dag.node(id))?,
            _ if goal == Goal::Destroy => {}
            (Node::Resource(module, _), Some(resource), Some(address)) => {
                let (kind, dependencies) = (self.providers.type_of(&address)?, graph.dependencies(id));
                self.plan_block(&Block { id, module: *module, resource, kind, dependencies })?;
            }
            (Node::Orphan(_), ..) => self.plan_leftovers(id, &HashSet::new()),
            (node, ..) => {
                if graph.dag.before(id).any(|source| self.changing.contains(&source)) {
                    self.changing.insert(id);
                }
                self.evaluator.evaluate(node)?;
            }
        }
        Ok(())
    }

    fn plan_block(&mut self, block: &Block<'a>) -> Result<()> {
        let expanded = self.evaluator.expand(block.module, block.resource)?;
        let mut values = Vec::with_capacity(expanded.instances.len());
        for instance in &expanded.instances {
            match self.plan_instance(block, instance).at(&instance.address) {
                Ok(value) => values.push(value),
                Err(error) => self.report(error),
            }
        }
        self.plan_leftovers(block.id, &expanded.instances.iter().map(|instance| &instance.address).collect());
        self.evaluator.publish(block.resource, &expanded, values);
        Ok(())
    }

    /// Returns the value that references to the instance see.
    fn plan_instance(&mut self, block: &Block<'a>, instance: &Instance) -> Result<Value> {
        self.moves.check_declared(&instance.address)?;
        if instance.is_placeholder() || !self.selection.covers(block.id, &instance.address) {
            return Ok(self.prior.attrs_or_unknown(&instance.address));
        }
        if self.options.goal == Goal::RefreshOnly && block.resource.mode == Mode::Managed {
            // A refresh records what is; a condition that it breaks must not stop that.
            let value = self.prior.attrs_or_unknown(&instance.address);
            let checked = (self.evaluator.check_preconditions(block.resource, instance))
                .and_then(|()| self.evaluator.check_postconditions(block.resource, instance, &value));
            self.warnings.extend(checked.at(&instance.address).err().map(|error| error.0));
            return Ok(value);
        }
        self.evaluator.check_preconditions(block.resource, instance)?;
        let arguments = self.evaluator.arguments(block.resource, instance, block.kind)?;
        let value = match block.resource.mode {
            Mode::Data => self.plan_data_source(block, &instance.address, &arguments)?,
            _ => self.plan_managed(block, instance, &arguments)?,
        };
        self.evaluator.check_postconditions(block.resource, instance, &value)?;
        Ok(value)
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
        if change.action == Action::Update || change.action.replaces() {
            self.updating.insert(change.slot.address.resource());
        }
        self.changes.insert(change.slot.clone(), change);
    }

    /// Reports the `-target`, `-replace` and `import` requests that did less than the user may think.
    fn check_requests(&mut self) {
        if !self.options.targets.is_empty() {
            self.warnings.push(
                "-target leaves the rest out, so the state stays only partly reconciled; plan without it afterwards"
                    .to_owned(),
            );
        }
        if !self.errors.is_empty() || self.options.goal != Goal::Normal {
            return;
        }
        for address in
            self.options.replace.iter().filter(|address| !self.changes.contains_key(&(*address).clone().into()))
        {
            self.warnings.push(format!("-replace={address} matches no instance; with count or for_each, add the key"));
        }
        let unmet = self
            .graph
            .config
            .root()
            .imports
            .iter()
            .filter(|it| self.imports.contains_key(&it.to) && self.covers(&it.to));
        let unmet: Vec<String> =
            unmet.map(|it| format!("import: the configuration has no instance {}", it.to)).collect();
        self.errors.extend(unmet);
    }
}
