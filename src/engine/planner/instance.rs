//! The action for one instance that the configuration asks for: create, update, replace or nothing.

use std::sync::Arc;

use super::lifecycle::{ignore_changes, refuse_if_protected};
use super::{Block, Planner};
use crate::address::Address;
use crate::engine::config::Resource;
use crate::engine::evaluate::Instance;
use crate::engine::old::{Planned, ResourceType};
use crate::engine::plan::Change;
use crate::engine::state::{Object, Slot};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::value::{Mark, Value};
use crate::plan::{Action, Reason, ReplaceOrder};

/// Asks the provider what `arguments` make of `prior`, after `ignore_changes`. The applier asks again the same way.
pub fn plan_object(
    kind: ResourceType<'_>,
    resource: &Resource,
    prior: Option<&Value>,
    arguments: &Value,
) -> Result<Planned> {
    let kept = prior.map(|prior| ignore_changes(&resource.lifecycle.ignore_changes, kind.schema, prior, arguments));
    kind.plan(prior, kept.as_ref().unwrap_or(arguments))
}

impl<'a> Planner<'a> {
    pub(super) fn plan_managed(&mut self, block: &Block<'a>, instance: &Instance, arguments: &Value) -> Result<Value> {
        let slot = Slot::from(instance.address.clone());
        let import_id = self.import(block, &instance.address, arguments).at("import")?;
        let triggered = self.is_triggered(block, instance).at("replace_triggered_by")?;
        let requested = self.replace.contains(&instance.address);
        let create_first = self.create_before_destroy[block.id];
        let mut change = Change {
            importing: import_id.map(crate::engine::provider::ImportKey::Id),
            ..Change::new(slot, Action::Create)
        };
        if let Some(object) = self.prior.objects.get_mut(&change.slot) {
            let planned = plan_object(block.kind, block.resource, Some(&object.attrs), arguments)?;
            let forced = !object.tainted && !planned.requires_replace.is_empty();
            let reasons = [
                (triggered, Reason::Triggered),
                (object.tainted, Reason::Tainted),
                (requested, Reason::Requested),
                (forced, Reason::CannotUpdate),
            ];
            change.reason = reasons.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason);
            change.forced_by = planned
                .requires_replace
                .iter()
                .filter(|_| forced)
                .map(|name| vec![crate::lang::value::PathStep::Name((*name).to_owned())])
                .collect();
            if change.reason.is_some() {
                change.action = if create_first {
                    Action::Replace(ReplaceOrder::CreateThenDelete)
                } else {
                    Action::Replace(ReplaceOrder::DeleteThenCreate)
                };
            } else if planned.attrs.same(&object.attrs) && planned.attrs.is_as_sensitive_as(&object.attrs) {
                // No step will run for it, so what the configuration says about it is recorded here.
                (object.attrs, object.create_before_destroy) = (planned.attrs, create_first);
                object.dependencies = Arc::clone(&block.dependencies);
                let value = object.attrs.clone();
                self.record(block.id, Change { action: Action::NoOp, ..change });
                return Ok(value);
            } else {
                (change.action, change.planned) = (Action::Update, planned.attrs);
            }
        }
        if change.action.creates() {
            change.planned = plan_object(block.kind, block.resource, None, arguments)?.attrs;
        }
        let (value, allowed) = (change.planned.clone(), refuse_if_protected(block.resource, change.action));
        self.record(block.id, change);
        allowed.map(|()| value)
    }

    /// Adds the object that an `import` block names to the prior state, unless the instance has one.
    fn import(&mut self, block: &Block<'a>, address: &Address, arguments: &Value) -> Result<Option<String>> {
        let Some(import) = self.imports.remove(address) else { return Ok(None) };
        let slot = Slot::from(address.clone());
        // An object that was ours and has vanished is created again, although the block is still there.
        if self.stored.get(&block.id).is_some_and(|slots| slots.binary_search(&slot).is_ok()) {
            return Ok(None);
        }
        let id = self.evaluator.root_value(import.exprs().last().ok_or_else(|| error!("no id"))?)?;
        if id.is_unknown() || id.mark != Mark::Plain || id.as_str() == Some("") {
            fail!("the id must be known when planning, not sensitive and not empty");
        }
        let stub = block.kind.provider.import(block.kind.schema, &id.to_text()?)?;
        let found = block.kind.read(&stub)?.ok_or_else(|| error!("there is no object with the id {id}"))?;
        let attrs = block.kind.schema.marked(&found, arguments);
        self.prior
            .objects
            .insert(slot, Object { attrs, schema_version: block.kind.schema.version, ..Object::default() });
        Ok(Some(id.to_text()?.into_owned()))
    }
}
