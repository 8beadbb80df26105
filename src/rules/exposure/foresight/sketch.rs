//! A value as far as it can be told before the apply.
//!
//! Inside a text, a pending part is a mark. [`ANY_TEXT`] and [`ANY_WORD`] may be anything, so a text with one of them
//! is judged as unknown unless its known parts settle it. A name between [`NAME_START`] and [`NAME_END`] stands in for
//! one that the catalogue says can only be that of one thing.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::rules::exposure::known::{NAME_END, NAME_START};
use crate::rules::exposure::matching;
use crate::value::{Kind, Value};

pub const ANY_TEXT: char = '\u{e000}';
/// Holds no bare quote, so it cannot end the string of JSON that it is in.
pub const ANY_WORD: char = '\u{e001}';
pub const ANYTHING: [char; 2] = [ANY_TEXT, ANY_WORD];
/// No cloud accepts a longer document.
pub const LONGEST_TEXT: usize = 1 << 20;

#[derive(Clone, PartialEq)]
pub enum Sketch {
    Unknown,
    /// Null, a flag or a number.
    Plain(Value<'static>),
    Text(String),
    /// The text that `jsonencode` makes of this.
    Encoded(Box<Self>),
    /// In no particular order.
    List(Vec<Self>),
    Map(BTreeMap<String, Self>),
    /// A member of a list that may be there any number of times, or not at all.
    Maybe(Box<Self>),
}

impl Sketch {
    pub fn of(value: &Value<'_>) -> Self {
        match value.kind() {
            Kind::Unknown => Self::Unknown,
            Kind::String(text) => Self::Text(text.replace(ANY_WORD, &ANY_TEXT.to_string())),
            Kind::List(items) => Self::List(items.iter().map(Self::of).collect()),
            Kind::Map(_) => {
                Self::map(value.entries().map(|(key, entry)| (Self::Text(key.to_owned()), Self::of(entry))))
            }
            _ => Self::Plain(value.clone().into_owned()),
        }
    }

    /// A key that may be anything may also replace any other, so it leaves the whole map unknown.
    pub fn map(entries: impl Iterator<Item = (Self, Self)>) -> Self {
        let mut map = BTreeMap::new();
        for (key, value) in entries {
            let Some(key) = key.text().filter(|key| !key.contains(ANYTHING)) else { return Self::Unknown };
            map.insert(key, value);
        }
        Self::Map(map)
    }

    pub fn name(label: &str) -> String {
        format!("{NAME_START}{label}{NAME_END}")
    }

    pub fn maybe(self) -> Self {
        if matches!(self, Self::Maybe(_)) { self } else { Self::Maybe(self.into()) }
    }

    pub fn without_maybe(&self) -> &Self {
        if let Self::Maybe(member) = self { member } else { self }
    }

    /// The members of a list. Anything else stands for a list of any length, as the name of several addresses does.
    pub fn into_members(self) -> Vec<Self> {
        match self {
            Self::List(members) => members,
            Self::Text(_) => vec![self.maybe()],
            _ => vec![Self::Unknown.maybe()],
        }
    }

    fn children(&self) -> Vec<&Self> {
        match self {
            Self::Encoded(inner) | Self::Maybe(inner) => vec![inner],
            Self::List(members) => members.iter().collect(),
            Self::Map(entries) => entries.values().collect(),
            Self::Unknown | Self::Plain(_) | Self::Text(_) => Vec::new(),
        }
    }

    /// Roughly the work of copying it.
    pub fn size(&self) -> usize {
        let own = if let Self::Text(text) = self { text.len() / 16 } else { 0 };
        1 + own + self.children().into_iter().map(Self::size).sum::<usize>()
    }

    /// What holds whichever of the two it turns out to be.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (one, other) if one == other => one,
            (Self::Encoded(one), Self::Encoded(other)) => Self::Encoded(one.or(*other).into()),
            (Self::List(one), Self::List(other)) => {
                let shared = one.iter().zip(&other).take_while(|(own, theirs)| own == theirs).count();
                let (both, rest) = one.split_at(shared);
                let either = rest.iter().chain(&other[shared..]).cloned().map(Self::maybe);
                Self::List(both.iter().cloned().chain(either).collect())
            }
            (Self::Map(one), Self::Map(other)) if one.keys().eq(other.keys()) => {
                let pairs = one.into_iter().zip(other.into_values());
                Self::Map(pairs.map(|((key, own), theirs)| (key, own.or(theirs))).collect())
            }
            _ => Self::Unknown,
        }
    }

    /// As a template writes it. `None` for a collection or null.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Unknown => Some(ANY_TEXT.into()),
            Self::Plain(value) => matching::text(value).map(str::to_owned),
            Self::Text(text) => Some(text.clone()),
            Self::Encoded(inner) => {
                let json = inner.json().map(|json| json.to_string()).filter(|json| json.len() <= LONGEST_TEXT);
                Some(json.unwrap_or_else(|| ANY_TEXT.into()))
            }
            Self::List(_) | Self::Map(_) | Self::Maybe(_) => None,
        }
    }

    fn json(&self) -> Option<Json> {
        Some(match self {
            Self::Plain(value) if value.is_null() => Json::Null,
            Self::Plain(_) => self.text()?.parse().ok()?,
            Self::List(members) => members.iter().map(Self::json).collect::<Option<_>>()?,
            Self::Map(entries) => {
                entries.iter().map(|(key, entry)| Some((key, entry.json()?))).collect::<Option<_>>()?
            }
            _ => self.text()?.replace(ANY_TEXT, &ANY_WORD.to_string()).into(),
        })
    }

    /// The document in a text of JSON. What an [`ANY_TEXT`] in it may add is left out.
    pub fn document(&self) -> Option<Self> {
        match self {
            Self::Encoded(document) => Some(Self::clone(document)),
            Self::Text(text) => Value::from(Kind::String(text.into())).embedded_json().map(|json| Self::of(&json)),
            _ => None,
        }
    }

    /// Whether a pending part of this text may end the string that it is in, and so add to a document.
    pub fn may_be_extended(&self) -> bool {
        matches!(self, Self::Text(text) if text.contains(ANY_TEXT))
    }
}
