//! Gives the blocks their values, one node at a time in the graph's order. Planning and applying share it.

mod actions;
mod body;
mod checks;
mod expansion;
mod files;
mod imports;
mod provisioners;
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

use super::config::{ActionAddress, Config, ModuleId, ROOT, Resource};
use super::graph::{Graph, Node, NodeId, qualified};
use super::plan::Plan;
use super::provider::{Providers, ResourceType, SchemaKind, with_sensitive_marks, without_write_only};
use super::state::Object;
use super::{disk, limits};
use crate::address::{Address, Key, Mode, ModulePath, ModuleStep};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::value::{Entries, Mark, Value};
use crate::lang::{Constants, Edition, Expr, Memo, RunFacts, Symbol};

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
        instances_of[ROOT].push(0);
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
            Node::Local(module, at) => self.in_every(module, |this, id| {
                let local = &config.modules[module].body.locals[at];
                let symbol = Symbol::Local(local.name.clone());
                let value = local.value.evaluate(&this.scope(id)).at(local.location.label(this.label(id, &symbol)))?;
                this.instances[id].values.insert(symbol, value);
                Ok(())
            }),
            Node::Output(module, at) => {
                self.in_every(module, |this, id| this.output(id, at))?;
                self.share_outputs(module, Some(&config.modules[module].body.outputs[at].name))
            }
            Node::Provider(module, at) => self.in_every(module, |this, id| {
                this.provider(node, id, at).or_else(|cause| Err(cause).at(this.graph.label(node)))
            }),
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

    fn open(&mut self, module: ModuleId) -> Result<()> {
        let Some((caller, call)) = self.config.call_of(module) else { return Ok(()) };
        self.in_every(caller, |this, parent| {
            let label = call.location.label(this.label(parent, &Symbol::Module(call.name.clone())));
            let (shape, all) =
                expansion::expand(&call.repetition, &this.scope(parent), this.allows_unknown_keys).at(&label)?;
            this.count_instances(all.len()).at(label)?;
            let first = this.instances.len();
            for each in all {
                let mut path = this.instances[parent].path.clone();
                path.0.push(ModuleStep { name: call.name.clone(), key: each.key.clone() });
                this.instances.push(ModuleInstance { module, path, parent, each, ..ModuleInstance::default() });
            }
            let made = first..this.instances.len();
            this.instances_of[module].extend(made.clone());
            this.instances[parent].calls.insert(module, (shape, made.collect()));
            Ok(())
        })
    }

    /// Gives the callers of `module` its value, with one output or with all.
    fn share_outputs(&mut self, module: ModuleId, only: Option<&String>) -> Result<()> {
        let Some((caller, call)) = self.config.call_of(module) else { return Ok(()) };
        self.in_every(caller, |this, parent| {
            let Some((shape, children)) = this.instances[parent].calls.get(&module) else { return Ok(()) };
            let value = shape.gather(children.iter().map(|child| {
                let ModuleInstance { each, outputs, .. } = &this.instances[*child];
                let one = |name| outputs.get_key_value(name).map(|(name, value)| (name.clone(), value.clone()));
                (each, Value::object(only.map_or_else(|| outputs.clone(), |name| one(name).into_iter().collect())))
            }));
            match only {
                Some(name) => this.instances[parent].called_outputs.insert((module, name.clone()), value),
                None => this.instances[parent].values.insert(Symbol::Module(call.name.clone()), value),
            };
            Ok(())
        })
    }

    fn variable(&mut self, id: InstanceId, at: usize) -> Result<()> {
        let (config, instance) = (self.config, &self.instances[id]);
        let variable = &config.modules[instance.module].body.variables[at];
        let symbol = Symbol::Variable(variable.name.clone());
        let given = match config.call_of(instance.module) {
            None => Ok(self.variables.get(&variable.name).cloned()),
            Some((_, call)) => {
                let scope = InstanceScope { each: Some(&instance.each), ..self.scope(instance.parent) };
                call.inputs.get(&variable.name).map(|input| input.evaluate(&scope)).transpose()
            }
        };
        let label = variable.location.label(self.label(id, &symbol));
        let value = given.and_then(|given| variables::finish(variable, given, config.edition())).at(&label)?;
        if !variable.ephemeral && value.deep_mark() == Mark::Ephemeral {
            fail!("{label}: it is given an ephemeral value; declare it with `ephemeral = true`");
        }
        self.instances[id].values.insert(symbol, value);
        self.check_named(id, "var", &variable.name, &variable.validations).at(label)
    }

    fn output(&mut self, id: InstanceId, at: usize) -> Result<()> {
        let output = &self.config.modules[self.instances[id].module].body.outputs[at];
        let label = output.location.label(self.label(id, &format_args!("output.{}", output.name)));
        self.check_named(id, "output", &output.name, &output.preconditions).at(&label)?;
        let value = output.value.evaluate(&self.scope(id)).at(&label)?;
        let is_root = id == ROOT_INSTANCE;
        if (output.ephemeral && is_root) || (!output.ephemeral && value.deep_mark() == Mark::Ephemeral) {
            fail!("{label}: only an output of a called module that has `ephemeral = true` may be ephemeral");
        }
        if is_root && !output.sensitive && value.deep_mark() == Mark::Sensitive {
            let setting =
                if self.config.edition() == Edition::MainJson { "\"sensitive\": true" } else { "`sensitive = true`" };
            fail!("{label}: it holds a sensitive value; confirm that with {setting}");
        }
        let sensitive = if output.sensitive { Mark::Sensitive } else { Mark::Plain };
        let mark = if output.ephemeral { Mark::Ephemeral } else { sensitive };
        self.instances[id].outputs.insert(output.name.clone(), value.marked(mark));
        Ok(())
    }

    /// Gives a provider its arguments. It is configured with them only if something uses it.
    fn provider(&mut self, node: NodeId, id: InstanceId, at: usize) -> Result<()> {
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
            let at_block = |cause| error!("{}: {cause}", resource.location.label(resource.address(path.clone(), None)));
            let (shape, all) = expansion::expand(&resource.repetition, &this.scope(module), this.allows_unknown_keys)
                .map_err(at_block)?;
            this.count_instances(all.len()).map_err(at_block)?;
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

impl Instance {
    /// Whether this only stands in for instances that are not known.
    pub fn is_placeholder(&self) -> bool {
        self.address.module.0.iter().map(|step| &step.key).chain([&self.address.key]).any(|key| *key == Some(Key::Any))
    }
}
