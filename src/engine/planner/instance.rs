//! The action for one instance that the configuration asks for: create, update, replace or nothing.

use std::sync::Arc;

use super::lifecycle::refuse_if_protected;
use super::tasks::{Answer, Task};
use super::{Block, Planner};
use crate::address::Address;
use crate::engine::config::Resource;
use crate::engine::graph::NodeId;
use crate::engine::plan::{Change, Goal};
use crate::engine::provider::{ImportKey, Remote, ResourceType};
use crate::engine::state::{Object, Slot};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Edition, Type, Value};
use crate::plan::{Action, Reason, ReplaceOrder};

/// All that it takes to decide on one instance.
struct Question<'a> {
    kind: ResourceType<'a>,
    resource: &'a Resource,
    arguments: Value,
    prior: Option<Object>,
    importing: Option<ImportKey>,
    is_triggered: bool,
    is_requested: bool,
    replace_order: ReplaceOrder,
    slot: Slot,
}

pub struct Decision {
    /// Of a no-op, `planned` is the object with the marks that it has now.
    change: Change,
    imported: Option<Object>,
}

impl Block<'_> {
    pub fn change(&self, slot: Slot, action: Action) -> Change {
        Change::of_type(&self.kind, slot, action)
    }
}

impl Question<'_> {
    fn decide(&self) -> Result<Decision> {
        self.kind.validate(&self.arguments)?;
        let imported = self.importing.as_ref().map(|key| self.import(key)).transpose().at("import")?;
        let mut change = Change::of_type(&self.kind, self.slot.clone(), Action::Create);
        change.importing = self.importing.clone();
        let mut private = Vec::new();
        match imported.as_ref().or(self.prior.as_ref()) {
            Some(prior) if prior.tainted => change.reason = self.reason_to_replace(true, false),
            Some(prior) => {
                let planned =
                    self.kind.plan(&prior.remote(), &self.arguments, &self.resource.lifecycle.ignore_changes)?;
                change.reason = self.reason_to_replace(false, !planned.requires_replace.is_empty());
                change.action =
                    if self.is_unchanged(&prior.attrs, &planned.object.attrs) { Action::NoOp } else { Action::Update };
                change.forced_by = planned.requires_replace;
                (change.planned, private) = (planned.object.attrs, planned.object.private);
            }
            None => {}
        }
        if change.reason.is_some() {
            change.action = Action::Replace(self.replace_order);
        }
        if change.action.creates() {
            change.planned =
                self.kind.plan(&Remote { private, ..Remote::default() }, &self.arguments, &[])?.object.attrs;
        }
        Ok(Decision { change, imported })
    }

    fn reason_to_replace(&self, is_tainted: bool, is_forced: bool) -> Option<Reason> {
        let reasons = [
            (self.is_triggered, Reason::Triggered),
            (is_tainted, Reason::Tainted),
            (self.is_requested, Reason::Requested),
            (is_forced, Reason::CannotUpdate),
        ];
        reasons.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason)
    }

    fn is_unchanged(&self, prior: &Value, planned: &Value) -> bool {
        // Where the schema leaves the type open, the state records it, so another type is a change.
        let mut open = self.kind.schema.block.attributes.iter().filter(|(_, attribute)| attribute.kind == Type::Any);
        let keeps_types =
            self.kind.edition() == Edition::MainJson || open.all(|(name, _)| planned.get(name).equals(prior.get(name)));
        planned.same(prior) && planned.is_as_sensitive_as(prior) && keeps_types
    }

    fn import(&self, key: &ImportKey) -> Result<Object> {
        let mut found = self.kind.import(key)?.ok_or_else(|| match key.id() {
            Some(id) => error!("there is no object with the id {}", Value::from(id)),
            None => error!("there is no object with that identity"),
        })?;
        if self.kind.edition() == Edition::MainJson {
            found.attrs = self.kind.marked(&found.attrs, &self.arguments);
        }
        Ok(self.kind.object(found, Object::default()))
    }
}

impl<'a> Planner<'a> {
    pub(super) fn plan_managed(&mut self, block: &Block<'a>, position: usize, arguments: Value) -> Result<Task<'a>> {
        let instance = &block.expanded.instances[position];
        let slot = Slot::from(instance.address.clone());
        let question = Question {
            importing: self.import_key(block, &slot).at("import")?,
            is_triggered: self.is_triggered(block, instance).at("replace_triggered_by")?,
            is_requested: self.replace.contains(&instance.address),
            replace_order: match self.create_before_destroy[block.id] {
                true => ReplaceOrder::CreateThenDelete,
                false => ReplaceOrder::DeleteThenCreate,
            },
            prior: self.prior.objects.get(&slot).cloned(),
            kind: block.kind.clone(),
            resource: block.resource,
            slot: slot.clone(),
            arguments,
        };
        let decide = move || Ok(Answer::Decided(Box::new(question.decide()?)));
        Ok(self.task(slot, block.kind.plans_at_once(), decide))
    }

    /// Returns the value that references to the instance see.
    pub(super) fn take_decision(
        &mut self,
        block: &Block<'a>,
        Decision { mut change, imported }: Decision,
    ) -> Result<Value> {
        self.prior.objects.extend(imported.map(|object| (change.slot.clone(), object)));
        let value = change.planned.clone();
        if change.action == Action::NoOp
            && let Some(object) = self.prior.objects.get_mut(&change.slot)
        {
            // No step will run for it, so what the configuration says about it is recorded here.
            object.attrs = std::mem::take(&mut change.planned);
            object.create_before_destroy = self.create_before_destroy[block.id];
            object.dependencies = Arc::clone(&block.dependencies);
        }
        let allowed = refuse_if_protected(block.resource, change.action);
        self.record(block.id, change);
        allowed.map(|()| value)
    }

    /// Notes the instances that the `import` blocks of the resource block `id` name.
    pub(super) fn expand_imports(&mut self, id: NodeId) -> Result<()> {
        for block in self.graph.imports_of(id).iter().filter(|_| self.options.goal == Goal::Normal) {
            let label = block.location.label("import");
            for (address, importing) in self.evaluator.expand_import(block).at(&label)? {
                if self.imports.insert(address.clone(), importing).is_some() {
                    fail!("{label}: {address} is imported twice");
                }
            }
        }
        Ok(())
    }

    /// What to import the instance by, unless it has an object.
    fn import_key(&mut self, block: &Block<'a>, slot: &Slot) -> Result<Option<ImportKey>> {
        let Some(importing) = self.imports.remove(&slot.address) else { return Ok(None) };
        // An object that was ours and has vanished is created again, although the block is still there.
        if self.stored.get(&block.id).is_some_and(|slots| slots.binary_search(slot).is_ok()) {
            return Ok(None);
        }
        self.evaluator.import_key(&importing, &block.kind).map(Some)
    }

    /// The errors for the `import` blocks that no instance has taken.
    pub(super) fn unmet_imports(&self) -> Vec<String> {
        let unmet = self.imports.iter().filter(|(address, _)| self.covers(address));
        let mut unmet: Vec<(&Address, String)> =
            unmet.map(|(to, it)| (to, it.block.location.label("import"))).collect();
        unmet.sort();
        unmet.into_iter().map(|(to, label)| format!("{label}: the configuration has no instance {to}")).collect()
    }
}
