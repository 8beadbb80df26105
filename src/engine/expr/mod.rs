//! Terraform's expression language: its tree, what it refers to, and its evaluation with unknowns and marks.

mod eval;
mod functions;
mod operators;
mod parse;

use std::fmt;

pub use eval::{NoScope, Scope};
use hcl_edit::expr::{BinaryOperator, UnaryOperator};
pub use parse::{from_json, parse_assignments, parse_expression, parse_type};

use super::value::{Data, Number, PathStep, Value};
use crate::address::{Key, Mode};

#[derive(Debug, Clone)]
pub enum Expr {
    Literal(Value),
    Symbol(Symbol),
    /// A variable of a `for` loop or of `templatefile`.
    Bound(String),
    List(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// Joins its parts as text.
    Template(Vec<Expr>),
    /// Joins as text the items of a list: a template's `%{ for }`.
    Joined(Box<Expr>),
    Traverse(Box<Expr>, Vec<Access>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    /// The condition, then the result if it holds and the result if not.
    Conditional(Box<[Expr; 3]>),
    Call {
        name: String,
        arguments: Vec<Expr>,
        spread_last: bool,
    },
    For(Box<Loop>),
}

#[derive(Debug, Clone)]
pub enum Access {
    /// `.name`.
    Name(String),
    /// `[key]`.
    Member(Expr),
    /// `[*]`, which applies every later access to each item.
    Splat,
    /// `.*`, which applies only these names to each item.
    NameSplat(Vec<Access>),
}

#[derive(Debug, Clone)]
pub struct Loop {
    key_name: Option<String>,
    value_name: String,
    collection: Expr,
    /// `Some` builds a map, `None` a list.
    key: Option<Expr>,
    value: Expr,
    filter: Option<Expr>,
    grouped: bool,
}

/// A name that the module around an expression gives a value to.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Symbol {
    Variable(String),
    Local(String),
    Resource(Mode, String, String),
    Module(String),
    CountIndex,
    EachKey,
    EachValue,
    SelfObject,
    ModuleFolder,
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "var.{name}"),
            Self::Local(name) => write!(f, "local.{name}"),
            Self::Resource(Mode::Data, kind, name) => write!(f, "data.{kind}.{name}"),
            Self::Resource(_, kind, name) => write!(f, "{kind}.{name}"),
            Self::Module(call) => write!(f, "module.{call}"),
            Self::CountIndex => f.write_str("count.index"),
            Self::EachKey => f.write_str("each.key"),
            Self::EachValue => f.write_str("each.value"),
            Self::SelfObject => f.write_str("self"),
            Self::ModuleFolder => f.write_str("path.module"),
        }
    }
}

/// A symbol and the accesses that follow it.
#[derive(Debug, Clone, Copy)]
pub struct Reference<'a> {
    pub symbol: &'a Symbol,
    pub accesses: &'a [Access],
}

impl Reference<'_> {
    /// The name that follows the symbol, after the instance's key if it is `repeated`: an attribute or an output.
    pub fn member(&self, repeated: bool) -> Option<String> {
        let access = match (self.accesses, repeated) {
            ([first, ..], false) => first,
            ([Access::NameSplat(names), ..], true) => names.first()?,
            ([_, second, ..], true) => second,
            _ => return None,
        };
        if let PathStep::Name(name) = access.constant()? { Some(name) } else { None }
    }
}

impl Access {
    fn constant(&self) -> Option<PathStep> {
        match self {
            Self::Name(name) => Some(PathStep::Name(name.clone())),
            Self::Member(Expr::Literal(key)) => match &key.data {
                Data::String(name) => Some(PathStep::Name(name.to_string())),
                Data::Number(Number::Whole(index)) => usize::try_from(*index).ok().map(PathStep::Index),
                _ => None,
            },
            _ => None,
        }
    }
}

/// The leading accesses that are written as constants.
pub fn constant_path(accesses: &[Access]) -> Vec<PathStep> {
    accesses.iter().map_while(Access::constant).collect()
}

impl From<PathStep> for Key {
    fn from(step: PathStep) -> Self {
        match step {
            PathStep::Index(index) => Self::Index(index as u64),
            PathStep::Name(name) => Self::Name(name),
        }
    }
}

impl Expr {
    /// `Some` when the whole expression is one reference.
    pub fn as_reference(&self) -> Option<Reference<'_>> {
        match self {
            Self::Symbol(symbol) => Some(Reference { symbol, accesses: &[] }),
            Self::Traverse(base, accesses) => match &**base {
                Self::Symbol(symbol) => Some(Reference { symbol, accesses }),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn references(&self) -> Vec<Reference<'_>> {
        let mut found = Vec::new();
        self.collect(&mut found);
        found
    }

    fn collect<'a>(&'a self, found: &mut Vec<Reference<'a>>) {
        let reference = self.as_reference();
        found.extend(reference);
        let mut visit = |part: &'a Self| part.collect(found);
        match self {
            Self::Literal(_) | Self::Symbol(_) | Self::Bound(_) => {}
            Self::List(parts) | Self::Template(parts) | Self::Call { arguments: parts, .. } => {
                parts.iter().for_each(visit)
            }
            Self::Object(pairs) => pairs.iter().flat_map(|(key, value)| [key, value]).for_each(visit),
            Self::Joined(part) | Self::Unary(_, part) => visit(part),
            Self::Binary(_, parts) => parts.iter().for_each(visit),
            Self::Conditional(parts) => parts.iter().for_each(visit),
            Self::For(it) => [&it.collection, &it.value].into_iter().chain(&it.key).chain(&it.filter).for_each(visit),
            Self::Traverse(base, accesses) => {
                if reference.is_none() {
                    visit(base);
                }
                for access in accesses {
                    if let Access::Member(key) = access {
                        visit(key);
                    }
                }
            }
        }
    }

    /// The text that the result certainly starts with, and whether that is all of it.
    pub fn leading_text(&self) -> Option<(&str, bool)> {
        match self {
            Self::Literal(value) => Some((value.as_str()?, true)),
            Self::Template(parts) => Some((parts.first()?.leading_text()?.0, false)),
            _ => None,
        }
    }
}
