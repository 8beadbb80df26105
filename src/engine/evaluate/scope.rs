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
    /// Whether `symbol` names the instance's index. Only an import over a list has a value beside its index.
    fn numbers(&self, symbol: &Symbol) -> bool {
        let has_value = self.each.is_some_and(|each| !each.value.is_null());
        has_value == (*symbol == Symbol::EachKey)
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
        let found = match (symbol, self.each.and_then(|each| Some((each.key.as_ref()?, &each.value)))) {
            (Symbol::CountIndex | Symbol::EachKey | Symbol::EachValue, Some((Key::Any, unknown))) => Some(unknown),
            (Symbol::CountIndex | Symbol::EachKey, Some((Key::Index(index), _))) if self.numbers(symbol) => {
                return Ok((*index as usize).into());
            }
            (Symbol::EachKey, Some((Key::Name(name), _))) => return Ok(name.as_str().into()),
            (Symbol::EachValue, Some((Key::Name(_), value))) => Some(value),
            (Symbol::EachValue, Some((Key::Index(_), value))) if !value.is_null() => Some(value),
            (Symbol::CountIndex, _) => fail!("count.index can be used only in a block with `count`"),
            (Symbol::EachKey | Symbol::EachValue, _) => fail!("{symbol} can be used only in a block with `for_each`"),
            (Symbol::ModuleFolder, _) => return Ok(module.folder.as_str().into()),
            (Symbol::RootFolder, _) => return Ok(".".into()),
            (Symbol::Workspace, _) => return Ok(self.evaluator.workspace.as_str().into()),
            (Symbol::Other(name), _) => return self.run_fact(name),
            (Symbol::SelfObject, _) => {
                return self
                    .own
                    .cloned()
                    .ok_or_else(|| error!("`self` can be used only in a postcondition or a provisioner"));
            }
            (Symbol::Module(name), _) => {
                let one_output = module.children.get(name).and_then(|child| {
                    Some((*child, reference.member(config.call_of(*child)?.1.repetition.is_repeated())?))
                });
                one_output.map_or_else(|| instance.values.get(symbol), |key| instance.called_outputs.get(&key))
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
