//! Selects attributes of resource types, for drift noise, `drift.ignore` and volatile attributes.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::address::{AddressError, NameGlob};
use crate::value::AttrPath;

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
    fn covers(&self, path: &AttrPath) -> bool {
        let mut keys = path.keys();
        self.0.iter().all(|glob| keys.next().is_some_and(|key| glob.matches(key)))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum AttributeError {
    #[error(r#"an attribute is written name.name, with a key that holds a dot as name["a.b"]"#)]
    Shape,
    #[error(transparent)]
    Glob(#[from] AddressError),
}

impl FromStr for AttributePattern {
    type Err = AttributeError;

    fn from_str(mut rest: &str) -> Result<Self, AttributeError> {
        let mut names = Vec::new();
        while !rest.is_empty() || names.is_empty() {
            let after = if let Some(quoted) = rest.strip_prefix("[\"") {
                let (key, after) = quoted.split_once("\"]").ok_or(AttributeError::Shape)?;
                names.push(NameGlob::Exact(key.to_owned()));
                after
            } else if let Some(position) = rest.strip_prefix('[') {
                let is_position = |(inside, _): &(&str, &str)| *inside == "*" || inside.parse::<usize>().is_ok();
                position.split_once(']').filter(is_position).ok_or(AttributeError::Shape)?.1
            } else {
                let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                names.push(Some(name).filter(|name| !name.is_empty()).ok_or(AttributeError::Shape)?.parse()?);
                after
            };
            rest = after.strip_prefix('.').unwrap_or(after);
        }
        Ok(Self(names))
    }
}

impl TryFrom<String> for AttributePattern {
    type Error = AttributeError;

    fn try_from(text: String) -> Result<Self, AttributeError> {
        text.parse()
    }
}
