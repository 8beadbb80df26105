//! What could be recovered of a destroyed object, judged from its last values.

use serde::Deserialize;

use super::{Conditions, provider_named, providers_of};
use crate::address::NameGlob;
use crate::value::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recovery {
    /// Every type when empty.
    #[serde(default)]
    types: Vec<NameGlob>,
    #[serde(default)]
    pub when: Conditions,
    /// A sentence; `{}` stands for the value that `when` found.
    pub says: String,
    /// The real object outlives the destroy, so nothing is lost.
    #[serde(default)]
    pub survives: bool,
}

/// The facts that hold for an object.
pub fn recovery_facts(type_name: &str, object: &Value<'_>) -> Vec<&'static Recovery> {
    let facts = providers_of(type_name).flat_map(|provider| &provider.recovery);
    let of_type = facts.filter(|fact| fact.types.is_empty() || NameGlob::any_matches(&fact.types, type_name));
    of_type.filter(|fact| fact.when.all_hold(object)).collect()
}

/// The first attribute of `object` that only things with data tend to have, whatever its value.
pub fn has_recovery_attribute(object: &Value<'_>) -> Option<&'static str> {
    let mut paths = provider_named("common")?.recovery.iter().flat_map(|fact| fact.when.paths());
    paths.find(|path| !object.select(path).is_empty())
}
