//! `-target`: which nodes, and which of their instances, a run covers.

use std::collections::{HashMap, HashSet};

use super::{Graph, Node, NodeId, reachable};
use crate::address::{Address, PatternSet};
use crate::engine::config::ROOT;
use crate::engine::state::{Slot, State};
use crate::engine::target::Target;
use crate::lang::Edition;
use crate::lang::error::Result;

pub struct Selection {
    /// `None` when there are no targets and everything is covered.
    targets: Option<PatternSet>,
    /// Nodes that a target names, of which only the instances that it names are covered.
    named: HashSet<NodeId>,
    /// Nodes that are covered whole, because a target needs them.
    needed: HashSet<NodeId>,
    /// Nodes that a destroy leaves alone, and whose values the providers of its targets need.
    consulted: HashSet<NodeId>,
}

impl Selection {
    pub fn everything() -> Self {
        Self { targets: None, named: HashSet::new(), needed: HashSet::new(), consulted: HashSet::new() }
    }

    pub fn includes(&self, id: NodeId) -> bool {
        self.targets.is_none() || self.named.contains(&id) || self.needed.contains(&id)
    }

    pub fn evaluates(&self, id: NodeId) -> bool {
        self.includes(id) || self.consulted.contains(&id)
    }

    /// Whether a target itself covers `address`, rather than needing it.
    pub fn names(&self, address: &Address) -> bool {
        self.targets.as_ref().is_none_or(|targets| targets.covers(address))
    }

    /// `id` is the node of the block of `address`.
    pub fn covers(&self, id: NodeId, address: &Address) -> bool {
        self.names(address) || self.needed.contains(&id)
    }
}

impl Graph<'_> {
    /// The targets and what they depend on.
    pub fn select(&self, targets: &[Target]) -> Result<Selection> {
        if targets.is_empty() {
            return Ok(Selection::everything());
        }
        let blocks = Target::set(targets.iter().map(Target::without_keys))?;
        let named: Vec<NodeId> =
            self.blocks.iter().filter(|(block, _)| blocks.covers(block)).map(|(_, id)| *id).collect();
        let mut needed = reachable(&named, |id| self.needs(id));
        // Or targeting one instance of a module would reach into the others, through the references inside it.
        for id in &named {
            needed.remove(id);
        }
        Ok(self.with_outputs(Target::set(targets.iter().cloned())?, named, needed))
    }

    /// The targets and the objects that were built on them. The outputs stay, as in Terraform.
    pub fn select_to_destroy(&self, targets: &[Target], state: &State) -> Result<Selection> {
        if targets.is_empty() {
            return Ok(Selection::everything());
        }
        let set = Target::set(targets.iter().cloned())?;
        let covered = state.objects.keys().filter(|slot| set.covers(&slot.address));
        let mut pending: Vec<Address> = covered.map(|slot| slot.address.resource()).collect();
        let (mut dependants, mut all, mut named) = (self.dependants(state), targets.to_vec(), HashSet::new());
        while let Some(resource) = pending.pop() {
            named.extend(self.node_of(&resource));
            for dependant in [resource.block(), resource].iter().filter_map(|it| dependants.remove(it)).flatten() {
                all.push(Target::Resource(dependant.clone()));
                pending.push(dependant);
            }
        }
        let consulted = match self.config.edition() {
            Edition::Terraform => reachable(&Vec::from_iter(named.iter().copied()), |id| self.dag.before(id)),
            Edition::MainJson => HashSet::new(),
        };
        Ok(Selection { targets: Some(Target::set(all)?), named, needed: HashSet::new(), consulted })
    }

    /// The blocks that `origins` name, and all that depends on them. A resource waits for its actions too.
    pub fn held_back_by(&self, origins: &[Target]) -> HashSet<NodeId> {
        let node = |origin: &Target| match origin {
            Target::Resource(address) => self.node_of(address),
            Target::Module(path) => self.ids.get(&Node::Open(self.config.module_at(path)?)).copied(),
        };
        let triggering = |id: NodeId| match *self.dag.node(id) {
            Node::Triggers(module, at) => self.ids.get(&Node::Resource(module, at)).copied(),
            _ => None,
        };
        let origins: Vec<NodeId> = origins.iter().filter_map(node).collect();
        let mut held = reachable(&origins, |id| self.dag.after(id).chain(triggering(id)));
        held.extend(origins);
        held
    }

    /// The resources in `state` by what they depend on: a block, or a resource in their own instance of a module.
    fn dependants(&self, state: &State) -> HashMap<Address, HashSet<Address>> {
        let mut dependants: HashMap<Address, HashSet<Address>> = HashMap::new();
        for (Slot { address, .. }, object) in &state.objects {
            // A state that the engine did not write records no dependencies.
            let configured = self.node_of(address).filter(|_| state.lineage.is_empty()).map(|id| self.dependencies(id));
            for mut dependency in configured.as_ref().unwrap_or(&object.dependencies).iter().cloned() {
                if dependency.module.names().eq(address.module.names()) {
                    dependency.module = address.module.clone();
                }
                dependants.entry(dependency).or_default().insert(address.resource());
            }
        }
        dependants
    }

    /// Adds the root outputs all of whose resources are selected, and the values that they are computed through.
    fn with_outputs(&self, targets: PatternSet, named: Vec<NodeId>, needed: HashSet<NodeId>) -> Selection {
        let mut selection =
            Selection { targets: Some(targets), named: named.into_iter().collect(), needed, consulted: HashSet::new() };
        let is_decided = |id: &NodeId| {
            let resources = self.nearest_resources(*id);
            !resources.is_empty() && resources.iter().all(|it| selection.includes(*it))
        };
        let outputs = (0..self.config.root().outputs.len()).map(|at| self.ids[&Node::Output(ROOT, at)]);
        let outputs: Vec<NodeId> = outputs.filter(is_decided).collect();
        let values = reachable(&outputs, |id| self.dag.before(id).filter(|it| self.address(*it).is_none()));
        selection.needed.extend(outputs.into_iter().chain(values));
        selection
    }
}
