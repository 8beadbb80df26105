//! Data sources and ephemeral resources: read while planning where that is safe, and otherwise postponed to apply.

use std::collections::HashSet;
use std::sync::Arc;

use super::tasks::{Answer, Task};
use super::{Block, Planner};
use crate::address::{Address, Mode, ModulePath};
use crate::config::Dialect;
use crate::engine::config::ModuleId;
use crate::engine::graph::{Node, NodeId, reachable};
use crate::engine::plan::{Change, Goal};
use crate::engine::state::{Object, Slot};
use crate::lang::error::Result;
use crate::lang::{Edition, Expr, Mark, Value};
use crate::plan::{Action, Reason};

impl<'a> Planner<'a> {
    pub(super) fn plan_data_source(
        &mut self,
        block: &mut Block<'a>,
        position: usize,
        arguments: Value,
    ) -> Result<Option<Task<'a>>> {
        let slot = Slot::from(block.expanded.instances[position].address.clone());
        let reason = if arguments.has_unknown() {
            Some(Reason::ArgumentsUnknown)
        } else if self.waits_for_a_change(block, &slot.address) {
            Some(Reason::DependencyPending)
        } else {
            return Ok(Some(self.read_data_source(block, slot, arguments)));
        };
        block.kind.validate(&arguments)?;
        if self.options.goal == Goal::Normal {
            let planned = block.kind.unread(&arguments);
            self.prior.objects.remove(&slot);
            self.record(block.id, Change { reason, planned: planned.clone(), ..block.change(slot, Action::Read) });
            self.settle(block, position, planned)?;
        }
        Ok(None)
    }

    fn read_data_source(&self, block: &Block<'a>, slot: Slot, arguments: Value) -> Task<'a> {
        let (kind, progress) = (block.kind.clone(), self.options.progress);
        let in_check = block.resource.in_check.map(|_| self.graph.label_of(block.id, &slot));
        // A refresh or a destroy creates nothing, so what a data source is about may well be missing.
        let may_be_missing = match self.options.goal {
            Goal::Normal => false,
            Goal::RefreshOnly => kind.edition() == Edition::MainJson,
            Goal::Destroy => true,
        };
        let is_quick = kind.edition() == Edition::MainJson;
        self.task(slot.clone(), is_quick, move || {
            kind.validate(&arguments)?;
            progress.filter(|_| !is_quick).inspect(|report| report(&slot));
            match (kind.read_data(&arguments), &in_check) {
                (Err(cause), Some(label)) => Ok(Answer::Unread(Some(format!("{label}: {cause}")))),
                (Err(_), None) if may_be_missing => Ok(Answer::Unread(None)),
                (found, _) => found.map(Answer::Read),
            }
        })
    }

    pub(super) fn take_data(&mut self, block: &Block<'a>, position: usize, value: Value) -> Value {
        let slot = Slot::from(block.expanded.instances[position].address.clone());
        let base = Object { dependencies: Arc::clone(&block.dependencies), ..Object::default() };
        self.prior.objects.insert(slot.clone(), block.kind.object(value.clone().into(), base));
        // A check is about what the apply leaves, so its data source is read again then.
        if block.resource.in_check.is_some() && self.options.goal == Goal::Normal {
            let again = block.change(slot, Action::Read);
            self.record(block.id, Change { reason: Some(Reason::InsideCheck), planned: value.clone(), ..again });
        }
        value
    }

    pub(super) fn open_ephemeral(&self, block: &mut Block<'a>, position: usize, arguments: Value) -> Option<Task<'a>> {
        let address = block.expanded.instances[position].address.clone();
        let waits = self.graph.config.dialect == Some(Dialect::OpenTofu) && self.waits_for_a_change(block, &address);
        if waits || arguments.has_unknown() {
            block.values[position] = Value::unknown_of(block.kind.schema.block.kind.clone()).marked(Mark::Ephemeral);
            return None;
        }
        let kind = block.kind.clone();
        Some(self.task(address.clone().into(), false, move || {
            kind.validate(&arguments)?;
            kind.open(&address, &arguments).map(Answer::Opened)
        }))
    }

    /// As in Terraform, a direct reference or a `depends_on` counts, and a reference through a local does not.
    fn waits_for_a_change(&self, block: &Block<'a>, address: &Address) -> bool {
        let graph = self.graph;
        if self.options.goal != Goal::Normal || self.changing.is_empty() {
            return false;
        }
        if graph.config.edition() == Edition::Terraform {
            return self.awaited(block).into_iter().any(|id| self.changes_near(id, &address.module));
        }
        let is_direct = |id: &NodeId| matches!(graph.dag.node(*id), Node::Open(_)) || self.is_managed(*id);
        let direct = graph.dag.before(block.id).filter(is_direct);
        self.named(block.module, &block.resource.depends_on).chain(direct).any(|id| self.changing.contains(&id))
    }

    fn is_managed(&self, id: NodeId) -> bool {
        self.graph.resource(id).is_some_and(|resource| resource.mode == Mode::Managed)
    }

    fn named(&self, module: ModuleId, depends_on: &'a [Expr]) -> impl Iterator<Item = NodeId> {
        depends_on.iter().filter_map(move |expr| self.graph.resolve(module, expr.as_reference()?).ok()?)
    }

    /// The nodes whose changes a data source in a `.tf` file must not be read before.
    fn awaited(&self, block: &Block<'a>) -> HashSet<NodeId> {
        let (graph, lifecycle) = (self.graph, &block.resource.lifecycle);
        if !lifecycle.preconditions.is_empty() || !lifecycle.postconditions.is_empty() {
            return graph.all_resources_before(block.id);
        }
        let mut named: Vec<NodeId> = self.named(block.module, &block.resource.depends_on).collect();
        let mut module = block.module;
        while let Some((caller, call)) = graph.config.call_of(module) {
            named.extend(self.named(caller, &call.depends_on));
            module = caller;
        }
        let (resources, modules): (Vec<NodeId>, _) = named.into_iter().partition(|id| graph.resource(*id).is_some());
        let mut awaited = reachable(&modules, |id| graph.dag.before(id));
        awaited.extend(resources.into_iter().chain(graph.dag.before(block.id)));
        awaited
    }

    /// A change in another instance of the data source's own module is none of its business.
    fn changes_near(&self, id: NodeId, module: &ModulePath) -> bool {
        let Some(changed) = self.changed_modules.get(&id) else { return false };
        let is_own_module = changed.iter().next().is_some_and(|other| other.names().eq(module.names()));
        !is_own_module || changed.contains(module)
    }
}
