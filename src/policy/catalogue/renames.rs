//! The catalogue's facts about objects that stay the same under another name or another type.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Conditions, provider_of};
use crate::address::NameGlob;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Renames {
    /// Types whose name the provider changes with an update.
    in_place: Vec<NameGlob>,
    successors: Vec<Successor>,
}

/// A type that manages the same objects as an older one, with other attributes.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Successor {
    /// The older types.
    types: Vec<NameGlob>,
    pub when: Conditions,
    pub becomes: String,
    /// The old attributes that together say which object it is, each with its new name.
    pub same: BTreeMap<String, String>,
    /// The old attribute by which the new type is imported.
    pub import_id: String,
}

pub fn is_renamed_in_place(type_name: &str) -> bool {
    provider_of(type_name).is_some_and(|provider| NameGlob::any_matches(&provider.renames.in_place, type_name))
}

pub fn successors_of(type_name: &str) -> impl Iterator<Item = &'static Successor> {
    let all = provider_of(type_name).into_iter().flat_map(|provider| &provider.renames.successors);
    all.filter(move |successor| NameGlob::any_matches(&successor.types, type_name))
}
