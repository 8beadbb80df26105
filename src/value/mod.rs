//! Attribute values with their unknown and sensitive marks, and the redaction that stands between them and any output.
//!
//! A [`Value`] has no `Display` and its `Debug` prints nothing of its content: to show one, ask a [`Redactor`].

mod compare;
mod diff;
mod digest;
mod open;
mod parse;
mod path;
mod raw;
mod redact;
mod secrets;
mod text;
mod yaml;

use std::borrow::Cow;
use std::fmt;

pub use compare::{Order, hash_of};
pub use diff::{Difference, diff};
pub use parse::{Borrowed, DEEPEST, Entries, ValueError, json_error, sort_entries};
pub use path::{AttrPath, PathError, Segment, Step, is_bare_name, segments};
pub use raw::{RawJson, plain_string_end};
pub use redact::{Redactor, Shown};
pub use secrets::{Edition, Secrets};
pub use text::{Text, code, counted, inert, listed, one_line, toml_string};

static NULL: Value<'static> = Value { kind: Kind::Null, sensitive: false };
static UNKNOWN: Value<'static> = Value { kind: Kind::Unknown, sensitive: false };

/// A JSON value that borrows from the plan's text.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Value<'a> {
    kind: Kind<'a>,
    /// Set on everything beneath a marked value too, so that a part taken out of it stays marked.
    sensitive: bool,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub enum Kind<'a> {
    #[default]
    Null,
    /// Known only after apply.
    Unknown,
    Bool(bool),
    /// The digits as written: a float would hide a change to a long integer.
    Number(Cow<'a, str>),
    String(Cow<'a, str>),
    /// A list, a set or a repeated block; the plan does not say which.
    List(Vec<Value<'a>>),
    /// Sorted by key.
    Map(Vec<(Cow<'a, str>, Value<'a>)>),
}

impl<'a> From<Kind<'a>> for Value<'a> {
    fn from(kind: Kind<'a>) -> Self {
        Self { kind, sensitive: false }
    }
}

impl<'a> Value<'a> {
    /// A map of these entries. Of a repeated key the last one counts.
    pub fn object(entries: impl IntoIterator<Item = (impl Into<Cow<'a, str>>, Self)>) -> Self {
        let mut entries = entries.into_iter().map(|(key, value)| (key.into(), value)).collect();
        parse::sort_entries(&mut entries);
        Kind::Map(entries).into()
    }

    pub fn kind(&self) -> &Kind<'a> {
        &self.kind
    }

    /// The entry under `key`: null when there is none, unknown when this whole value is.
    pub fn get(&self, key: &str) -> &Self {
        self.entry(key).unwrap_or_else(|| self.absent_entry())
    }

    fn absent_entry(&self) -> &Self {
        if self.is_unknown() { &UNKNOWN } else { &NULL }
    }

    /// The entry under `key`, if the map has one, even a null one.
    pub fn entry(&self, key: &str) -> Option<&Self> {
        let Kind::Map(entries) = &self.kind else { return None };
        let position = entries.binary_search_by(|(name, _)| parse::compare_keys(name, key)).ok()?;
        entries.get(position).map(|(_, value)| value)
    }

    /// The value at an exact path, with the same rules as [`Self::get`].
    pub fn at(&self, path: &AttrPath) -> &Self {
        path.0.iter().fold(self, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(_) if value.is_unknown() => value,
            Step::Index(index) => value.items().get(*index).unwrap_or(&NULL),
        })
    }

    /// Every value at a dotted path, looking through the lists on the way. An unknown on the way is itself returned.
    pub fn select(&self, dotted: &str) -> Vec<&Self> {
        AttrPath::names(dotted).fold(vec![self], |reached, name| {
            let holders = reached.into_iter().flat_map(Self::one_or_many);
            holders.filter_map(|holder| if holder.is_unknown() { Some(holder) } else { holder.entry(name) }).collect()
        })
    }

    /// The members of a list; nothing for any other value.
    pub fn items(&self) -> &[Self] {
        if let Kind::List(items) = &self.kind { items } else { &[] }
    }

    /// The members of a list, nothing for null, and otherwise the value itself.
    pub fn one_or_many(&self) -> &[Self] {
        match &self.kind {
            Kind::List(items) => items,
            Kind::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The entries of a map in key order; nothing for any other value.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let entries = if let Kind::Map(entries) = &self.kind { entries.as_slice() } else { &[] };
        entries.iter().map(|(key, value)| (key.as_ref(), value))
    }

    /// The members of a list or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.entries().map(|(_, value)| value))
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Kind::String(text) = &self.kind { Some(text) } else { None }
    }

    /// A string, or a number's digits.
    pub fn as_text(&self) -> Option<&str> {
        if let Kind::String(text) | Kind::Number(text) = &self.kind { Some(text) } else { None }
    }

    /// Providers write some flags as strings, so `"true"` and `"false"` count.
    pub fn as_bool(&self) -> Option<bool> {
        if let Kind::Bool(flag) = self.kind { Some(flag) } else { self.as_str()?.parse().ok() }
    }

    /// Providers write some numbers as strings, so `"22"` counts.
    pub fn as_i64(&self) -> Option<i64> {
        self.as_text()?.parse().ok()
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown)
    }

    pub fn is_sensitive(&self) -> bool {
        self.sensitive
    }

    /// Null, `""`, `[]` or `{}`, which providers use interchangeably.
    pub fn is_empty(&self) -> bool {
        match &self.kind {
            Kind::Null => true,
            Kind::String(text) => text.is_empty(),
            Kind::List(items) => items.is_empty(),
            Kind::Map(entries) => entries.is_empty(),
            Kind::Unknown | Kind::Bool(_) | Kind::Number(_) => false,
        }
    }

    /// Empty, `false` or `0`: what many providers store for an argument that was never given.
    pub fn is_zero(&self) -> bool {
        self.is_empty() || matches!(&self.kind, Kind::Bool(false)) || matches!(&self.kind, Kind::Number(n) if n == "0")
    }

    pub fn has_unknown(&self) -> bool {
        self.is_unknown() || self.children().any(Self::has_unknown)
    }

    pub fn has_sensitive(&self) -> bool {
        self.sensitive || self.children().any(Self::has_sensitive)
    }

    pub fn into_owned(self) -> Value<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        let kind = match self.kind {
            Kind::Null => Kind::Null,
            Kind::Unknown => Kind::Unknown,
            Kind::Bool(flag) => Kind::Bool(flag),
            Kind::Number(digits) => Kind::Number(own(digits)),
            Kind::String(text) => Kind::String(own(text)),
            Kind::List(items) => Kind::List(items.into_iter().map(Self::into_owned).collect()),
            Kind::Map(entries) => Kind::Map(entries.into_iter().map(|(k, v)| (own(k), v.into_owned())).collect()),
        };
        Value { kind, sensitive: self.sensitive }
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Value(..)")
    }
}
