//! The instances of a module, and the values that go into, through and out of each: variables, locals and outputs.

use super::{Evaluator, InstanceId, InstanceScope, ModuleInstance, ROOT_INSTANCE, expansion, variables};
use crate::address::ModuleStep;
use crate::engine::config::ModuleId;
use crate::lang::error::{At, Result, fail};
use crate::lang::{Edition, Entries, Mark, Symbol, Value};

impl Evaluator<'_> {
    /// Makes the instances of `module`, in every instance of its caller.
    pub(super) fn open(&mut self, module: ModuleId) -> Result<()> {
        let Some((caller, call)) = self.config.call_of(module) else { return Ok(()) };
        self.in_every(caller, |this, parent| {
            let label = call.location.label(this.label(parent, &Symbol::Module(call.name.clone())));
            let (shape, all) =
                expansion::expand(&call.repetition, &this.scope(parent), this.allows_unknown_keys).at(&label)?;
            this.count_instances(all.len()).at(label)?;
            let first = this.instances.len();
            for each in all {
                let mut path = this.instances[parent].path.clone();
                path.0.push(ModuleStep::new(&call.name, each.key.clone()));
                this.instances.push(ModuleInstance { module, path, parent, each, ..ModuleInstance::default() });
            }
            let made = first..this.instances.len();
            this.instances_of[module].extend(made.clone());
            this.instances[parent].calls.insert(module, (shape, made.collect()));
            Ok(())
        })
    }

    /// Gives the callers of `module` its value, with one output or with all.
    pub(super) fn share_outputs(&mut self, module: ModuleId, only: Option<&String>) -> Result<()> {
        let Some((caller, call)) = self.config.call_of(module) else { return Ok(()) };
        self.in_every(caller, |this, parent| {
            let Some((shape, children)) = this.instances[parent].calls.get(&module) else { return Ok(()) };
            let value = shape.gather(children.iter().map(|child| {
                let ModuleInstance { each, outputs, .. } = &this.instances[*child];
                (each, outputs_value(outputs, only))
            }));
            match only {
                Some(name) => this.instances[parent].called_outputs.insert((module, name.clone()), value),
                None => this.instances[parent].values.insert(Symbol::Module(call.name.clone()), value),
            };
            Ok(())
        })
    }

    pub(super) fn variable(&mut self, id: InstanceId, at: usize) -> Result<()> {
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

    pub(super) fn local(&mut self, id: InstanceId, at: usize) -> Result<()> {
        let local = &self.config.modules[self.instances[id].module].body.locals[at];
        let symbol = Symbol::Local(local.name.clone());
        let value = local.value.evaluate(&self.scope(id)).at_with(|| local.location.label(self.label(id, &symbol)))?;
        self.instances[id].values.insert(symbol, value);
        Ok(())
    }

    pub(super) fn output(&mut self, id: InstanceId, at: usize) -> Result<()> {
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
}

/// The outputs as an object, with all of them or `only` one.
fn outputs_value(outputs: &Entries, only: Option<&String>) -> Value {
    let Some(name) = only else { return Value::object(outputs.clone()) };
    let entry = outputs.get(name).map(|value| (name.clone(), value.clone()));
    Value::object(entry.into_iter().collect())
}
