//! What could be recovered of a destroyed object, judged from its last values.

use std::collections::HashSet;

use serde::Deserialize;

use super::{Conditions, Table};
use crate::value::Value;

pub(super) const RECOVERY: Table<Recovery> = Table::under("recovery");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recovery {
    #[serde(default)]
    pub when: Conditions,
    /// A sentence; `{}` stands for the value that `when` found.
    pub says: String,
    /// The real object outlives the destroy, so nothing is lost.
    #[serde(default)]
    pub survives: bool,
}

/// The facts that hold for an object. The first fact about an attribute counts, so a provider can overrule a common one.
pub fn recovery_facts(type_name: &str, object: &Value<'_>) -> Vec<&'static Recovery> {
    let mut facts = RECOVERY.about(type_name);
    facts.retain(|fact| fact.when.all_hold(object));
    let mut described = HashSet::new();
    facts.retain(|fact| fact.when.paths().all(|path| described.insert(path)));
    facts
}

/// The first attribute of `object` that only things with data tend to have, whatever its value.
pub fn has_recovery_attribute(object: &Value<'_>) -> Option<&'static str> {
    let of_every_type = RECOVERY.about("");
    let mut paths = of_every_type.into_iter().flat_map(|fact| fact.when.paths());
    paths.find(|path| !object.select(path).is_empty())
}
