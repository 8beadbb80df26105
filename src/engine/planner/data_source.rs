//! Data sources: read while planning where that is safe, and otherwise postponed to apply.

use super::{Block, Planner};
use crate::address::{Address, Mode};
use crate::engine::graph::Node;
use crate::engine::old::Role;
use crate::engine::plan::{Change, Goal};
use crate::engine::state::{Object, Slot};
use crate::lang::error::{Result, error};
use crate::lang::value::Value;
use crate::plan::{Action, Reason};

impl<'a> Planner<'a> {
    pub(super) fn plan_data_source(
        &mut self,
        block: &Block<'a>,
        address: &Address,
        arguments: &Value,
    ) -> Result<Value> {
        let slot = Slot::from(address.clone());
        let reason = match arguments.has_unknown() {
            true => Some(Reason::ArgumentsUnknown),
            false => self.waits_for_a_change(block).then_some(Reason::DependencyPending),
        };
        // A refresh creates nothing, so what a data source waits for may well be missing.
        if self.options.goal == Goal::RefreshOnly && (reason.is_some() || block.kind.read(arguments).is_err()) {
            return Ok(Value::unknown());
        }
        if reason.is_some() {
            let schema = block.kind.schema;
            let unread = schema
                .object(|it| if it.role == Role::Computed { Value::unknown() } else { arguments.get(it.name).clone() });
            let planned = schema.marked(&unread, arguments);
            self.prior.objects.remove(&slot);
            self.record(block.id, Change { reason, planned: planned.clone(), ..Change::new(slot, Action::Read) });
            return Ok(planned);
        }
        let attrs = block.kind.read(arguments)?.ok_or_else(|| error!("nothing was found"))?;
        let dependencies = block.dependencies.clone();
        self.prior.objects.insert(slot, Object { attrs: attrs.clone(), dependencies, ..Object::default() });
        Ok(attrs)
    }

    /// As in Terraform, a direct reference or a `depends_on` counts, and a reference through a local does not.
    fn waits_for_a_change(&self, block: &Block<'a>) -> bool {
        let named = block
            .resource
            .depends_on
            .iter()
            .filter_map(|expr| self.graph.resolve(block.module, expr.as_reference()?).ok()?);
        let direct = self.graph.dag.before(block.id).filter(|id| {
            matches!(self.graph.dag.node(*id), Node::Open(_))
                || self.graph.resource(*id).is_some_and(|it| it.mode == Mode::Managed)
        });
        named.chain(direct).any(|id| self.changing.contains(&id))
    }
}
