//! Objects that exist and are no longer asked for: deleted, or forgotten where `removed` says so.

use std::collections::HashSet;

use super::Planner;
use super::lifecycle::refuse_if_protected;
use super::tasks::{Answer, Task};
use crate::address::{Address, Key, Mode, PatternSet};
use crate::engine::config::{Config, Repetition};
use crate::engine::graph::{Node, NodeId};
use crate::engine::plan::{Change, Goal};
use crate::engine::provider::ResourceType;
use crate::engine::state::{Object, Slot};
use crate::engine::target::Target;
use crate::lang::error::{At, Result, error};
use crate::plan::{Action, Reason};

pub fn forgotten(config: &Config) -> Result<PatternSet> {
    Target::set(config.modules.iter().flat_map(|module| {
        module.body.removed.iter().filter(|removed| !removed.destroy).map(|removed| removed.from.within(&module.path))
    }))
}

impl<'a> Planner<'a> {
    /// Plans the end of every object of the block `id` that is deposed or not `wanted`.
    pub(super) fn plan_leftovers(&mut self, id: NodeId, wanted: &HashSet<&Address>) -> Result<Vec<Task<'a>>> {
        let mut slots = self.stored.remove(&id).unwrap_or_default();
        slots.retain(|slot| {
            (slot.deposed.is_some() || !wanted.contains(&slot.address)) && self.prior.objects.contains_key(slot)
        });
        if slots.is_empty() || self.options.goal == Goal::RefreshOnly {
            return Ok(Vec::new());
        }
        let modules = match self.graph.dag.node(id) {
            Node::Resource(module, _) => self.evaluator.module_paths(*module),
            _ => HashSet::new(),
        };
        let mut tasks = Vec::new();
        for slot in slots {
            if slot.address.mode == Mode::Data {
                self.prior.objects.remove(&slot);
                continue;
            }
            let action = if self.forgets(&slot.address) { Action::Forget } else { Action::Delete };
            if action == Action::Delete && self.forgotten.covers(&slot.address) {
                self.warnings.push(format!("{slot} is under `removed` but is destroyed too; to keep it, apply first"));
            }
            if let Some(resource) = self.graph.resource(id).filter(|_| slot.deposed.is_none()) {
                refuse_if_protected(resource, action).unwrap_or_else(|cause| self.report_at(id, &slot, cause));
            }
            if action == Action::Delete && self.prior.objects.get(&slot).is_some_and(Object::is_never_destroyed) {
                let cause =
                    error!("plangate does not support OpenTofu's `destroy = false`; use `state rm` to forget it");
                self.report_at(id, &slot, cause);
            }
            let explained = slot.deposed.is_none() && self.options.goal == Goal::Normal;
            let reason = explained.then(|| self.reason(id, &slot.address, modules.contains(&slot.address.module)));
            let change = match self.prior.objects.get(&slot).filter(|object| object.terraform.is_some()) {
                Some(object) => {
                    let kind = self.evaluator.type_of_object(id, &slot.address, object).at(&slot)?;
                    tasks.extend((action == Action::Delete).then(|| self.ask_about_delete(&kind, &slot, object)));
                    Change::of_type(&kind, slot, action)
                }
                None => Change::new(slot, action),
            };
            self.record(id, Change { reason, ..change });
        }
        Ok(tasks)
    }

    fn ask_about_delete(&self, kind: &ResourceType<'a>, slot: &Slot, object: &Object) -> Task<'a> {
        let (kind, prior) = (kind.clone(), object.remote());
        self.task(slot.clone(), kind.plans_at_once(), move || kind.plan_delete(&prior).map(|_| Answer::Agreed))
    }

    /// As in Terraform, `removed` does not spare an object from a destroy.
    fn forgets(&self, address: &Address) -> bool {
        self.options.goal != Goal::Destroy && self.forgotten.covers(address)
    }

    fn reason(&self, id: NodeId, address: &Address, module_exists: bool) -> Reason {
        match (self.graph.resource(id).map(|resource| &resource.repetition), &address.key) {
            (None, _) if self.moved_from.contains_key(address) => Reason::NoMoveTarget,
            (None, _) => Reason::BlockRemoved,
            _ if !module_exists => Reason::ModuleRemoved,
            (Some(Repetition::Count(_)), Some(Key::Index(_))) => Reason::IndexGone,
            (Some(Repetition::ForEach(_)), Some(Key::Name(_))) => Reason::KeyGone,
            _ => Reason::WrongRepetition,
        }
    }
}
