//! `replace_triggered_by` and `prevent_destroy`.

use super::{Block, Planner};
use crate::address::{Address, Key};
use crate::engine::config::Resource;
use crate::engine::evaluate::Instance;
use crate::lang::error::{Result, fail};
use crate::lang::syntax::{Access, Expr, Reference, Symbol};
use crate::lang::value::{Mark, NULL, PathStep};
use crate::plan::Action;

pub fn refuse_if_protected(resource: &Resource, action: Action) -> Result<()> {
    if resource.lifecycle.prevent_destroy && action.destroys() {
        fail!(
            "the plan destroys it, but it has lifecycle.prevent_destroy; remove that, or narrow the plan with -target"
        );
    }
    Ok(())
}

impl Planner<'_> {
    pub(super) fn is_triggered(&self, block: &Block<'_>, instance: &Instance) -> Result<bool> {
        let triggers = block.resource.lifecycle.replace_triggered_by.iter().filter_map(Expr::as_reference);
        let mut is_triggered = false;
        // All are looked at, so that a mistake in a later one is reported too.
        for trigger in triggers {
            is_triggered |= self.fires(trigger, instance)?;
        }
        Ok(is_triggered)
    }

    /// A resource fires when any instance is updated or replaced; an attribute, when that changes it.
    fn fires(&self, trigger: Reference<'_>, instance: &Instance) -> Result<bool> {
        let Symbol::Resource(mode, type_name, name) = trigger.symbol.clone() else { return Ok(false) };
        let module = instance.address.module.clone();
        let mut address = Address { module, mode, type_name: type_name.into(), name: name.into(), key: None };
        let mut path = trigger.accesses.iter().map(|access| self.step(access, instance)).collect::<Result<Vec<_>>>()?;
        if path.is_empty() {
            return Ok(self.updating.contains(&address));
        }
        if self.graph.config.resource_at(&address).is_some_and(|resource| resource.repetition.is_repeated()) {
            address.key = Some(Key::from(path.remove(0)));
        }
        if let Some(PathStep::Name(attribute)) = path.first() {
            let provider = self.graph.node_of(&address).and_then(|id| self.graph.provider_of(id));
            self.providers.type_of(&address, provider)?.schema.member(attribute)?;
        }
        let Some(change) = self.changes.get(&address.clone().into()) else { fail!("there is no instance {address}") };
        let before = self.prior.live(&address).map_or(&NULL, |object| &object.attrs);
        let rewritten = change.action == Action::Update || change.action.replaces();
        Ok(rewritten && (path.is_empty() || !before.at_path(&path).same(change.planned.at_path(&path))))
    }

    fn step(&self, access: &Access, instance: &Instance) -> Result<PathStep> {
        let key = match access {
            Access::Name(name) => name.as_str().into(),
            Access::Member(key) => self.evaluator.value(key, instance)?,
            Access::Splat | Access::NameSplat(_) => fail!("[*] cannot be used here"),
        };
        if key.mark != Mark::Plain {
            fail!("a key must not be sensitive");
        }
        key.as_str().map_or_else(|| key.to_index().map(PathStep::Index), |name| Ok(PathStep::Name(name.to_owned())))
    }
}
