//! The instances of actions, and those that a trigger picks.

use super::{Evaluator, Instance, expansion};
use crate::engine::config::{ActionAddress, ActionReference, ModuleId, Resource, Trigger};
use crate::engine::graph::NodeId;
use crate::engine::provider::ResourceType;
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Expr, Value};

/// One instance of an `action` block.
#[derive(Clone)]
pub struct ActionInstance<'a> {
    pub kind: ResourceType<'a>,
    pub arguments: Value,
}

impl<'a> Evaluator<'a> {
    pub(super) fn evaluate_action(&mut self, node: NodeId, module: ModuleId, action: &Resource) -> Result<()> {
        let kind = self.providers.action_type(&action.type_name, self.graph.provider_of(node))?;
        for instance in self.expand(module, action)?.instances {
            let address = ActionAddress(instance.address.clone());
            let label = action.location.label(&address);
            let arguments = self.arguments(action, &instance, &kind).at(&label)?;
            kind.validate(&arguments).at(&label)?;
            self.actions.insert(address, ActionInstance { kind: kind.clone(), arguments });
        }
        Ok(())
    }

    pub fn action(&self, address: &ActionAddress) -> Result<&ActionInstance<'a>> {
        self.actions.get(address).ok_or_else(|| error!("the configuration has no instance {address}"))
    }

    /// Whether the trigger's condition holds for one instance of its resource.
    pub fn fires(&self, trigger: &Trigger, instance: &Instance) -> Result<bool> {
        let holds = |condition: &Expr| match self.value(condition, instance)? {
            value if value.is_unknown() => fail!("it must be known when planning"),
            value => value.to_bool(),
        };
        trigger.condition.as_ref().map_or(Ok(true), holds).at("condition")
    }

    pub fn action_address(&self, reference: &ActionReference, instance: &Instance) -> Result<ActionAddress> {
        let action = &self.config.modules[self.instances[instance.module].module].body.actions[reference.position];
        let key = reference.key.as_ref().map(|key| expansion::key_from(&self.value(key, instance)?)).transpose()?;
        Ok(ActionAddress(action.address(instance.address.module.clone(), key)))
    }
}
