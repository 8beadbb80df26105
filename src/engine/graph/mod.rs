//! The graph of blocks, built in small steps: configuration, state orphans, references, containment, targets.

mod actions;
mod dag;
mod draw;
mod providers;
mod references;
mod targets;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

pub use dag::{Dag, NodeId, Schedule, reachable};
pub use draw::Notation;
pub use providers::provider_for;
pub use targets::Selection;

use super::config::{ActionAddress, Config, Import, Location, ModuleId, Resource};
use super::provider::{ProviderAddress, RootedPath, schema_of};
use super::state::State;
use crate::address::{Address, Mode};
use crate::lang::Edition;
use crate::lang::error::{Result, error};
use crate::lang::syntax::Symbol;

/// A block, given by its module and its position there.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Node {
    /// Expands a module call; everything in the module comes after it.
    Open(ModuleId),
    /// Comes after everything in the module.
    Close(ModuleId),
    Variable(ModuleId, usize),
    Local(ModuleId, usize),
    Resource(ModuleId, usize),
    Output(ModuleId, usize),
    Provider(ModuleId, usize),
    Check(ModuleId, usize),
    Action(ModuleId, usize),
    /// The `action_trigger` blocks of the resource at this position. They come after it and after their actions.
    Triggers(ModuleId, usize),
    /// A resource block that is in the state and no longer in the configuration.
    Orphan(Box<Address>),
}

pub struct Graph<'a> {
    pub config: &'a Config,
    pub dag: Dag<Node>,
    /// Each node after those that it depends on.
    pub sorted: Vec<NodeId>,
    ids: HashMap<Node, NodeId>,
    /// The node of each resource block, orphans too, by its address without keys.
    blocks: HashMap<Address, NodeId>,
    /// For each node, the resources that it depends on with no other resource between.
    nearest: Vec<Arc<[NodeId]>>,
    /// The provider of each resource block, and what each `provider` block configures.
    providers: HashMap<NodeId, Arc<ProviderAddress>>,
    provider_blocks: HashMap<Arc<ProviderAddress>, NodeId>,
    /// The `import` blocks, by the resource block that they are for.
    imports: HashMap<NodeId, Vec<&'a Import>>,
}

impl<'a> Graph<'a> {
    pub fn build(config: &'a Config, state: &State) -> Result<Self> {
        let mut graph = Self {
            config,
            dag: Dag::default(),
            sorted: Vec::new(),
            ids: HashMap::new(),
            blocks: HashMap::new(),
            nearest: Vec::new(),
            providers: HashMap::new(),
            provider_blocks: HashMap::new(),
            imports: HashMap::new(),
        };
        graph.add_configuration();
        graph.add_orphans(state);
        graph.add_references()?;
        graph.add_triggers();
        match config.edition() {
            Edition::MainJson => graph.add_containment(),
            Edition::Terraform => graph.add_providers(state)?,
        }
        graph.sorted = graph.dag.sorted().map_err(|cycle| {
            let names: Vec<String> = cycle.iter().chain(cycle.first()).map(|id| graph.name(*id)).collect();
            error!("a dependency cycle: {}; remove one of these references", names.join(" -> "))
        })?;
        graph.find_nearest_resources();
        Ok(graph)
    }

    fn add(&mut self, node: Node) -> NodeId {
        let id = self.dag.add(node.clone());
        self.ids.insert(node, id);
        if let Some(address) = self.address(id) {
            self.blocks.insert(address, id);
        }
        id
    }

    fn add_configuration(&mut self) {
        for (id, module) in self.config.modules.iter().enumerate() {
            let (open, close, body) = (self.add(Node::Open(id)), self.add(Node::Close(id)), &module.body);
            self.dag.order(open, close);
            let has_triggers = |at: &usize| !body.resources[*at].lifecycle.action_triggers.is_empty();
            let members = ((0..body.variables.len()).map(|at| Node::Variable(id, at)))
                .chain((0..body.locals.len()).map(|at| Node::Local(id, at)))
                .chain((0..body.resources.len()).map(|at| Node::Resource(id, at)))
                .chain((0..body.outputs.len()).map(|at| Node::Output(id, at)))
                .chain((0..body.providers.len()).map(|at| Node::Provider(id, at)))
                .chain((0..body.checks.len()).map(|at| Node::Check(id, at)))
                .chain((0..body.actions.len()).map(|at| Node::Action(id, at)))
                .chain((0..body.resources.len()).filter(has_triggers).map(|at| Node::Triggers(id, at)));
            for member in members {
                let member = self.add(member);
                self.dag.order(open, member);
                self.dag.order(member, close);
            }
            if let Some((parent, _)) = module.caller {
                self.dag.order(self.ids[&Node::Open(parent)], open);
                self.dag.order(close, self.ids[&Node::Close(parent)]);
            }
        }
    }

    fn add_orphans(&mut self, state: &State) {
        for slot in state.objects.keys() {
            if self.node_of(&slot.address).is_none() {
                let orphan = self.add(Node::Orphan(Box::new(slot.address.block())));
                if let Some(module) = self.config.module_at(&slot.address.module) {
                    self.dag.order(orphan, self.ids[&Node::Close(module)]);
                }
            }
        }
    }

    /// Makes a path that is written inside a managed directory depend on it. The applier orders computed paths.
    fn add_containment(&mut self) {
        let (mut directories, mut contents) = (HashMap::new(), Vec::new());
        for id in 0..self.dag.len() {
            let Some((resource, schema)) = self.resource(id).zip(self.address(id).as_ref().and_then(schema_of)) else {
                continue;
            };
            let written = schema.built_in.occupies.and_then(|name| resource.body.argument(name)?.leading_text());
            let Some((text, whole)) = written else { continue };
            // A name stands in for the computed rest, so that only the folders before it count.
            let path = if whole { text.to_owned() } else { format!("{text}_") };
            let Some(place) = RootedPath::from_relative(Path::new(&path)) else { continue };
            if whole && schema.built_in.is_container && !resource.repetition.is_repeated() {
                directories.insert(place.clone(), id);
            }
            contents.push((place, id));
        }
        let mut edges = Vec::new();
        for (place, id) in contents {
            if let Some(directory) = place.parents().find_map(|parent| directories.get(&parent)) {
                edges.push((*directory, id));
            }
        }
        self.dag.order_where_possible(&edges);
    }

    fn find_nearest_resources(&mut self) {
        self.nearest = vec![Arc::default(); self.dag.len()];
        for &id in &self.sorted {
            let (direct, through): (Vec<_>, Vec<_>) = self.dag.before(id).partition(|it| self.resource(*it).is_some());
            let mut inherited: Vec<_> =
                through.iter().map(|it| &self.nearest[*it]).filter(|it| !it.is_empty()).collect();
            inherited.sort_by_key(|list| list.as_ptr());
            inherited.dedup_by_key(|list| list.as_ptr());
            self.nearest[id] = match inherited.as_slice() {
                [only] if direct.is_empty() => Arc::clone(only),
                _ => BTreeSet::from_iter(inherited.iter().flat_map(|it| it.iter()).chain(&direct))
                    .into_iter()
                    .copied()
                    .collect(),
            };
        }
    }

    /// The node of the block that `address` is an instance of.
    pub fn node_of(&self, address: &Address) -> Option<NodeId> {
        self.blocks.get(&address.block()).copied()
    }

    pub fn resource(&self, id: NodeId) -> Option<&'a Resource> {
        match *self.dag.node(id) {
            Node::Resource(module, at) => Some(&self.config.modules[module].body.resources[at]),
            _ => None,
        }
    }

    /// The address of a resource block or an orphan.
    pub fn address(&self, id: NodeId) -> Option<Address> {
        match self.dag.node(id) {
            Node::Resource(module, _) => Some(self.config.modules[*module].address_of(self.resource(id)?)),
            Node::Orphan(address) => Some((**address).clone()),
            _ => None,
        }
    }

    pub fn nearest_resources(&self, id: NodeId) -> &[NodeId] {
        &self.nearest[id]
    }

    /// What an object of this block records as its dependencies.
    pub fn dependencies(&self, id: NodeId) -> Arc<[Address]> {
        let resources = match self.config.edition() {
            Edition::MainJson => self.nearest[id].to_vec(),
            Edition::Terraform => self.all_resources_before(id).into_iter().collect(),
        };
        let stored = resources.into_iter().filter_map(|it| self.address(it)).filter(|it| it.mode != Mode::Ephemeral);
        BTreeSet::from_iter(stored).into_iter().collect()
    }

    pub fn all_resources_before(&self, id: NodeId) -> HashSet<NodeId> {
        reachable(&[id], |id| self.nearest[id].iter().copied())
    }

    pub fn imports_of(&self, id: NodeId) -> &[&'a Import] {
        self.imports.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The node's name, after its file and line.
    pub fn label(&self, id: NodeId) -> String {
        self.label_of(id, &self.name(id))
    }

    /// `subject`, after the node's file and line.
    pub fn label_of(&self, id: NodeId, subject: &impl Display) -> String {
        let body = |module: ModuleId| &self.config.modules[module].body;
        let location = match *self.dag.node(id) {
            Node::Open(module) => self.config.call_of(module).map(|(_, call)| &call.location),
            Node::Variable(module, at) => Some(&body(module).variables[at].location),
            Node::Local(module, at) => Some(&body(module).locals[at].location),
            Node::Resource(module, at) | Node::Triggers(module, at) => Some(&body(module).resources[at].location),
            Node::Action(module, at) => Some(&body(module).actions[at].location),
            Node::Output(module, at) => Some(&body(module).outputs[at].location),
            Node::Provider(module, at) => Some(&body(module).providers[at].location),
            Node::Check(module, at) => Some(&body(module).checks[at].location),
            Node::Close(_) | Node::Orphan(_) => None,
        };
        location.unwrap_or(&Location(None)).label(subject)
    }

    /// For each node, whether it has `create_before_destroy`: its own, or forced on it by a selected dependant.
    pub fn create_before_destroy(&self, selection: &Selection) -> Vec<bool> {
        let mut flags = vec![false; self.dag.len()];
        for &id in self.sorted.iter().rev().filter(|id| selection.includes(**id)) {
            let own =
                self.resource(id).is_some_and(|it| it.mode == Mode::Managed && it.lifecycle.create_before_destroy);
            flags[id] = own || self.dag.after(id).any(|dependant| flags[dependant]);
        }
        flags
    }

    /// The node as a user would write it.
    pub fn name(&self, id: NodeId) -> String {
        let body = |module: &ModuleId| &self.config.modules[*module].body;
        let (module, name) = match self.dag.node(id) {
            Node::Open(module) | Node::Close(module) => return self.config.modules[*module].path.to_string(),
            Node::Resource(..) | Node::Orphan(_) => {
                return self.address(id).map(|it| it.to_string()).unwrap_or_default();
            }
            Node::Variable(module, at) => {
                (module, Symbol::Variable(body(module).variables[*at].name.clone()).to_string())
            }
            Node::Local(module, at) => (module, Symbol::Local(body(module).locals[*at].name.clone()).to_string()),
            Node::Output(module, at) => (module, format!("output.{}", body(module).outputs[*at].name)),
            Node::Provider(module, at) => (module, format!("provider.{}", body(module).providers[*at].name.local)),
            Node::Action(module, at) => {
                return ActionAddress(self.config.modules[*module].address_of(&body(module).actions[*at])).to_string();
            }
            Node::Triggers(module, at) => (module, format!("{}.action_trigger", body(module).resources[*at].symbol())),
            Node::Check(module, at) => (module, format!("check.{}", body(module).checks[*at].name)),
        };
        qualified(&self.config.modules[*module].path, &name)
    }
}

/// `name` with the module that it is in before it.
pub fn qualified(module: &crate::address::ModulePath, name: &str) -> String {
    if module.is_root() { name.to_owned() } else { format!("{module}.{name}") }
}
