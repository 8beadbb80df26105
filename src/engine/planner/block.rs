//! One node of the graph, and for a resource block each of its instances.

use std::collections::HashSet;
use std::sync::Arc;

use super::Planner;
use super::tasks::Task;
use crate::address::{Address, Mode};
use crate::engine::config::{ModuleId, ROOT, Resource};
use crate::engine::evaluate::{Expanded, Instance};
use crate::engine::graph::{Node, NodeId};
use crate::engine::plan::Goal;
use crate::engine::provider::{DeferralReason, ResourceType};
use crate::lang::Value;
use crate::lang::error::{At, Result};

/// A resource block whose instances are being planned.
pub struct Block<'a> {
    pub id: NodeId,
    pub module: ModuleId,
    pub resource: &'a Resource,
    pub kind: ResourceType<'a>,
    pub dependencies: Arc<[Address]>,
    pub expanded: Expanded,
    /// What references to each instance see.
    pub values: Vec<Value>,
}

impl<'a> Planner<'a> {
    pub(super) fn visit(&mut self, id: NodeId) -> Result<Vec<Task<'a>>> {
        let graph = self.graph;
        match (graph.dag.node(id), graph.resource(id)) {
            (Node::Orphan(_), _) => return self.plan_leftovers(id, &HashSet::new()),
            (Node::Resource(..), _) if self.destroys_unevaluated => return self.plan_leftovers(id, &HashSet::new()),
            (Node::Resource(module, _), Some(resource)) => return self.plan_block(id, *module, resource),
            (Node::Variable(ROOT, _), _) => self.evaluator.evaluate(id)?,
            _ if self.destroys_unevaluated => {}
            (Node::Action(..) | Node::Triggers(..), _) if self.options.goal != Goal::Normal => {}
            (Node::Triggers(module, at), _) => {
                return self.plan_triggers(id, *module, &graph.config.modules[*module].body.resources[*at]);
            }
            (Node::Check(..), _) if self.options.goal == Goal::Destroy => {}
            _ => {
                if graph.dag.before(id).any(|source| self.changing.contains(&source)) {
                    self.changing.insert(id);
                }
                self.evaluator.evaluate(id)?;
            }
        }
        Ok(Vec::new())
    }

    fn plan_block(&mut self, id: NodeId, module: ModuleId, resource: &'a Resource) -> Result<Vec<Task<'a>>> {
        let kind = self.evaluator.type_of(id, module, resource).at_with(|| self.graph.label(id))?;
        let expanded = self.evaluator.expand(module, resource)?;
        self.expand_imports(id)?;
        let values = vec![Value::unknown(); expanded.instances.len()];
        // Terraform's list holds all that comes before, which takes a search; most blocks of a module have no instance.
        let dependencies = if values.is_empty() { Arc::default() } else { self.graph.dependencies(id) };
        let mut block = Block { id, module, resource, kind, dependencies, expanded, values };
        if self.options.goal == Goal::Normal && block.expanded.instances.iter().any(Instance::is_placeholder) {
            block.kind.defers(Some(DeferralReason::InstanceCountUnknown))?;
            // Any of its objects may turn out to be wanted.
            self.stored.remove(&id);
        }
        let mut tasks = Vec::new();
        for position in 0..block.values.len() {
            let planned = self.plan_instance(&mut block, position);
            match planned.and_then(|task| self.answer_at_once(&mut block, position, task)) {
                Ok(task) => tasks.extend(task.map(|task| task.for_instance(position))),
                Err(cause) => self.report_at(id, &block.expanded.instances[position].address, cause),
            }
        }
        let is_kept = self.options.goal != Goal::Destroy || resource.mode != Mode::Managed;
        let wanted = block.expanded.instances.iter().filter(|_| is_kept).map(|instance| &instance.address).collect();
        tasks.extend(self.plan_leftovers(id, &wanted)?);
        self.blocks.insert(id, block);
        Ok(tasks)
    }

    /// Gives the instance its value, or returns the task that will.
    fn plan_instance(&mut self, block: &mut Block<'a>, position: usize) -> Result<Option<Task<'a>>> {
        let (instance, resource) = (&block.expanded.instances[position], block.resource);
        self.moves.check_declared(&instance.address)?;
        let is_only_consulted = !self.selection.includes(block.id) && resource.mode != Mode::Managed;
        let is_covered = is_only_consulted || self.selection.covers(block.id, &instance.address);
        let is_only_refreshed = self.options.goal != Goal::Normal && resource.mode == Mode::Managed;
        let is_unreadable = instance.is_placeholder() && resource.mode != Mode::Managed;
        if is_unreadable || !is_covered || is_only_refreshed {
            block.values[position] = self.prior.attrs_or_unknown(&instance.address);
            if is_covered && !instance.is_placeholder() && self.options.goal == Goal::RefreshOnly {
                self.warn_of_conditions(block, position);
            }
            return Ok(None);
        }
        if self.options.goal != Goal::Destroy {
            self.evaluator.check_preconditions(resource, instance)?;
        }
        let arguments = self.evaluator.arguments(resource, instance, &block.kind)?;
        match resource.mode {
            Mode::Managed => self.plan_managed(block, position, arguments).map(Some),
            Mode::Data => self.plan_data_source(block, position, arguments),
            Mode::Ephemeral => Ok(self.open_ephemeral(block, position, arguments)),
        }
    }

    /// A refresh records what is; a condition that it breaks must not stop that.
    fn warn_of_conditions(&mut self, block: &Block<'a>, position: usize) {
        let (instance, value) = (&block.expanded.instances[position], &block.values[position]);
        let checked = self.evaluator.check_preconditions(block.resource, instance);
        let checked = checked.and_then(|()| self.evaluator.check_postconditions(block.resource, instance, value));
        self.warnings.extend(checked.at(&instance.address).err().map(|error| error.0));
    }

    /// Gives an instance the value that references to it see.
    pub(super) fn settle(&mut self, block: &mut Block<'a>, position: usize, value: Value) -> Result<()> {
        if self.options.goal != Goal::Destroy {
            self.evaluator.check_postconditions(block.resource, &block.expanded.instances[position], &value)?;
        }
        block.values[position] = value;
        Ok(())
    }
}
