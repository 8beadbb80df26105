//! Which provider configuration each resource uses, and the edges that put it first.

use std::sync::Arc;

use super::{Graph, Node, NodeId};
use crate::engine::config::{Config, ModuleId, ProviderName, ROOT, Resource};
use crate::engine::provider::{ProviderAddress, ProviderSource};
use crate::engine::state::{Object, State};
use crate::lang::error::{At, Result, error, fail};

impl Graph<'_> {
    pub(super) fn add_providers(&mut self, state: &State) -> Result<()> {
        for id in 0..self.dag.len() {
            let (module, name) = match *self.dag.node(id) {
                Node::Provider(module, at) => (module, Some(&self.config.modules[module].body.providers[at].name)),
                Node::Resource(module, _) => (module, self.resource(id).and_then(|it| it.provider.as_ref())),
                Node::Action(module, _) => (module, self.action(id).and_then(|it| it.provider.as_ref())),
                _ => continue,
            };
            let Some(name) = name else { continue };
            let address = Arc::new(resolve(self.config, module, name).at(self.label(id))?);
            // An empty block only stands for a configuration that the caller passes in.
            if self.is_provider_block(id) && address.module == self.config.modules[module].path {
                self.provider_blocks.insert(Arc::clone(&address), id);
            }
            self.providers.insert(id, address);
        }
        let mut edges: Vec<(NodeId, NodeId)> = Vec::new();
        for (id, address) in self.providers.iter().filter(|(id, _)| !self.is_provider_block(**id)) {
            edges.extend(self.provider_block(address).map(|block| (block, *id)));
        }
        for (slot, object) in &state.objects {
            let orphan = self.node_of(&slot.address).filter(|id| self.resource(*id).is_none());
            edges.extend(object.provider().and_then(|address| self.provider_block(address)).zip(orphan));
        }
        edges.sort_unstable();
        edges.dedup();
        edges.into_iter().for_each(|(block, user)| self.dag.order(block, user));
        Ok(())
    }

    /// The provider of a resource block, or the one that a `provider` block stands for.
    pub fn provider_of(&self, id: NodeId) -> Option<&Arc<ProviderAddress>> {
        self.providers.get(&id)
    }

    /// The provider of an object of the block `id`: that of the block, or once that is gone, the one in the state.
    pub fn provider_of_object<'s>(
        &'s self,
        id: NodeId,
        object: &'s Object,
    ) -> Result<Option<&'s Arc<ProviderAddress>>> {
        let Some(address) = self.provider_of(id).or(object.provider()) else { return Ok(None) };
        let needs_a_block = address.alias.is_some() || !address.module.is_root();
        if needs_a_block && self.provider_block(address).is_none() {
            fail!("its configuration {address} is gone; put that `provider` block back until it is destroyed");
        }
        Ok(Some(address))
    }

    pub fn provider_block(&self, address: &ProviderAddress) -> Option<NodeId> {
        self.provider_blocks.get(address).copied()
    }

    /// The `provider` blocks that the objects of the resource block `id` wait for.
    pub fn provider_blocks_of(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.dag.before(id).filter(|source| self.is_provider_block(*source))
    }

    fn is_provider_block(&self, id: NodeId) -> bool {
        matches!(self.dag.node(id), Node::Provider(..))
    }
}

/// `None` for a resource of a `main.json`.
pub fn provider_for(config: &Config, module: ModuleId, resource: &Resource) -> Result<Option<Arc<ProviderAddress>>> {
    resource.provider.as_ref().map(|name| resolve(config, module, name).map(Arc::new)).transpose()
}

/// The configuration that `name` means in `module`: its own, the one that is passed in, or the one inherited.
fn resolve(config: &Config, module: ModuleId, name: &ProviderName) -> Result<ProviderAddress> {
    let called = &config.modules[module];
    let source = called.body.requirements.get(&name.local);
    let source = source.ok_or_else(|| error!("the provider `{}` is not declared", name.local))?;
    let passed = config.call_of(module).and_then(|(parent, call)| Some((parent, call.providers.as_ref()?.get(name)?)));
    if let Some((parent, outer_name)) = passed {
        return resolve(config, parent, outer_name);
    }
    if called.body.providers.iter().any(|block| block.name == *name) {
        return Ok(ProviderAddress { module: called.path.clone(), source: source.clone(), alias: name.alias.clone() });
    }
    match &name.alias {
        Some(alias) if module == ROOT => {
            fail!("there is no `provider \"{}\"` block with the alias {alias}", name.local)
        }
        Some(alias) => fail!("{} is not given {}.{alias}; add it to the call's `providers`", called.path, name.local),
        None => inherit(config, module, source),
    }
}

fn inherit(config: &Config, module: ModuleId, source: &ProviderSource) -> Result<ProviderAddress> {
    let Some((parent, _)) = config.call_of(module) else { return Ok(ProviderAddress::default_of(source.clone())) };
    let mut requirements = config.modules[parent].body.requirements.iter();
    match requirements.find(|(_, required)| *required == source) {
        Some((local, _)) => resolve(config, parent, &ProviderName { local: local.clone(), alias: None }),
        None => inherit(config, parent, source),
    }
}
