//! Expressions without comments, formatting or positions, so that equal meaning gives equal values.

use crate::address::Key;
use crate::value::{Kind, Value, hash_of};

/// Has no `Debug`: sources and variables hold secrets.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Expr {
    Null,
    Scalar(Scalar),
    /// The start of a reference, such as `var` or `aws_vpc`, or a name bound by `for`.
    Name(String),
    Access(Box<Expr>, Vec<Accessor>),
    List(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// A function, an operator, [`Expr::TEMPLATE`] or [`Expr::CONDITIONAL`].
    Call(String, Vec<Expr>),
    For(Box<For>),
}

/// A string, a number or a boolean.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub text: String,
    pub is_string: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Accessor {
    /// `.name`
    Attribute(String),
    /// `[key]`
    Index(Expr),
    /// `[*]`
    Splat,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct For {
    pub binding: Binding,
    pub collection: Expr,
    /// Present when the result is a map.
    pub key: Option<Expr>,
    pub value: Expr,
    pub condition: Option<Expr>,
    /// `...`: values with one key are collected in a list.
    pub groups: bool,
}

/// How the body of a loop names the current member.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Binding {
    Names {
        key: Option<String>,
        value: String,
    },
    /// The iterator of a `dynamic` block, which has `.key` and `.value`.
    Iterator(String),
}

impl Expr {
    pub const TEMPLATE: &str = "${}";
    pub const CONDITIONAL: &str = "?:";
    /// Stands for an expression of which only the references are known.
    pub const OPAQUE: &str = "?";

    pub fn string(text: impl Into<String>) -> Self {
        Self::Scalar(Scalar::string(text))
    }

    pub fn call(function: &str, arguments: Vec<Self>) -> Self {
        Self::Call(function.to_owned(), arguments)
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Scalar(scalar) = self { Some(&scalar.text) } else { None }
    }

    /// Equal for equal expressions. For use within one run only.
    pub fn digest(&self) -> u64 {
        hash_of(self)
    }

    /// The entries of an object whose keys are written out.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let entries = if let Self::Object(entries) = self { entries.as_slice() } else { &[] };
        entries.iter().filter_map(|(key, value)| Some((key.as_text()?, value)))
    }

    pub fn entry(&self, name: &str) -> Option<&Self> {
        self.entries().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    /// The bodies of a nested block: a list in native syntax, a list or one object in JSON.
    pub fn bodies(&self) -> &[Self] {
        if let Self::List(bodies) = self { bodies } else { std::slice::from_ref(self) }
    }

    /// The address that a bare reference such as `module.a["x"].b.c` spells.
    pub fn as_address(&self) -> Option<String> {
        let Self::Access(start, accessors) = self else { return None };
        let Self::Name(start) = &**start else { return None };
        accessors.iter().try_fold(start.clone(), |text, accessor| match accessor {
            Accessor::Attribute(name) => Some(format!("{text}.{name}")),
            Accessor::Index(Self::Scalar(key)) => Some(format!("{text}{}", key.to_key())),
            Accessor::Index(_) | Accessor::Splat => None,
        })
    }
}

impl Scalar {
    pub fn string(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_string: true }
    }

    pub fn bare(value: impl ToString) -> Self {
        Self { text: value.to_string(), is_string: false }
    }

    pub fn from_key(key: &Key) -> Option<Self> {
        match key {
            Key::Index(index) => Some(Self::bare(index)),
            Key::Name(name) => Some(Self::string(name)),
            Key::Any => None,
        }
    }

    pub fn to_key(&self) -> Key {
        self.text.parse().ok().filter(|_| !self.is_string).map_or_else(|| Key::Name(self.text.clone()), Key::Index)
    }
}

impl From<&Value<'_>> for Expr {
    fn from(value: &Value<'_>) -> Self {
        match value.kind() {
            Kind::Null | Kind::Unknown => Self::Null,
            Kind::Bool(flag) => Self::Scalar(Scalar::bare(flag)),
            Kind::Number(digits) => Self::Scalar(Scalar::bare(digits)),
            Kind::String(text) => Self::string(text.as_ref()),
            Kind::List(items) => Self::List(items.iter().map(Self::from).collect()),
            Kind::Map(_) => Self::Object(value.entries().map(|(k, v)| (Self::string(k), v.into())).collect()),
        }
    }
}
