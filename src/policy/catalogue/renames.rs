//! The catalogue's facts about objects that stay the same under another name or another type.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Conditions, Table, provider_of};
use crate::address::NameGlob;
use crate::value::Value;

pub(super) const SUCCESSORS: Table<Successor> = Table::under("renames.successors");
pub(super) const COEXISTING: Table<Coexisting> = Table::under("renames.coexisting");

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Renames {
    /// Types whose name the provider changes with an update.
    in_place: Vec<NameGlob>,
}

/// A type that manages the same objects as the older `types`, with other attributes.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Successor {
    pub when: Conditions,
    pub becomes: String,
    /// The old attributes that together say which object it is, each with its new name.
    pub same: BTreeMap<String, String>,
    /// The old attribute by which the new type is imported.
    pub import_id: String,
}

/// Types of which two equal objects can exist at once, since the service gives each an id of its own.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Coexisting {
    #[serde(default)]
    when: Conditions,
}

pub fn can_coexist(type_name: &str, object: &Value<'_>) -> bool {
    COEXISTING.about(type_name).iter().any(|entry| entry.when.all_hold(object))
}

pub fn is_renamed_in_place(type_name: &str) -> bool {
    provider_of(type_name).is_some_and(|provider| NameGlob::any_matches(&provider.renames.in_place, type_name))
}

pub fn successors_of(type_name: &str) -> impl Iterator<Item = &'static Successor> {
    SUCCESSORS.about(type_name).into_iter()
}
