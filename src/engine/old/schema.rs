//! What a resource type takes and gives, and which changes need a new object.

use crate::address::Mode;
use crate::lang::error::{Result, fail, suggestion};
use crate::lang::value::{Mark, Value};

#[derive(Debug)]
pub struct Schema {
    /// The provider's full name, as the JSON plan gives it.
    pub provider: &'static str,
    pub mode: Mode,
    pub name: &'static str,
    pub version: u64,
    pub attributes: &'static [Attribute],
    /// The attribute that holds the path under the root which an object takes for itself.
    pub occupies: Option<&'static str>,
    /// Whether other objects may be inside that path.
    pub is_container: bool,
    /// The object exists nowhere but in the state, so a crash cannot orphan it and nothing can make it drift.
    pub state_only: bool,
}

#[derive(Debug)]
pub struct Attribute {
    pub name: &'static str,
    pub role: Role,
    /// A string, where other attributes take any value.
    pub is_text: bool,
    pub forces_replacement: bool,
    /// The argument that this is a copy or a digest of, and so is as secret as.
    pub derived_from: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Required,
    Optional,
    /// When it is not set, the provider chooses, and later leaves it as it finds it.
    OptionalComputed,
    Computed,
}

impl Attribute {
    pub const fn text(name: &'static str, role: Role) -> Self {
        Self { name, role, is_text: true, forces_replacement: false, derived_from: None }
    }

    pub const fn any(name: &'static str, role: Role) -> Self {
        Self { is_text: false, ..Self::text(name, role) }
    }

    pub const fn forcing_replacement(self) -> Self {
        Self { forces_replacement: true, ..self }
    }

    pub const fn derived_from(self, argument: &'static str) -> Self {
        Self { derived_from: Some(argument), ..self }
    }
}

impl Schema {
    /// The provider's short name.
    pub fn provider_key(&self) -> &'static str {
        self.provider.rsplit('/').next().unwrap_or(self.provider)
    }

    pub fn attribute(&self, name: &str) -> Result<&Attribute> {
        match self.attributes.iter().find(|attribute| attribute.name == name) {
            Some(attribute) => Ok(attribute),
            None => {
                let names: Vec<&str> = self.attributes.iter().map(|attribute| attribute.name).collect();
                let hint =
                    suggestion(name, names.iter().copied().chain(["count", "for_each", "depends_on", "lifecycle"]));
                fail!("{} has no attribute `{name}`, only {}{hint}", self.name, names.join(", "))
            }
        }
    }

    /// An object with every attribute of this type.
    pub fn object(&self, mut value: impl FnMut(&Attribute) -> Value) -> Value {
        Value::object(self.attributes.iter().map(|attribute| (attribute.name.to_owned(), value(attribute))).collect())
    }

    /// Merges the arguments with what the provider computed before.
    pub fn propose(&self, prior: Option<&Value>, config: &Value) -> Value {
        let Some(prior) = prior else { return config.clone() };
        self.object(|attribute| {
            let set = config.get(attribute.name);
            let computed = matches!(attribute.role, Role::Computed | Role::OptionalComputed) && set.is_null();
            if computed { prior.get(attribute.name) } else { set }.clone()
        })
    }

    /// The attributes that force replacement and differ, or may turn out to.
    pub fn requires_replace(&self, prior: Option<&Value>, proposed: &Value) -> Vec<&'static str> {
        let differs = |name: &&str| prior.is_some_and(|prior| !prior.get(name).same(proposed.get(name)));
        self.attributes.iter().filter(|it| it.forces_replacement).map(|it| it.name).filter(differs).collect()
    }

    /// A provider's `result` with the marks of what it was given.
    pub fn marked(&self, result: &Value, given: &Value) -> Value {
        if result.deep_mark().max(given.deep_mark()) == Mark::Plain {
            return result.clone();
        }
        self.object(|attribute| match attribute.derived_from {
            Some(source) => result.get(attribute.name).marked_like(given.get(source), Mark::Derived),
            None => result.get(attribute.name).marked_like(given.get(attribute.name), Mark::Sensitive),
        })
    }

    /// Stored attributes with any that are missing set to null.
    pub fn complete(&self, version: u64, attrs: &Value) -> Result<Value> {
        if version > self.version {
            fail!("it was written by a newer provider; upgrade plangate");
        }
        let entries = attrs.to_entries()?;
        if entries.len() == self.attributes.len() && self.attributes.iter().all(|it| entries.contains_key(it.name)) {
            return Ok(attrs.clone());
        }
        Ok(self.object(|attribute| attrs.get(attribute.name).clone()))
    }
}
