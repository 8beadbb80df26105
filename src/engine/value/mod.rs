//! The values that expressions compute: JSON's kinds plus sets and unknowns, each with a secrecy mark.
//!
//! Cloning is cheap, and so is asking whether anything inside a collection is unknown or marked.

mod json;
mod number;
mod types;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use json::{Annotation, annotated, parse_json};
pub use number::Number;
pub use types::{Attribute, Type, unify};

use super::error::{Result, fail};
use super::limits;
use crate::address::quote;

/// How secret a value is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    #[default]
    Plain,
    /// A provider's copy or digest of a sensitive value. Terraform would print it; we hide it, and change nothing else.
    Derived,
    Sensitive,
}

/// `==` compares marks too; [`Value::same`] does not. `Display` hides whatever is marked.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Value {
    pub data: Data,
    pub mark: Mark,
}

pub type Entries = BTreeMap<String, Value>;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Data {
    #[default]
    Null,
    /// Known after apply.
    Unknown,
    Bool(bool),
    Number(Number),
    String(Arc<str>),
    /// A list or a tuple.
    List(Arc<Nested<Vec<Value>>>),
    /// Sorted, without duplicates, unknowns or marks of the members' own.
    Set(Arc<Nested<Vec<Value>>>),
    /// A map or an object.
    Map(Arc<Nested<Entries>>),
}

/// One step into a collection.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PathStep {
    Index(usize),
    Name(String),
}

/// A collection and what is true of everything in it.
#[derive(Debug, PartialEq)]
pub struct Nested<T> {
    members: T,
    summary: Summary,
}

impl<T> Deref for Nested<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.members
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Summary {
    unknown: bool,
    mark: Mark,
    depth: u8,
    bytes: u64,
}

impl Summary {
    fn of<'a>(members: impl Iterator<Item = (usize, &'a Value)>) -> Self {
        members.fold(Self { depth: 1, ..Self::default() }, |all, (key_bytes, member)| {
            let one = member.summary();
            Self {
                unknown: all.unknown || one.unknown,
                mark: all.mark.max(one.mark),
                depth: all.depth.max(one.depth.saturating_add(1)),
                bytes: all.bytes.saturating_add(one.bytes).saturating_add(key_bytes as u64 + 4),
            }
        })
    }
}

pub static NULL: Value = Value { data: Data::Null, mark: Mark::Plain };

impl Value {
    pub fn unknown() -> Self {
        Data::Unknown.into()
    }

    pub fn list(members: Vec<Self>) -> Self {
        let summary = Summary::of(members.iter().map(|member| (0, member)));
        Data::List(Arc::new(Nested { members, summary })).into()
    }

    /// A set with an unknown member is unknown as a whole, since that member may equal another.
    pub fn set(members: Vec<Self>) -> Self {
        let mark = members.iter().map(Self::deep_mark).max().unwrap_or_default();
        if members.iter().any(Self::has_unknown) {
            return Self::unknown().marked(mark);
        }
        let mut members: Vec<Self> = members.iter().map(Self::unmarked).collect();
        members.sort_by(Self::order);
        members.dedup();
        let summary = Summary::of(members.iter().map(|member| (0, member)));
        Self { data: Data::Set(Arc::new(Nested { members, summary })), mark }
    }

    pub fn map(members: Entries) -> Self {
        let summary = Summary::of(members.iter().map(|(key, member)| (key.len(), member)));
        Data::Map(Arc::new(Nested { members, summary })).into()
    }

    fn summary(&self) -> Summary {
        let inside = match &self.data {
            Data::List(items) | Data::Set(items) => items.summary,
            Data::Map(entries) => entries.summary,
            Data::String(text) => Summary { bytes: text.len() as u64, ..Summary::default() },
            other => Summary { unknown: matches!(other, Data::Unknown), bytes: 4, ..Summary::default() },
        };
        Summary { mark: inside.mark.max(self.mark), ..inside }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown)
    }

    pub fn has_unknown(&self) -> bool {
        self.summary().unknown
    }

    /// The highest mark on this value or anything in it.
    pub fn deep_mark(&self) -> Mark {
        self.summary().mark
    }

    pub fn bytes(&self) -> u64 {
        self.summary().bytes
    }

    /// Refuses a value so deep or large that walking it would exhaust the stack or the memory.
    pub fn within_limits(self) -> Result<Self> {
        if self.summary().depth > limits::NESTING {
            fail!("a value is nested more than the limit of {} levels deep", limits::NESTING);
        }
        check_size(self.bytes())?;
        Ok(self)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Data::String(text) = &self.data { Some(text) } else { None }
    }

    /// The members of a list or a set.
    pub fn items(&self) -> Option<&[Self]> {
        if let Data::List(items) | Data::Set(items) = &self.data { Some(items) } else { None }
    }

    pub fn entries(&self) -> Option<&Entries> {
        if let Data::Map(entries) = &self.data { Some(entries) } else { None }
    }

    /// An attribute, or null where there is none.
    pub fn get(&self, name: &str) -> &Self {
        self.entries().and_then(|entries| entries.get(name)).unwrap_or(&NULL)
    }

    pub fn child(&self, step: &PathStep) -> Option<&Self> {
        match step {
            PathStep::Index(index) => self.items()?.get(*index),
            PathStep::Name(name) => self.entries()?.get(name),
        }
    }

    /// This object with some attributes set.
    pub fn with<'a>(&self, changes: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let mut entries = self.entries().cloned().unwrap_or_default();
        entries.extend(changes.into_iter().map(|(name, value)| (name.to_owned(), value)));
        Self::map(entries).marked(self.mark)
    }

    /// Raises the mark to at least `mark`.
    pub fn marked(mut self, mark: Mark) -> Self {
        self.mark = self.mark.max(mark);
        self
    }

    pub fn unmarked(&self) -> Self {
        self.marked_like(&NULL, Mark::Plain)
    }

    /// Takes the marks of `model` in place of its own, none higher than `ceiling`.
    pub fn marked_like(&self, model: &Self, ceiling: Mark) -> Self {
        if self.deep_mark() == Mark::Plain && model.deep_mark() == Mark::Plain {
            return self.clone();
        }
        let like = |member: &Self, model: Option<&Self>| member.marked_like(model.unwrap_or(&NULL), ceiling);
        let (shaped, alike) = match &self.data {
            Data::List(items) => {
                let members = items.iter().enumerate().map(|(at, item)| like(item, model.child(&PathStep::Index(at))));
                (Self::list(members.collect()), model.items().is_some())
            }
            Data::Map(entries) => {
                let members = entries.iter().map(|(key, entry)| (key.clone(), like(entry, Some(model.get(key)))));
                (Self::map(members.collect()), model.entries().is_some())
            }
            other => (other.clone().into(), false),
        };
        shaped.marked(if alike { model.mark } else { model.deep_mark() }.min(ceiling))
    }

    /// Whether both are wholly known and equal, marks aside.
    pub fn same(&self, other: &Self) -> bool {
        !self.has_unknown() && !other.has_unknown() && self.order(other) == Ordering::Equal
    }

    /// Whether `outcome` is one of the things that this value may turn out to be.
    pub fn allows(&self, outcome: &Self) -> bool {
        match (&self.data, &outcome.data) {
            (Data::Unknown, _) => true,
            (Data::List(ours), Data::List(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(theirs.iter()).all(|(a, b)| a.allows(b))
            }
            (Data::Map(ours), Data::Map(theirs)) => {
                ours.keys().eq(theirs.keys()) && ours.values().zip(theirs.values()).all(|(a, b)| a.allows(b))
            }
            _ => self.same(outcome),
        }
    }

    /// A total order that ignores marks.
    pub fn order(&self, other: &Self) -> Ordering {
        let first = |orders: &mut dyn Iterator<Item = Ordering>| {
            orders.filter(|order| order.is_ne()).take(1).last().unwrap_or(Ordering::Equal)
        };
        match (&self.data, &other.data) {
            (Data::Bool(a), Data::Bool(b)) => a.cmp(b),
            (Data::Number(a), Data::Number(b)) => a.order(*b),
            (Data::String(a), Data::String(b)) => a.cmp(b),
            (Data::List(a), Data::List(b)) | (Data::Set(a), Data::Set(b)) => {
                first(&mut a.iter().zip(b.iter()).map(|(a, b)| a.order(b))).then(a.len().cmp(&b.len()))
            }
            (Data::Map(a), Data::Map(b)) => {
                let mut pairs = a.iter().zip(b.iter()).map(|(a, b)| a.0.cmp(b.0).then_with(|| a.1.order(b.1)));
                first(&mut pairs).then(a.len().cmp(&b.len()))
            }
            _ => self.kind().cmp(other.kind()),
        }
    }

    /// For error messages: "a string", "null".
    pub fn kind(&self) -> &'static str {
        match self.data {
            Data::Null => "null",
            Data::Unknown => "an unknown value",
            Data::Bool(_) => "a bool",
            Data::Number(_) => "a number",
            Data::String(_) => "a string",
            Data::List(_) => "a list",
            Data::Set(_) => "a set",
            Data::Map(_) => "a map",
        }
    }
}

/// Refuses to build a value of `bytes` when that is over the limit.
pub fn check_size(bytes: u64) -> Result<()> {
    if bytes > limits::VALUE_BYTES {
        fail!("a value is larger than the limit of {} MiB", limits::VALUE_BYTES >> 20);
    }
    Ok(())
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.data {
            Data::Unknown => f.write_str("(known after apply)"),
            _ if self.mark != Mark::Plain => f.write_str("(sensitive value)"),
            Data::Bool(flag) => flag.fmt(f),
            Data::Number(number) => number.fmt(f),
            Data::String(text) => f.write_str(&quote(text)),
            _ => f.write_str(self.kind()),
        }
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, mark: Mark::Plain }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Data::Bool(flag).into()
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Data::Number(number).into()
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Number::Whole(i64::try_from(count).unwrap_or(i64::MAX)).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Data::String(text.into()).into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Data::String(text.into()).into()
    }
}
