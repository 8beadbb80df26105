//! Gives the blocks their values, one node at a time in the graph's order. Planning and applying share it.

mod actions;
mod body;
mod checks;
mod expansion;
mod files;
mod imports;
mod modules;
mod provisioners;
mod resources;
mod scope;
mod variables;

use std::collections::{HashMap, HashSet};

pub use actions::ActionInstance;
pub use body::nested_bodies;
pub use checks::{Check, Status};
use expansion::{Each, Shape};
pub use files::{Files, FilesRead};
pub use imports::Importing;
pub use provisioners::{Command, LOCAL_EXEC, is_known_at_destroy};
use scope::InstanceScope;
pub use variables::{Assignment, given_variables, resolve_variables};

use super::config::{ActionAddress, Config, ModuleId, ROOT};
use super::graph::{Graph, Node, NodeId, qualified};
use super::plan::Plan;
use super::provider::Providers;
use super::{disk, limits};
use crate::address::{Address, Key, ModulePath};
use crate::lang::error::{At, Result, fail};
use crate::lang::value::{Entries, Value};
use crate::lang::{Edition, Memo, RunFacts, Symbol};

/// A position in [`Evaluator::instances`].
type InstanceId = usize;
const ROOT_INSTANCE: InstanceId = 0;

#[derive(Default)]
struct ModuleInstance {
    module: ModuleId,
    path: ModulePath,
    parent: InstanceId,
    each: Each,
    values: HashMap<Symbol, Value>,
    outputs: Entries,
    /// The instances of each module that this one calls.
    calls: HashMap<ModuleId, (Shape, Vec<InstanceId>)>,
    /// Each called module with just one of its outputs, so that a reference need not wait for the others.
    called_outputs: HashMap<(ModuleId, String), Value>,
    memo: Memo,
}

/// One instance of a resource block.
pub struct Instance {
    pub address: Address,
    module: InstanceId,
    each: Each,
}

/// The instances of one resource block, in every instance of its module.
pub struct Expanded {
    pub instances: Vec<Instance>,
    /// For each module instance, how its resource instances are keyed and how many there are.
    groups: Vec<(InstanceId, Shape, usize)>,
}

pub struct Evaluator<'a> {
    config: &'a Config,
    graph: &'a Graph<'a>,
    providers: &'a Providers,
    variables: &'a Entries,
    pub workspace: String,
    /// What failed `check` blocks have to say.
    pub warnings: Vec<String>,
    pub files: Files,
    pub run: RunFacts,
    pub checks: Vec<Check>,
    /// Lets an unknown `count` or `for_each` stand for one instance with the key `[*]`, where nothing will be built.
    allows_unknown_keys: bool,
    instances: Vec<ModuleInstance>,
    instances_of: Vec<Vec<InstanceId>>,
    actions: HashMap<ActionAddress, ActionInstance<'a>>,
    expanded_so_far: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        graph: &'a Graph<'a>,
        providers: &'a Providers,
        variables: &'a Entries,
        files: Files,
        allows_unknown_keys: bool,
    ) -> Self {
        let config = graph.config;
        let mut instances_of = vec![Vec::new(); config.modules.len()];
        instances_of[ROOT].push(ROOT_INSTANCE);
        let instances = vec![ModuleInstance::default()];
        let run = RunFacts {
            folder: files.home.to_string_lossy().replace('\\', "/"),
            home: std::env::home_dir().map(|home| home.to_string_lossy().into_owned()),
            planned_at: disk::now(),
            is_applying: false,
        };
        Self {
            run,
            config,
            graph,
            providers,
            workspace: "default".to_owned(),
            warnings: Vec::new(),
            variables,
            files,
            checks: Vec::new(),
            allows_unknown_keys,
            instances,
            instances_of,
            actions: HashMap::new(),
            expanded_so_far: 0,
        }
    }

    /// Makes this the evaluator of the apply of `plan`.
    pub fn applying(mut self, plan: &Plan) -> Self {
        self.run = RunFacts { planned_at: plan.timestamp.clone(), is_applying: true, ..self.run };
        if self.config.edition() == Edition::Terraform {
            self.workspace.clone_from(&plan.pins.workspace);
        }
        self
    }

    /// Evaluates any node but a resource, in every instance of its module.
    pub fn evaluate(&mut self, node: NodeId) -> Result<()> {
        let config = self.config;
        match *self.graph.dag.node(node) {
            Node::Open(module) => self.open(module),
            Node::Close(module) => self.share_outputs(module, None),
            Node::Variable(module, at) => self.in_every(module, |this, id| this.variable(id, at)),
            Node::Local(module, at) => self.in_every(module, |this, id| this.local(id, at)),
            Node::Output(module, at) => {
                self.in_every(module, |this, id| this.output(id, at))?;
                self.share_outputs(module, Some(&config.modules[module].body.outputs[at].name))
            }
            Node::Provider(module, at) => {
                self.in_every(module, |this, id| this.provider(node, id, at).at_with(|| this.graph.label(node)))
            }
            Node::Check(module, at) => self.in_every(module, |this, id| {
                this.check_assertions(id, &config.modules[module].body.checks[at]);
                Ok(())
            }),
            Node::Action(module, at) => self.evaluate_action(node, module, &config.modules[module].body.actions[at]),
            Node::Resource(..) | Node::Triggers(..) | Node::Orphan(_) => Ok(()),
        }
    }

    /// The root outputs evaluated so far.
    pub fn outputs(&self) -> &Entries {
        &self.instances[ROOT_INSTANCE].outputs
    }

    /// The instances that the configuration has of a module.
    pub fn module_paths(&self, module: ModuleId) -> HashSet<ModulePath> {
        self.instances_of[module].iter().map(|id| self.instances[*id].path.clone()).collect()
    }

    fn in_every(&mut self, module: ModuleId, mut run: impl FnMut(&mut Self, InstanceId) -> Result<()>) -> Result<()> {
        self.instances_of[module].clone().into_iter().try_for_each(|id| run(self, id))
    }

    fn scope(&self, module: InstanceId) -> InstanceScope<'_> {
        InstanceScope { evaluator: self, module, each: None, own: None }
    }

    fn label(&self, module: InstanceId, name: &impl ToString) -> String {
        qualified(&self.instances[module].path, &name.to_string())
    }

    fn count_instances(&mut self, more: usize) -> Result<()> {
        self.expanded_so_far += more;
        if self.expanded_so_far > limits::INSTANCES {
            fail!("there are more than the limit of {} resource and module instances", limits::INSTANCES);
        }
        Ok(())
    }
}

impl Instance {
    /// Whether this only stands in for instances that are not known.
    pub fn is_placeholder(&self) -> bool {
        let in_unknown_module = self.address.module.0.iter().any(|step| step.key == Some(Key::Any));
        in_unknown_module || self.address.key == Some(Key::Any)
    }
}
