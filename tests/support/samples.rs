//! Recorded plans, and small helpers for making plans to order.

use serde_json::{Value, json};

use super::{create, delete, plan, repository};

/// No findings.
pub const NONE: [&str; 0] = [];

/// A real plan from `tests/plans`.
pub fn real_plan(name: &str) -> Value {
    serde_json::from_str(&text_of(&format!("tests/plans/{name}.json"))).unwrap()
}

pub fn text_of(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

/// An object with some attributes set anew.
pub fn with(mut object: Value, attributes: Value) -> Value {
    for (name, value) in attributes.as_object().into_iter().flatten() {
        object[name] = value.clone();
    }
    object
}

/// A plan that deletes a database, and one that does no harm.
pub fn dangerous_and_harmless() -> [String; 2] {
    let name = json!({"identifier": "zoë"});
    let entries = [delete("aws_db_instance.main", name.clone()), create("aws_db_instance.main", name)];
    entries.map(|entry| plan(&[entry]).to_string())
}
