//! Checks the lists of type names in one provider's folder.

use std::collections::BTreeSet;

use toml::Table;

use crate::policy::catalogue::schema::{Schema, matches};
use crate::policy::catalogue::texts;

pub const CLASSES: [&str; 4] = ["stateful", "containers", "disruptive", "harmless"];

/// The keys for types and attributes that plans may hold although the provider's list lacks them.
pub const UNLISTED: [&str; 2] = ["retired", "newer"];

/// Also adds to `schema` what the folder declares to be retired or newer.
pub fn check(provider: &str, folder: &Table, schema: &mut Schema) -> Vec<String> {
    let mut problems = Vec::new();
    if schema.lists(provider) {
        problems.extend(add_unlisted(folder, schema));
    }

    let classified: BTreeSet<_> = CLASSES.iter().flat_map(|class| texts(folder.get(*class))).collect();
    let own_types = format!("{provider}_*");
    for name in classified.iter().copied().chain(texts(folder.get("same_object"))) {
        if !matches(&own_types, name) {
            problems.push(format!("{name} belongs to another provider"));
        } else if schema.lists(provider) && schema.matching(name).is_empty() {
            problems.push(format!("{name} is no type of the provider, and is neither retired nor newer"));
        }
    }

    let patterns: Vec<_> = classified.iter().filter(|name| name.contains('*')).collect();
    for name in schema.matching(&own_types).iter().map(|listed| listed.name.as_str()) {
        if !classified.contains(name) && !patterns.iter().any(|pattern| matches(pattern, name)) {
            problems.push(format!("{name} has no class"));
        }
    }
    problems
}

/// Each name is a type, or a type and a path with a dot between them.
fn add_unlisted(folder: &Table, schema: &mut Schema) -> Vec<String> {
    let mut problems = Vec::new();
    for key in UNLISTED {
        for name in texts(folder.get(key)) {
            let (type_name, path) = name.split_once('.').unwrap_or((name, ""));
            let listed = schema.matching(type_name).pop();
            let is_listed = listed.is_some_and(|listed| path.is_empty() || !listed.matching(path).is_empty());
            if is_listed {
                problems.push(format!("{name} is called {key}, but the provider has it"));
            }
            let listed = schema.add_type(type_name);
            if !is_listed && listed.lists_attributes() {
                listed.add_attribute(path, "o");
            }
        }
    }
    problems
}
