//! Where actions stand in the graph. An action may refer to the resource that it follows, but not to one that it precedes.

use super::{Graph, Node, NodeId};
use crate::engine::config::{ActionAddress, Resource};

impl<'a> Graph<'a> {
    pub(super) fn add_triggers(&mut self) {
        for id in 0..self.dag.len() {
            let Node::Triggers(module, at) = *self.dag.node(id) else { continue };
            let resource = self.ids[&Node::Resource(module, at)];
            self.dag.order(resource, id);
            for trigger in &self.config.modules[module].body.resources[at].lifecycle.action_triggers {
                let waiting = if trigger.events.iter().any(|event| event.is_before()) { resource } else { id };
                for action in &trigger.actions {
                    self.dag.order(self.ids[&Node::Action(module, action.position)], waiting);
                }
            }
        }
    }

    pub fn action(&self, id: NodeId) -> Option<&'a Resource> {
        match *self.dag.node(id) {
            Node::Action(module, at) => Some(&self.config.modules[module].body.actions[at]),
            _ => None,
        }
    }

    /// The node of the block that `address` is an instance of.
    pub fn node_of_action(&self, ActionAddress(address): &ActionAddress) -> Option<NodeId> {
        let module = self.config.module_at(&address.module)?;
        let mut actions = self.config.modules[module].body.actions.iter();
        let at = actions.position(|action| action.type_name == address.type_name && action.name == address.name)?;
        self.ids.get(&Node::Action(module, at)).copied()
    }

    /// The triggers of the resource block `id`, if it has any.
    pub fn triggers_of(&self, id: NodeId) -> Option<NodeId> {
        let Node::Resource(module, at) = *self.dag.node(id) else { return None };
        self.ids.get(&Node::Triggers(module, at)).copied()
    }

    /// What the node depends on, and its triggers: a resource is never planned or applied without them.
    pub fn needs(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.dag.before(id).chain(self.triggers_of(id))
    }
}
