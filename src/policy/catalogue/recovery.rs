//! What could be recovered of a destroyed object, judged from its last values.

use serde::Deserialize;
use serde_json::Value as Json;

use super::{provider_named, providers_of};
use crate::address::NameGlob;
use crate::value::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recovery {
    /// Every type when empty.
    #[serde(default)]
    types: Vec<NameGlob>,
    /// Dotted. Without it the fact always holds.
    pub path: Option<String>,
    /// Without it, any value that is set will do.
    is: Option<Json>,
    /// A sentence; `{}` stands for the value.
    pub says: String,
    /// The real object outlives the destroy, so nothing is lost.
    #[serde(default)]
    pub survives: bool,
}

impl Recovery {
    fn holds_for(&self, value: &Value<'_>) -> bool {
        match &self.is {
            None => !value.is_zero(),
            Some(Json::Bool(flag)) => value.as_bool() == Some(*flag),
            Some(Json::Number(number)) => number.as_i64().is_some_and(|number| value.as_i64() == Some(number)),
            Some(other) => value.as_str().zip(other.as_str()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b)),
        }
    }
}

/// The facts that hold for an object, each with the value that it rests on.
pub fn recovery_facts<'v, 'a>(type_name: &str, object: &'v Value<'a>) -> Vec<(&'static Recovery, &'v Value<'a>)> {
    let facts = providers_of(type_name).flat_map(|provider| &provider.recovery);
    (facts.filter(|fact| fact.types.is_empty() || NameGlob::any_matches(&fact.types, type_name)))
        .filter_map(|fact| match &fact.path {
            Some(path) => Some((fact, object.select(path).into_iter().find(|value| fact.holds_for(value))?)),
            None => Some((fact, object)),
        })
        .collect()
}

/// The first attribute of `object` that only things with data tend to have, whatever its value.
pub fn has_recovery_attribute(object: &Value<'_>) -> Option<&'static str> {
    let mut paths = provider_named("common")?.recovery.iter().filter_map(|fact| fact.path.as_deref());
    paths.find(|path| !object.select(path).is_empty())
}
