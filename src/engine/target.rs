//! The addresses that users write to name a resource or a module: in `-target`, `moved`, `removed` and `state`.

use std::fmt;
use std::str::FromStr;

use crate::address::{Address, Key, ModulePath, PatternSet};
use crate::lang::error::{At, Error, Result, fail};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Target {
    Module(ModulePath),
    Resource(Address),
}

impl Target {
    pub fn module(&self) -> &ModulePath {
        match self {
            Self::Module(path) => path,
            Self::Resource(address) => &address.module,
        }
    }

    /// The key of the last step.
    pub fn key(&self) -> Option<&Key> {
        match self {
            Self::Module(path) => path.0.last()?.key.as_ref(),
            Self::Resource(address) => address.key.as_ref(),
        }
    }

    pub fn without_keys(&self) -> Self {
        match self {
            Self::Resource(address) => Self::Resource(address.block()),
            Self::Module(path) => {
                let mut path = path.clone();
                path.0.iter_mut().for_each(|step| step.key = None);
                Self::Module(path)
            }
        }
    }

    /// The same target as seen from the root, when it was written inside `module`.
    pub fn within(&self, module: &ModulePath) -> Self {
        let path = ModulePath(module.0.iter().chain(&self.module().0).cloned().collect());
        match self {
            Self::Module(_) => Self::Module(path),
            Self::Resource(address) => Self::Resource(Address { module: path, ..address.clone() }),
        }
    }

    /// Covers every instance that one of `targets` names or contains.
    pub fn set(targets: impl IntoIterator<Item = Self>) -> Result<PatternSet> {
        let patterns = targets.into_iter().map(|target| target.to_string().parse().at(target));
        Ok(PatternSet::new(patterns.collect::<Result<_>>()?))
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let target = match text.trim().parse::<ModulePath>() {
            Ok(path) if !path.is_root() => Self::Module(path),
            _ => Self::Resource(text.trim().parse().at("not an address")?),
        };
        let mut steps: Vec<_> = target.module().0.iter().map(|step| (&step.name, step.key.as_ref())).collect();
        if let Self::Resource(address) = &target {
            steps.extend([(&address.type_name, None), (&address.name, address.key.as_ref())]);
        }
        if steps.iter().any(|(name, key)| !is_name(name) || *key == Some(&Key::Any)) {
            fail!("not an address: {NAME_RULE}, and wildcards are not allowed");
        }
        Ok(target)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Module(path) => path.fmt(f),
            Self::Resource(address) => address.fmt(f),
        }
    }
}

pub const NAME_RULE: &str = "a name starts with a letter or `_` and holds only letters, digits, `_` and `-`";

pub fn is_name(text: &str) -> bool {
    hcl_edit::Ident::try_new(text).is_ok() && !text.contains(crate::address::is_invisible)
}

/// Stores an address as the text that it prints as.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct AsText<T>(pub T);

impl<T: fmt::Display> serde::Serialize for AsText<T> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        out.collect_str(&self.0)
    }
}

impl<'de, T: FromStr<Err: fmt::Display>> serde::Deserialize<'de> for AsText<T> {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        String::deserialize(input)?.parse().map(Self).map_err(serde::de::Error::custom)
    }
}
