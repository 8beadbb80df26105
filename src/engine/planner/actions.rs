//! The actions that the planned changes of a resource block set off.

use super::Planner;
use super::tasks::{Answer, Task};
use crate::engine::config::{ActionAddress, ModuleId, Resource};
use crate::engine::evaluate::{ActionInstance, Instance};
use crate::engine::graph::NodeId;
use crate::engine::plan::Invocation;
use crate::engine::state::Slot;
use crate::lang::error::{At, Result};

impl<'a> Planner<'a> {
    pub(super) fn plan_triggers(&mut self, id: NodeId, module: ModuleId, resource: &Resource) -> Result<Vec<Task<'a>>> {
        let mut tasks = Vec::new();
        for instance in self.evaluator.expand(module, resource)?.instances.iter().filter(|it| !it.is_placeholder()) {
            let invocations = self.invocations_by(resource, instance).at("action_trigger");
            for invocation in invocations.at(self.graph.label_of(id, &instance.address))? {
                tasks.push(self.ask_about_action(instance, invocation.action.clone())?);
                self.invocations.push(invocation);
            }
        }
        Ok(tasks)
    }

    fn invocations_by(&self, resource: &Resource, instance: &Instance) -> Result<Vec<Invocation>> {
        let Some(change) = self.changes.get(&Slot::from(instance.address.clone())) else { return Ok(Vec::new()) };
        let mut invocations = Vec::new();
        for (trigger_position, trigger) in resource.lifecycle.action_triggers.iter().enumerate() {
            let events: Vec<_> = trigger.events.iter().filter(|event| event.happens_in(change.action)).collect();
            if events.is_empty() || !self.evaluator.fires(trigger, instance)? {
                continue;
            }
            for (position, reference) in trigger.actions.iter().enumerate() {
                let action = self.evaluator.action_address(reference, instance)?;
                let ActionInstance { kind, arguments } = self.evaluator.action(&action)?;
                invocations.extend(events.iter().map(|event| Invocation {
                    action: action.clone(),
                    provider: kind.provider().cloned(),
                    arguments: kind.planned_arguments(arguments),
                    resource: instance.address.clone(),
                    event: **event,
                    trigger: trigger_position,
                    position,
                }));
            }
        }
        Ok(invocations)
    }

    fn ask_about_action(&self, instance: &Instance, action: ActionAddress) -> Result<Task<'a>> {
        let ActionInstance { kind, arguments } = self.evaluator.action(&action)?.clone();
        let ask = move || kind.plan_action(&arguments).at(&action).map(|()| Answer::Agreed);
        Ok(self.task(instance.address.clone().into(), false, ask))
    }
}
