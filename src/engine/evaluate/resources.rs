//! Resource blocks and their providers: their types, their instances and the arguments of each.

use super::{Each, Evaluator, Expanded, Instance, InstanceId, InstanceScope, body, expansion};
use crate::address::{Address, Mode};
use crate::engine::config::{ModuleId, Resource};
use crate::engine::graph::{Node, NodeId};
use crate::engine::provider::{ResourceType, SchemaKind, with_sensitive_marks, without_write_only};
use crate::engine::state::Object;
use crate::lang::error::{At, Result, fail};
use crate::lang::{Constants, Edition, Expr, Mark, Value};

impl<'a> Evaluator<'a> {
    /// Gives a provider its arguments. It is configured with them only if something uses it.
    pub(super) fn provider(&mut self, node: NodeId, id: InstanceId, at: usize) -> Result<()> {
        let own = self.graph.provider_of(node).filter(|address| self.graph.provider_block(address) == Some(node));
        let Some(address) = own else { return Ok(()) };
        let configuration = self.providers.configuration(address)?;
        let Some(schema) = configuration.provider.schema(SchemaKind::Provider, "")? else { return Ok(()) };
        let block = &self.config.modules[self.instances[id].module].body.providers[at];
        let arguments = body::decode(&block.body, &schema.block, &self.scope(id))?;
        self.providers.seen.note(&with_sensitive_marks(&schema.block, &arguments));
        configuration.set_arguments(arguments);
        Ok(())
    }

    /// The type of the resource block `node`, with its module's `provider_meta`.
    pub fn type_of(&self, node: NodeId, module: ModuleId, resource: &Resource) -> Result<ResourceType<'a>> {
        let called = &self.config.modules[module];
        let mut kind = self.providers.type_of(&called.address_of(resource), self.graph.provider_of(node))?;
        let meta = resource.provider.as_ref().and_then(|name| called.body.provider_meta.get(&name.local));
        if let Some(meta) = meta
            && let Some(schema) = kind.related_schema(SchemaKind::Meta)?
        {
            kind.meta = body::decode(meta, &schema.block, &Constants(Edition::Terraform)).at("provider_meta")?;
        }
        Ok(kind)
    }

    /// The type of a stored object of the block `node`, which may be gone from the configuration.
    pub fn type_of_object(&self, node: NodeId, address: &Address, object: &Object) -> Result<ResourceType<'a>> {
        match (self.graph.dag.node(node), self.graph.resource(node)) {
            (Node::Resource(module, _), Some(resource)) => self.type_of(node, *module, resource),
            _ => self.providers.type_of(address, self.graph.provider_of_object(node, object)?),
        }
    }

    pub fn expand(&mut self, module: ModuleId, resource: &Resource) -> Result<Expanded> {
        let mut expanded = Expanded { instances: Vec::new(), groups: Vec::new() };
        self.in_every(module, |this, module| {
            let path = this.instances[module].path.clone();
            let label = || resource.location.label(resource.address(path.clone(), None));
            let scope = this.scope(module);
            let (shape, all) =
                expansion::expand(&resource.repetition, &scope, this.allows_unknown_keys).at_with(label)?;
            this.count_instances(all.len()).at_with(label)?;
            expanded.groups.push((module, shape, all.len()));
            let instance =
                |each: Each| Instance { address: resource.address(path.clone(), each.key.clone()), module, each };
            expanded.instances.extend(all.into_iter().map(instance));
            Ok(())
        })?;
        Ok(expanded)
    }

    /// Makes a resource's value available to what refers to it. `values` are in the order of its instances.
    pub fn publish(&mut self, resource: &Resource, expanded: &Expanded, values: Vec<Value>) {
        let mut all = expanded.instances.iter().map(|instance| &instance.each).zip(values);
        for (module, shape, count) in &expanded.groups {
            let mut group = all.by_ref().take(*count);
            self.instances[*module].values.insert(resource.symbol(), shape.gather(&mut group));
            // What the shape did not take must not go to the next module instance.
            group.for_each(drop);
        }
    }

    pub fn value(&self, expr: &Expr, instance: &Instance) -> Result<Value> {
        expr.evaluate(&InstanceScope { each: Some(&instance.each), ..self.scope(instance.module) })
    }

    /// The instance's arguments as an object with every attribute of its type.
    pub fn arguments(&self, resource: &Resource, instance: &Instance, kind: &ResourceType<'_>) -> Result<Value> {
        let scope = InstanceScope { each: Some(&instance.each), ..self.scope(instance.module) };
        let arguments = body::decode(&resource.body, &kind.schema.block, &scope)?;
        if resource.mode == Mode::Ephemeral || arguments.deep_mark() != Mark::Ephemeral {
            return Ok(arguments);
        }
        let stored = without_write_only(&kind.schema.block, &arguments);
        match stored.to_entries()?.iter().find(|(_, value)| value.deep_mark() == Mark::Ephemeral) {
            Some((name, _)) => fail!("`{name}` is stored in the state, so it cannot take an ephemeral value"),
            None => Ok(arguments),
        }
    }
}
