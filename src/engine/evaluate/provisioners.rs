//! The arguments of `local-exec` provisioners.

use std::sync::LazyLock;

use super::{Each, Evaluator, Instance, InstanceScope, ROOT_INSTANCE, body};
use crate::address::{Address, Mode};
use crate::engine::config::{ModuleId, Provisioner};
use crate::engine::provider::{Attribute, BuiltIn, Role, Schema};
use crate::lang::error::{At, Result, fail};
use crate::lang::{Edition, Reference, RunFacts, Scope, Symbol, Type, Value};

pub static LOCAL_EXEC: LazyLock<Schema> = LazyLock::new(|| {
    let attributes = [
        ("command", Attribute::new(Type::String, Role::Required)),
        ("environment", Attribute::new(Type::map(Type::String), Role::Optional)),
        ("interpreter", Attribute::new(Type::list(Type::String), Role::Optional)),
        ("quiet", Attribute::new(Type::Bool, Role::Optional)),
        ("working_dir", Attribute::new(Type::String, Role::Optional)),
    ];
    Schema::flat(Mode::Managed, "local-exec", attributes, BuiltIn::default())
});

/// A provisioner with its arguments evaluated.
pub struct Command {
    pub arguments: Value,
    pub may_fail: bool,
}

impl Evaluator<'_> {
    /// The commands to run once `own` has been created.
    pub fn commands_at_create(&self, all: &[Provisioner], instance: &Instance, own: &Value) -> Result<Vec<Command>> {
        let scope = InstanceScope { each: Some(&instance.each), own: Some(own), ..self.scope(instance.module) };
        commands(all.iter().filter(|provisioner| !provisioner.at_destroy), &scope)
    }

    /// The commands to run before `own` is deleted. `module` is the one that they are written in.
    pub fn commands_at_destroy(
        &self,
        (module, all): (ModuleId, &[Provisioner]),
        address: &Address,
        own: &Value,
    ) -> Result<Vec<Command>> {
        let each = Each { key: address.key.clone(), value: Value::default() };
        let root = InstanceScope { each: Some(&each), own: Some(own), ..self.scope(ROOT_INSTANCE) };
        let scope = DestroyScope { root, folder: &self.config.modules[module].folder };
        commands(all.iter().filter(|provisioner| provisioner.at_destroy), &scope)
    }
}

fn commands<'p>(provisioners: impl Iterator<Item = &'p Provisioner>, scope: &dyn Scope) -> Result<Vec<Command>> {
    let command = |provisioner: &Provisioner| {
        let arguments = body::decode(&provisioner.body, &LOCAL_EXEC.block, scope).at("local-exec")?;
        if arguments.has_unknown() {
            fail!("local-exec: its arguments are still unknown");
        }
        Ok(Command { arguments, may_fail: provisioner.may_fail })
    };
    provisioners.map(command).collect()
}

/// Whether a provisioner may use `symbol` at destroy, when the instance of its module may be gone.
pub fn is_known_at_destroy(symbol: &Symbol) -> bool {
    !matches!(
        symbol,
        Symbol::Variable(_) | Symbol::Local(_) | Symbol::Resource(..) | Symbol::Module(_) | Symbol::EachValue
    )
}

struct DestroyScope<'a> {
    root: InstanceScope<'a>,
    folder: &'a str,
}

impl Scope for DestroyScope<'_> {
    fn edition(&self) -> Edition {
        Edition::Terraform
    }

    fn lookup(&self, reference: Reference<'_>) -> Result<Value> {
        match reference.symbol {
            Symbol::ModuleFolder => Ok(self.folder.into()),
            _ => self.root.lookup(reference),
        }
    }

    fn read_file(&self, path: &str) -> Result<Option<std::sync::Arc<[u8]>>> {
        self.root.read_file(path)
    }

    fn list_files(&self, folder: &str) -> Result<Vec<String>> {
        self.root.list_files(folder)
    }

    fn run(&self) -> Option<&RunFacts> {
        self.root.run()
    }
}
