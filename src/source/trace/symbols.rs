//! The named values of a module instance, and how each is defined.

use super::objects::{by_key, keys_of};
use super::{Site, Tracer};
use crate::address::{Address, Key, Mode, ModuleStep};
use crate::config::{BlockId, Lookup};
use crate::lang::{Edition, Mark, Value};
use crate::source::term::Term;

/// The data sources that only put their own arguments together, and so are mostly made of dynamic blocks.
const DOCUMENT_ENDINGS: [&str; 4] = ["_policy_document", "google_iam_policy", "cloudinit_config", "archive_file"];

type Instance = Vec<ModuleStep>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Named {
    Variable(Instance, String),
    Local(Instance, String),
    Output(Instance, String),
    /// Every instance of a repeated call, with one output or all.
    Instances(Instance, String, Option<String>),
    /// The arguments of a data source.
    Query(Instance, BlockId, Option<Key>),
    /// The `count` or `for_each` of a block.
    Repetition(Instance, BlockId),
    /// All that a module is given.
    Inputs(Instance),
    /// The planned instances of a resource.
    Resource(Address),
}

impl Tracer<'_> {
    pub(super) fn define(&self, named: &Named) -> Value {
        match named {
            Named::Variable(module, name) => self.variable(module, name),
            Named::Local(module, name) => {
                let site = Site { module, block: &BlockId::Local(name.clone()), key: None };
                // A local of a module without sources may be made from anything that the module is given.
                self.written(site, "value").unwrap_or_else(|| self.add(Term::Hidden(self.digest_of_inputs(module))))
            }
            Named::Output(module, name) => self.output(module, name),
            Named::Instances(caller, call, output) => self.instances(caller, call, output.as_deref()),
            Named::Query(module, block, key) => self.define_query(Site { module, block, key: key.as_ref() }),
            Named::Repetition(module, block) => {
                let site = Site { module, block, key: None };
                let written = self.written(site, "count").or_else(|| self.written(site, "for_each"));
                written.or_else(|| self.enabled(site)).unwrap_or_default()
            }
            Named::Inputs(module) => self.inputs(module),
            Named::Resource(resource) => {
                self.objects.map(|objects| self.resource(objects, resource)).unwrap_or_default()
            }
        }
    }

    /// The result of a function that is not evaluated.
    pub(super) fn call(&self, function: &str, arguments: Vec<Value>) -> Value {
        self.add(Term::Call(function.to_owned(), arguments))
    }

    pub(super) fn repetition(&self, module: &[ModuleStep], block: &BlockId) -> Value {
        self.need(Named::Repetition(module.to_vec(), block.clone()))
    }

    /// Whether the block is known to have `count` or `for_each`.
    pub(super) fn is_repeated(&self, module: &[ModuleStep], block: &BlockId) -> bool {
        ["count", "for_each"].iter().any(|name| self.expression(module, block, name).is_some())
    }

    /// OpenTofu's `lifecycle { enabled = ... }`.
    fn enabled(&self, site: Site<'_>) -> Option<Value> {
        let lifecycle = self.expression(site.module, site.block, "lifecycle")?;
        Some(self.evaluate(site, lifecycle.bodies().iter().find_map(|body| body.entry("enabled"))?))
    }

    /// Null for a managed resource.
    pub(super) fn query(&self, resource: &Address, key: Option<Key>) -> Value {
        match resource.mode {
            Mode::Managed => Value::default(),
            _ => self.need(Named::Query(resource.module.0.clone(), resource.into(), key)),
        }
    }

    /// The outline leaves dynamic blocks out, so a document in a module without sources may hold any of its inputs.
    fn define_query(&self, site: Site<'_>) -> Value {
        let is_document = matches!(site.block, BlockId::Resource { type_name, .. }
            if DOCUMENT_ENDINGS.iter().any(|ending| type_name.ends_with(ending)));
        let body = self.body(site);
        if is_document && !self.has_sources(site.module) {
            return body.with([("dynamic", self.add(Term::Digest(self.digest_of_inputs(site.module))))]);
        }
        body
    }

    fn digest_of_inputs(&self, module: &[ModuleStep]) -> u64 {
        self.tree.map_or(0, |_| self.need(Named::Inputs(module.to_vec())).digest())
    }

    fn inputs(&self, module: &[ModuleStep]) -> Value {
        match module.split_last() {
            Some((step, caller)) if self.has_sources(caller) => {
                self.body(Site { module: caller, block: &BlockId::from(step), key: step.key.as_ref() })
            }
            Some((_, caller)) => self.need(Named::Inputs(caller.to_vec())),
            None => Value::object(self.variables.clone().into_iter().collect()),
        }
    }

    fn variable(&self, module: &[ModuleStep], name: &str) -> Value {
        let own = Site { module, block: &BlockId::Variable(name.to_owned()), key: None };
        let given = match module.split_last() {
            Some((step, caller)) => {
                let call = Site { module: caller, block: &BlockId::from(step), key: step.key.as_ref() };
                self.expression(caller, call.block, name).map(|expr| self.argument_value(call, name, &expr))
            }
            None if self.tree.is_none() => return self.call(name, Vec::new()),
            None => self.variables.get(name).cloned().or_else(|| self.outline.supplied(name)),
        };
        let given = given.filter(|value| !value.is_null() || self.flag(own, "nullable") != Some(false));
        let value = given.or_else(|| self.written(own, "default")).unwrap_or_default();
        self.marked_as_declared(own, self.with_declared_type(own, value))
    }

    fn with_declared_type(&self, variable: Site<'_>, value: Value) -> Value {
        let Some(constraint) = self.expression(variable.module, variable.block, "type") else { return value };
        if let Ok(kind) = constraint.to_type(Edition::Terraform)
            && let Ok(converted) = Edition::Terraform.convert(&value, &kind)
        {
            return converted;
        }
        // Unconverted, it would lack the defaults of its optional attributes.
        if self.objects.is_some() { self.add(Term::Hidden(0)) } else { value }
    }

    fn output(&self, module: &[ModuleStep], name: &str) -> Value {
        let site = Site { module, block: &BlockId::Output(name.to_owned()), key: None };
        let value = self.marked_as_declared(site, self.written(site, "value").unwrap_or_default());
        // Another version of a remote module may give another value. Its own modules change only along with it.
        let is_read_by_us = self.tree.is_some_and(|tree| tree.own_steps(module) + 1 == module.len());
        if is_read_by_us
            && self.objects.is_none()
            && let Some(origin) = self.origin(module)
        {
            return self.call("output", vec![origin, value]);
        }
        value
    }

    fn flag(&self, site: Site<'_>, name: &str) -> Option<bool> {
        self.written(site, name)?.to_bool().ok()
    }

    /// Marking a value sensitive updates what reads it.
    fn marked_as_declared(&self, site: Site<'_>, value: Value) -> Value {
        if self.flag(site, "sensitive") == Some(true) { value.marked(Mark::Sensitive) } else { value }
    }

    fn instances(&self, caller: &[ModuleStep], call: &str, output: Option<&str>) -> Value {
        let repetition = self.repetition(caller, &BlockId::Call(call.to_owned()));
        let outputs = |key| self.outputs(caller, call, Some(key), output);
        if let Some(keys) = keys_of(&repetition) {
            return by_key(keys, repetition.to_index().is_ok(), outputs);
        }
        self.add(Term::Instances {
            caller: caller.to_vec(),
            call: call.to_owned(),
            output: output.map(str::to_owned),
            member: outputs(Key::Any),
            keys: repetition,
        })
    }

    /// One instance of a call, as an object with `only` that output or with all.
    pub(super) fn outputs(&self, caller: &[ModuleStep], call: &str, key: Option<Key>, only: Option<&str>) -> Value {
        let module = [caller, &[ModuleStep::new(call, key)]].concat();
        let output_name = |block: &BlockId| if let BlockId::Output(name) = block { Some(name.clone()) } else { None };
        let names = match (only, self.lookup(&module)) {
            (Some(name), _) => vec![name.to_owned()],
            (None, Lookup::Sources(sources)) => sources.blocks().filter_map(output_name).collect(),
            (None, Lookup::Remote) => self.outline.output_names(&module),
            (None, Lookup::Undeclared) => Vec::new(),
        };
        let outputs = names.into_iter().map(|name| (name.clone(), self.need(Named::Output(module.clone(), name))));
        Value::object(outputs.collect())
    }
}
