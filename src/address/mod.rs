//! Resource addresses, parsed once, and the patterns that select them.
//!
//! Keys may hold any text, dots and brackets included, so nothing outside this module splits an address.

mod glob;
mod key;
mod mentions;
mod pattern;
mod pattern_set;
mod segments;

use std::fmt;
use std::str::FromStr;

pub use glob::NameGlob;
pub use key::{Key, is_invisible, quote, unquote};
pub use mentions::mentions;
pub use pattern::Pattern;
pub use pattern_set::PatternSet;
use segments::{Segment, split};

/// A name in an address. Most are short enough to need no allocation, which counts in a plan of many thousands.
pub type Name = compact_str::CompactString;

/// Why a text is not an address or a pattern. Never repeats the text, whose keys may be secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct AddressError(&'static str);

/// Whether the engine owns an object or only reads it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Mode {
    Data,
    Ephemeral,
    #[default]
    Managed,
}

impl Mode {
    pub fn from_keyword(word: &str) -> Option<Self> {
        match word {
            "data" => Some(Self::Data),
            "ephemeral" => Some(Self::Ephemeral),
            _ => None,
        }
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Data => "data.",
            Self::Ephemeral => "ephemeral.",
            Self::Managed => "",
        }
    }
}

/// One `module.NAME[KEY]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleStep {
    pub name: Name,
    pub key: Option<Key>,
}

impl ModuleStep {
    pub fn new(name: &str, key: Option<Key>) -> Self {
        Self { name: name.into(), key }
    }
}

/// A module instance; empty for the root module.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModulePath(pub Vec<ModuleStep>);

impl ModulePath {
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The call names alone, which is how the configuration identifies a module.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|step| step.name.as_str())
    }

    /// Takes the leading `module.NAME[KEY]` pairs off `segments`.
    fn take_from(segments: &mut &mut [Segment<'_>]) -> Self {
        let mut steps = Vec::with_capacity((segments.len() / 2).saturating_sub(1));
        while matches!(segments, [Segment { name: "module", key: None }, _, ..]) {
            if let [_, call, rest @ ..] = std::mem::take(segments) {
                steps.push(ModuleStep::new(call.name, call.key.take()));
                *segments = rest;
            }
        }
        Self(steps)
    }
}

impl FromStr for ModulePath {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        if text.is_empty() {
            return Ok(Self::default());
        }
        let mut segments = split(text)?;
        let mut rest = segments.as_mut_slice();
        let path = Self::take_from(&mut rest);
        if rest.is_empty() { Ok(path) } else { Err(AddressError("a module is written module.NAME")) }
    }
}

impl fmt::Display for ModulePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            f.write_str(if position == 0 { "module." } else { ".module." })?;
            f.write_str(&step.name)?;
            step.key.as_ref().map_or(Ok(()), |key| key.fmt(f))?;
        }
        Ok(())
    }
}

/// One resource instance, such as `module.app["eu"].aws_instance.web[0]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address {
    pub module: ModulePath,
    pub mode: Mode,
    pub type_name: Name,
    pub name: Name,
    pub key: Option<Key>,
}

impl Address {
    /// The resource that this is an instance of, in the same module instance.
    pub fn resource(&self) -> Self {
        Self { key: None, ..self.clone() }
    }

    /// The block that declares this instance: the address with every key removed.
    pub fn block(&self) -> Self {
        let mut block = self.resource();
        block.module.0.iter_mut().for_each(|step| step.key = None);
        block
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        const SHAPE: AddressError = AddressError("a resource is written TYPE.NAME, after any module.NAME");
        let mut segments = split(text)?;
        let mut rest = segments.as_mut_slice();
        let module = ModulePath::take_from(&mut rest);
        let (mode, type_name, instance) = match rest {
            [Segment { name: kind, key: None }, instance] => (Mode::Managed, *kind, instance),
            [Segment { name: mode, key: None }, Segment { name: kind, key: None }, instance] => {
                (Mode::from_keyword(mode).ok_or(SHAPE)?, *kind, instance)
            }
            _ => return Err(SHAPE),
        };
        let (type_name, name) = (type_name.into(), instance.name.into());
        Ok(Self { module, mode, type_name, name, key: instance.key.take() })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.module.is_root() {
            write!(f, "{}.", self.module)?;
        }
        write!(f, "{}{}.{}", self.mode.prefix(), self.type_name, self.name)?;
        self.key.as_ref().map_or(Ok(()), |key| key.fmt(f))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_print_as_the_engine_wrote_them() {
        for text in [
            "a_b.c",
            "data.a_b.c[10]",
            r#"module.m["a.b"].module.n[0].a_b.c["\"].x[\""]"#,
            r#"a_b.c["line\nbreak \\ $${x} %%{y} \u001b zoë"]"#,
            "a_b.c[*]",
        ] {
            assert_eq!(text.parse::<Address>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_number_and_its_text_are_different_keys() {
        assert_ne!("a.b[0]".parse::<Address>(), r#"a.b["0"]"#.parse::<Address>());
    }

    #[test]
    fn malformed_addresses_are_refused() {
        for text in ["", "a", "module.m", "a.b.c", "a.b[", "a.b[x]", r#"a.b["x]"#, "a..b", "a.b[0]c", "a.b c"] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }
}
