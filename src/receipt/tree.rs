//! The shape of a planned value with a digest in place of each leaf, which is all that a receipt keeps of it.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::de::{Deserializer, Error as _};
use serde::{Deserialize, Serialize};
use serde_untagged::UntaggedEnumVisitor;
use sha2::{Digest as _, Sha256};

/// The first 160 bits of a SHA-256 or an HMAC-SHA256.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Digest([u8; 20]);

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Node {
    Leaf(Leaf),
    List(Vec<Node>),
    Map(BTreeMap<String, Node>),
}

/// Stored as words, such as `kept secret 1f0c…`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Leaf {
    pub content: Content,
    /// The object has this value already, so the apply leaves it alone.
    pub kept: bool,
    /// The policy of the review lets it differ.
    pub volatile: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Unknown,
    Public(Digest),
    /// It has a digest only under a key.
    Secret(Option<Digest>),
}

impl Digest {
    pub fn shorten(full: [u8; 32]) -> Self {
        Self(std::array::from_fn(|position| full[position]))
    }

    pub fn finish(hash: Sha256) -> Self {
        Self::shorten(hash.finalize().into())
    }
}

/// Feeds `part` to a hash so that it cannot run into the next one.
pub fn delimited(hash: &mut Sha256, part: impl AsRef<[u8]>) {
    hash.update((part.as_ref().len() as u64).to_le_bytes());
    hash.update(part);
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Node {
    pub fn any_leaf(&self, test: &impl Fn(&Leaf) -> bool) -> bool {
        match self {
            Self::Leaf(leaf) => test(leaf),
            Self::List(items) => items.iter().any(|item| item.any_leaf(test)),
            Self::Map(entries) => entries.values().any(|entry| entry.any_leaf(test)),
        }
    }

    pub fn count_leaves(&self, test: &impl Fn(&Leaf) -> bool) -> usize {
        match self {
            Self::Leaf(leaf) => usize::from(test(leaf)),
            Self::List(items) => items.iter().map(|item| item.count_leaves(test)).sum(),
            Self::Map(entries) => entries.values().map(|entry| entry.count_leaves(test)).sum(),
        }
    }

    pub fn is_kept(&self) -> bool {
        !self.any_leaf(&|leaf| !leaf.kept)
    }

    /// One digest over what `view` makes of each leaf, whatever the order of lists. `None` if it drops them all.
    pub fn summary(&self, view: &impl Fn(&Leaf) -> Option<Content>) -> Option<Digest> {
        let mut hash = Sha256::new();
        let mut members: Vec<(&str, Digest)> = match self {
            Self::Leaf(leaf) => return Some(Digest::finish(hash.chain_update(view(leaf)?.to_string()))),
            Self::List(items) => items.iter().filter_map(|item| Some(("", item.summary(view)?))).collect(),
            Self::Map(entries) => {
                entries.iter().filter_map(|(key, node)| Some((&**key, node.summary(view)?))).collect()
            }
        };
        members.sort_unstable();
        hash.update(if matches!(self, Self::List(_)) { "[" } else { "{" });
        for (key, member) in &members {
            delimited(&mut hash, key);
            hash.update(member);
        }
        (!members.is_empty()).then(|| Digest::finish(hash))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("not a digest")]
pub struct Malformed;

impl FromStr for Digest {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        hex::FromHex::from_hex(text).map(Self).map_err(|_| Malformed)
    }
}

impl TryFrom<String> for Digest {
    type Error = Malformed;

    fn try_from(text: String) -> Result<Self, Malformed> {
        text.parse()
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        hex::encode(digest.0)
    }
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Unknown => f.write_str("unknown"),
            Self::Public(digest) => f.write_str(&String::from(digest)),
            Self::Secret(None) => f.write_str("secret"),
            Self::Secret(Some(digest)) => write!(f, "secret {}", String::from(digest)),
        }
    }
}

impl From<Leaf> for String {
    fn from(leaf: Leaf) -> Self {
        let kept = if leaf.kept { "kept " } else { "" };
        let volatile = if leaf.volatile { "volatile " } else { "" };
        format!("{kept}{volatile}{}", leaf.content)
    }
}

impl TryFrom<String> for Leaf {
    type Error = Malformed;

    fn try_from(text: String) -> Result<Self, Malformed> {
        text.parse()
    }
}

impl FromStr for Leaf {
    type Err = Malformed;

    fn from_str(mut text: &str) -> Result<Self, Malformed> {
        let kept = take_prefix(&mut text, "kept ");
        let volatile = take_prefix(&mut text, "volatile ");
        let secret = take_prefix(&mut text, "secret ");
        let content = match text {
            _ if secret => Content::Secret(Some(text.parse()?)),
            "unknown" => Content::Unknown,
            "secret" => Content::Secret(None),
            _ => Content::Public(text.parse()?),
        };
        Ok(Self { content, kept, volatile })
    }
}

fn take_prefix(text: &mut &str, prefix: &str) -> bool {
    let Some(rest) = text.strip_prefix(prefix) else { return false };
    *text = rest;
    true
}

// Not derived: serde's untagged enums read each level again for every level above it.
impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        UntaggedEnumVisitor::new()
            .expecting("a digest, or a list or map of them")
            .string(|text| text.parse().map(Self::Leaf).map_err(serde_untagged::de::Error::custom))
            .seq(|items| items.deserialize().map(Self::List))
            .map(|entries| entries.deserialize().map(Self::Map))
            .deserialize(deserializer)
    }
}
