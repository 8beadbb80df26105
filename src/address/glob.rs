//! A glob over one name: a resource type, an attribute or a step of an address.

use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::OnceLock;

use globset::{Glob, GlobMatcher};

use super::AddressError;

const LONGEST_GLOB: usize = 1024;

/// The common shapes skip the regex that `globset` builds, which would dominate start-up.
#[derive(Debug, Clone)]
pub enum NameGlob {
    Exact(String),
    Prefix(String),
    Other(Box<LazyGlob>),
}

/// A glob that is compiled when it is first matched.
#[derive(Debug, Clone)]
pub struct LazyGlob {
    parsed: Glob,
    matcher: OnceLock<GlobMatcher>,
}

impl NameGlob {
    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Exact(exact) => name == exact,
            Self::Prefix(prefix) => name.starts_with(prefix),
            Self::Other(other) => other.matcher.get_or_init(|| other.parsed.compile_matcher()).is_match(name),
        }
    }

    pub fn any_matches(globs: &[Self], name: &str) -> bool {
        globs.iter().any(|glob| glob.matches(name))
    }

    pub fn exact(&self) -> Option<&str> {
        if let Self::Exact(exact) = self { Some(exact) } else { None }
    }

    /// The text that every matching name starts with.
    pub(super) fn literal_start(&self) -> &str {
        match self {
            Self::Exact(text) | Self::Prefix(text) => text,
            Self::Other(other) => other.parsed.glob().split(['*', '?', '[', '{', '\\']).next().unwrap_or_default(),
        }
    }

    pub fn matches_all(&self) -> bool {
        matches!(self, Self::Prefix(prefix) if prefix.is_empty())
    }

    /// The text, and whether a `*` follows it.
    fn as_written(&self) -> (&str, bool) {
        match self {
            Self::Exact(text) => (text, false),
            Self::Prefix(text) => (text, true),
            Self::Other(other) => (other.parsed.glob(), false),
        }
    }
}

impl PartialEq for NameGlob {
    fn eq(&self, other: &Self) -> bool {
        self.as_written() == other.as_written()
    }
}

impl Eq for NameGlob {}

impl Hash for NameGlob {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_written().hash(state);
    }
}

impl FromStr for NameGlob {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let is_plain = |text: &str| !text.contains(['*', '?', '[', ']', '{', '}', '\\']);
        if is_plain(text) {
            return Ok(Self::Exact(text.to_owned()));
        }
        if let Some(prefix) = text.strip_suffix('*').filter(|prefix| is_plain(prefix)) {
            return Ok(Self::Prefix(prefix.to_owned()));
        }
        // `compile_matcher` panics on a regex that is too large or too deeply nested.
        if text.len() > LONGEST_GLOB || text.matches('{').count() > 16 {
            return Err(AddressError("a glob holds at most 1024 bytes and 16 `{`"));
        }
        let glob = Glob::new(text).map_err(|_| AddressError("a `[` or `{` in the glob is not closed properly"))?;
        Ok(Self::Other(Box::new(LazyGlob { parsed: glob, matcher: OnceLock::new() })))
    }
}

impl<'de> serde::Deserialize<'de> for NameGlob {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
