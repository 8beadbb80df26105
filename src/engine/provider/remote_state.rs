//! The data source `terraform_remote_state`: the outputs of another root module's state.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::{Attribute, BuiltIn, Role, Schema};
use crate::address::Mode;
use crate::engine::backend::{self, DEFAULT_WORKSPACE};
use crate::engine::state::read_outputs;
use crate::lang::error::{Result, fail};
use crate::lang::{Mark, Type, Value};

pub static SCHEMA: LazyLock<Arc<Schema>> = LazyLock::new(|| {
    let attributes = [
        ("backend", Attribute::new(Type::String, Role::Required)),
        ("config", Attribute::new(Type::Any, Role::Optional)),
        ("defaults", Attribute::new(Type::Any, Role::Optional)),
        ("outputs", Attribute::new(Type::Any, Role::Computed)),
        ("workspace", Attribute::new(Type::String, Role::Optional)),
    ];
    Schema::flat(Mode::Data, "terraform_remote_state", attributes, BuiltIn::default()).into()
});

pub fn validate(arguments: &Value) -> Result<()> {
    for name in ["config", "defaults"] {
        let value = arguments.get(name);
        if !value.is_null() && !value.is_unknown() && value.entries().is_none() {
            fail!("`{name}` must be an object, not {}", value.kind());
        }
    }
    arguments.get("backend").as_str().map_or(Ok(()), backend::check_native)
}

/// Paths in the arguments are relative to `dir`.
pub fn read(dir: &Path, arguments: &Value) -> Result<Value> {
    let workspace = arguments.get("workspace").as_str().unwrap_or(DEFAULT_WORKSPACE);
    let mut backend = backend::open(&arguments.get("backend").to_text()?, arguments.get("config"), dir, workspace)?;
    let Some(stored) = read_outputs(backend.as_mut())? else {
        fail!("there is no state in {}; apply that root module first, or check `config`", backend.place());
    };
    let mut outputs = arguments.get("defaults").entries().cloned().unwrap_or_default();
    outputs.extend(stored.into_iter().map(|(name, output)| (name, output.value)));
    let outputs = Value::object(outputs);
    // The engines drop these marks. A lower one hides the secrets, and leaves the plan and the state as theirs.
    Ok(arguments.with([("outputs", outputs.marked_like(&outputs, Mark::Derived))]))
}
