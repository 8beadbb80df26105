//! Selects attributes of resource types, for drift noise, `drift.ignore` and volatile attributes.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::address::{AddressError, NameGlob, is_invisible};
use crate::value::{AttrPath, PathError, Segment, is_bare_name, segments};

/// Some attributes of some types.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TypeAttributes {
    /// Globs over resource types. Every type when left out.
    #[serde(default)]
    #[schemars(with = "Vec<super::file::TypeText>", length(min = 1))]
    types: Vec<NameGlob>,
    /// Dotted paths such as `tags.LastScanned` or `tags["a.b"]`. Each name may hold a glob.
    #[schemars(with = "Vec<super::file::AttributeText>", length(min = 1))]
    attributes: Vec<AttributePattern>,
}

impl TypeAttributes {
    pub fn applies_to(&self, type_name: &str) -> bool {
        self.types.is_empty() || NameGlob::any_matches(&self.types, type_name)
    }

    /// Whether `path` is one of the attributes or lies beneath one.
    pub fn covers(&self, type_name: &str, path: &AttrPath) -> bool {
        self.applies_to(type_name) && self.attributes.iter().any(|pattern| pattern.covers(path))
    }
}

/// The names along an attribute's path; list positions play no part.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct AttributePattern(Vec<NameGlob>);

impl AttributePattern {
    pub(super) fn covers(&self, path: &AttrPath) -> bool {
        let mut keys = path.keys();
        self.0.iter().all(|glob| keys.next().is_some_and(|key| glob.matches(key)))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum AttributeError {
    #[error(transparent)]
    Shape(#[from] PathError),
    #[error(transparent)]
    Glob(#[from] AddressError),
}

impl FromStr for AttributePattern {
    type Err = AttributeError;

    fn from_str(text: &str) -> Result<Self, AttributeError> {
        let mut names = Vec::new();
        for segment in segments(text) {
            match segment? {
                Segment::Name(glob) => names.push(glob.parse()?),
                Segment::Quoted(key) => names.push(NameGlob::Exact(key.to_owned())),
                Segment::Index(_) | Segment::AnyIndex => {}
            }
        }
        if names.is_empty() { Err(PathError.into()) } else { Ok(Self(names)) }
    }
}

/// The pattern for exactly these names. It ends before a name that no pattern can spell.
pub fn attribute_pattern<'n>(names: impl Iterator<Item = &'n str>) -> String {
    let mut pattern = String::new();
    for name in names.take_while(|name| !name.contains("\"]") && !name.contains(is_invisible)) {
        if !is_bare_name(name) {
            pattern.extend(["[\"", name, "\"]"]);
        } else if pattern.is_empty() {
            pattern.push_str(name);
        } else {
            pattern.extend([".", name]);
        }
    }
    pattern
}

impl TryFrom<String> for AttributePattern {
    type Error = AttributeError;

    fn try_from(text: String) -> Result<Self, AttributeError> {
        text.parse()
    }
}
