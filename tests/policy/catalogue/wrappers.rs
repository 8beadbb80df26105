//! Checks `policies/wrappers.toml`, which gives wrapped objects the types and attributes of ordinary ones.

use toml::{Table, Value};

use crate::policy::catalogue::schema::{DEPTH, Schema, Type};
use crate::policy::catalogue::texts;

/// Members of nested objects, into which the lists do not reach.
const BEYOND_THE_LISTS: [&str; 1] = ["ip_range"];

pub fn check(wrappers: &Table, schema: &Schema) -> Vec<String> {
    let mut problems = Vec::new();
    for (name, translation) in wrappers.values().filter_map(|api| api.get("types")?.as_table()).flatten() {
        if name.starts_with("awscc_") && schema.lists("awscc") && schema.matching(name).is_empty() {
            problems.push(format!("{name} is no type of the provider"));
        }
        let ordinary = translation["is"].as_str().unwrap();
        match schema.matching(ordinary).pop() {
            Some(listed) => {
                let missing = missing_attributes(translation, listed);
                problems.extend(missing.iter().map(|path| format!("{name}: {path} is no attribute of {ordinary}")));
            }
            None if schema.lists_provider_of(ordinary) => problems.push(format!("{name}: {ordinary} matches no type")),
            None => {}
        }
    }
    problems
}

fn missing_attributes<'a>(translation: &'a Value, ordinary: &Type) -> Vec<&'a str> {
    let copies = translation.get("copies").and_then(Value::as_table).into_iter().flat_map(Table::keys);
    let mut missing: Vec<_> = copies.map(String::as_str).filter(|path| !ordinary.has(path)).collect();

    let is_at_any_depth = |name: &str| (0..DEPTH).any(|depth| ordinary.has(&format!("{}{name}", "*.".repeat(depth))));
    let names = texts(translation.get("names")).into_iter().filter(|name| !BEYOND_THE_LISTS.contains(name));
    missing.extend(names.filter(|name| !is_at_any_depth(name)));
    missing
}
