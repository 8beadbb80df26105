//! What the names in an expression mean inside one instance of a module.

use std::sync::Arc;

use super::{Each, Evaluator, InstanceId};
use crate::address::Key;
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Edition, Mark, Memo, Reference, RunFacts, Scope, Symbol, Value};

pub struct InstanceScope<'a> {
    pub evaluator: &'a Evaluator<'a>,
    pub module: InstanceId,
    pub each: Option<&'a Each>,
    /// `self`, in a postcondition.
    pub own: Option<&'a Value>,
}

impl InstanceScope<'_> {
    /// `count.index`, `each.key` or `each.value`.
    fn repetition_value(&self, symbol: &Symbol) -> Result<Value> {
        if let Some(Each { key: Some(key), value }) = self.each {
            // Only an import over a list has a value beside its index.
            let has_value = !value.is_null();
            match (symbol, key) {
                (_, Key::Any) | (Symbol::EachValue, Key::Name(_)) => return Ok(value.clone()),
                (Symbol::EachKey, Key::Name(name)) => return Ok(name.as_str().into()),
                (Symbol::CountIndex, Key::Index(index)) if !has_value => return Ok((*index as usize).into()),
                (Symbol::EachKey, Key::Index(index)) if has_value => return Ok((*index as usize).into()),
                (Symbol::EachValue, Key::Index(_)) if has_value => return Ok(value.clone()),
                _ => {}
            }
        }
        match symbol {
            Symbol::CountIndex => fail!("count.index can be used only in a block with `count`"),
            _ => fail!("{symbol} can be used only in a block with `for_each`"),
        }
    }

    fn run_fact(&self, name: &str) -> Result<Value> {
        match name {
            "path.cwd" => Ok(std::env::current_dir().at(name)?.to_string_lossy().replace('\\', "/").into()),
            "tofu.workspace" => Ok(self.evaluator.workspace.as_str().into()),
            "terraform.applying" | "tofu.applying" => {
                Ok(Value::from(self.evaluator.run.is_applying).marked(Mark::Ephemeral))
            }
            _ => fail!("there is no {name}"),
        }
    }
}

impl Scope for InstanceScope<'_> {
    fn edition(&self) -> Edition {
        self.evaluator.config.edition()
    }

    fn lookup(&self, reference: Reference<'_>) -> Result<Value> {
        let (config, instance) = (self.evaluator.config, &self.evaluator.instances[self.module]);
        let (module, symbol) = (&config.modules[instance.module], reference.symbol);
        let found = match symbol {
            Symbol::CountIndex | Symbol::EachKey | Symbol::EachValue => return self.repetition_value(symbol),
            Symbol::ModuleFolder => return Ok(module.folder.as_str().into()),
            Symbol::RootFolder => return Ok(".".into()),
            Symbol::Workspace => return Ok(self.evaluator.workspace.as_str().into()),
            Symbol::Other(name) => return self.run_fact(name),
            Symbol::SelfObject => {
                let Some(own) = self.own else { fail!("`self` can be used only in a postcondition or a provisioner") };
                Some(own)
            }
            Symbol::Module(name) => {
                if let Some(&child) = module.children.get(name)
                    && let Some((_, call)) = config.call_of(child)
                    && let Some(output) = reference.member(call.repetition.is_repeated())
                {
                    instance.called_outputs.get(&(child, output))
                } else {
                    instance.values.get(symbol)
                }
            }
            _ => instance.values.get(symbol),
        };
        found.cloned().ok_or_else(|| error!("{symbol} has no value here"))
    }

    fn read_file(&self, path: &str) -> Result<Option<Arc<[u8]>>> {
        self.evaluator.files.read(path)
    }

    fn list_files(&self, folder: &str) -> Result<Vec<String>> {
        self.evaluator.files.list(folder)
    }

    fn run(&self) -> Option<&RunFacts> {
        Some(&self.evaluator.run)
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
        let (provider, function) = name.strip_prefix("provider::")?.split_once("::")?;
        let module = &self.evaluator.config.modules[self.evaluator.instances[self.module].module];
        Some(match module.body.requirements.get(provider) {
            Some(source) => self.evaluator.providers.call_function(source, function, arguments),
            None => Err(error!("the provider `{provider}` is not in this module's `required_providers`")),
        })
    }

    fn memo(&self) -> Option<&Memo> {
        self.each?.key.as_ref().map(|_| &self.evaluator.instances[self.module].memo)
    }
}
