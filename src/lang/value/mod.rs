//! The values that expressions compute. Each has a type, even when null or unknown, and a secrecy mark.
//!
//! Cloning is cheap, and so is asking whether anything inside a collection is unknown or marked.

mod compare;
mod convert;
mod json;
mod marks;
mod nested;
mod number;
mod typed_json;
mod types;
mod wide;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use json::parse_json;
pub use marks::Mark;
use nested::{Nested, Summary};
pub use number::{Arithmetic, Number};
use serde::Serialize;
pub use types::{Attribute, Type};

use super::error::{Result, fail};
use super::limits;
use crate::address::quote;

/// `==` compares marks and types too; [`Value::same`] does not. `Display` hides whatever is marked.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Value {
    pub data: Data,
    pub mark: Mark,
}

pub type Entries = BTreeMap<String, Value>;

#[derive(Debug, Clone, PartialEq)]
pub enum Data {
    Null(Type),
    /// Known after apply.
    Unknown(Unknown),
    Bool(bool),
    Number(Number),
    String(Arc<str>),
    List(Arc<Nested<Vec<Value>>>),
    /// Sorted, and without duplicates or marks of the members' own. Unknown members may yet equal others.
    Set(Arc<Nested<Vec<Value>>>),
    Tuple(Arc<Nested<Vec<Value>>>),
    Map(Arc<Nested<Entries>>),
    Object(Arc<Nested<Entries>>),
}

impl Default for Data {
    fn default() -> Self {
        Self::Null(Type::Any)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Unknown {
    pub kind: Type,
    /// Set by a scope that follows where its unknown values go.
    pub hole: Option<Hole>,
}

/// A scope's own name for one unknown value. The evaluator only carries it along.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Hole(pub u64);

/// One step into a collection.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub enum PathStep {
    Index(usize),
    Name(String),
}

impl PathStep {
    pub fn as_name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }
}

pub static NULL: Value = Value { data: Data::Null(Type::Any), mark: Mark::Plain };

impl Value {
    pub fn unknown() -> Self {
        Self::unknown_of(Type::Any)
    }

    pub fn unknown_of(kind: Type) -> Self {
        Data::Unknown(Unknown { kind, hole: None }).into()
    }

    pub fn tuple(items: Vec<Self>) -> Self {
        Data::Tuple(Nested::of_items(Type::Any, items)).into()
    }

    /// The items are already of the type `member`.
    pub fn list(member: Type, items: Vec<Self>) -> Self {
        Data::List(Nested::of_items(member, items)).into()
    }

    pub fn strings<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::list(Type::String, items.into_iter().map(Into::into).collect())
    }

    pub fn object(entries: Entries) -> Self {
        Data::Object(Nested::of_entries(Type::Any, entries)).into()
    }

    /// The entries are already of the type `member`.
    pub fn map(member: Type, entries: Entries) -> Self {
        Data::Map(Nested::of_entries(member, entries)).into()
    }

    /// A list if this is a list or a set, and otherwise a tuple.
    pub fn sequence_like(&self, items: Vec<Self>) -> Self {
        match &self.data {
            Data::List(own) | Data::Set(own) => Self::list(own.member.clone(), items),
            _ => Self::tuple(items),
        }
    }

    /// A map if this is one, and otherwise an object.
    pub fn mapping_like(&self, entries: Entries) -> Self {
        match &self.data {
            Data::Map(own) => Self::map(own.member.clone(), entries),
            _ => Self::object(entries),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null(_))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown(_))
    }

    pub fn has_unknown(&self) -> bool {
        Summary::of(self).unknown
    }

    /// Whether this is a set whose unknown members may turn out equal to others.
    pub fn has_unknown_length(&self) -> bool {
        matches!(&self.data, Data::Set(members) if members.len() > 1 && self.has_unknown())
    }

    pub fn hole(&self) -> Option<Hole> {
        if let Data::Unknown(unknown) = &self.data { unknown.hole } else { None }
    }

    pub fn bytes(&self) -> u64 {
        Summary::of(self).bytes
    }

    /// Whether it holds a type or a number that `main.json` does not have.
    pub(super) fn needs_terraform_edition(&self) -> bool {
        Summary::of(self).terraform_only
    }

    /// Whether it is too large to keep where the value itself is not needed.
    pub fn is_large(&self) -> bool {
        let limit = if self.as_str().is_some() { limits::KEPT_STRING_BYTES } else { limits::KEPT_VALUE_BYTES };
        self.bytes() > limit
    }

    /// Refuses a value so deep or large that walking it would exhaust the stack or the memory.
    pub fn within_limits(self) -> Result<Self> {
        if Summary::of(&self).depth > limits::NESTING {
            fail!("a value is nested more than the limit of {} levels deep", limits::NESTING);
        }
        check_size(self.bytes())?;
        Ok(self)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Data::String(text) = &self.data { Some(text) } else { None }
    }

    /// The members of a list, a set or a tuple.
    pub fn items(&self) -> Option<&[Self]> {
        if let Data::List(items) | Data::Set(items) | Data::Tuple(items) = &self.data { Some(items) } else { None }
    }

    /// The members of a map or an object.
    pub fn entries(&self) -> Option<&Entries> {
        if let Data::Map(entries) | Data::Object(entries) = &self.data { Some(entries) } else { None }
    }

    /// The members of any collection.
    pub fn members(&self) -> impl Iterator<Item = &Self> {
        self.items().unwrap_or_default().iter().chain(self.entries().into_iter().flat_map(Entries::values))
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

    /// What is at `path`: null where there is nothing, and unknown inside what is unknown.
    pub fn at_path(&self, path: &[PathStep]) -> &Self {
        let mut value = self;
        for step in path {
            if value.is_unknown() {
                break;
            }
            value = value.child(step).unwrap_or(&NULL);
        }
        value
    }

    /// This object with some attributes set.
    pub fn with<'a>(&self, changes: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let mut entries = self.entries().cloned().unwrap_or_default();
        entries.extend(changes.into_iter().map(|(name, value)| (name.to_owned(), value)));
        Self::object(entries).marked(self.mark)
    }

    /// For error messages: "a string", "null".
    pub fn kind(&self) -> &'static str {
        match self.data {
            Data::Null(_) => "null",
            Data::Unknown(_) => "an unknown value",
            Data::Bool(_) => "a bool",
            Data::Number(_) => "a number",
            Data::String(_) => "a string",
            Data::List(_) | Data::Tuple(_) => "a list",
            Data::Set(_) => "a set",
            Data::Map(_) | Data::Object(_) => "a map",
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
            Data::Unknown(_) => f.write_str("(known after apply)"),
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

impl From<Hole> for Value {
    fn from(hole: Hole) -> Self {
        Data::Unknown(Unknown { kind: Type::Any, hole: Some(hole) }).into()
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
