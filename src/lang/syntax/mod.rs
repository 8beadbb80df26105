//! The syntax tree of an expression, without comments, formatting or positions, and what it refers to.

mod check;
mod constraint;
mod parse;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use hcl_edit::expr::{BinaryOperator, UnaryOperator};
pub use parse::{Parser, parse_reference, syntax_error};

use super::value::{Data, Number, PathStep, Value};
use crate::address::{Key, Mode};
use crate::value::hash_of;

#[derive(Debug, Clone)]
pub enum Expr {
    Literal(Value),
    Symbol(Symbol),
    /// A variable of a `for` loop, of a `dynamic` block or of `templatefile`.
    Bound(String),
    List(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// Joins its parts as text.
    Template(Vec<Expr>),
    /// Joins as text the items of a list: a template's `%{ for }`.
    Joined(Box<Expr>),
    Traverse(Arc<Traversal>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    /// The condition, then the result if it holds and the result if not.
    Conditional(Arc<[Expr; 3]>),
    Call(Arc<Call>),
    For(Arc<Loop>),
}

#[derive(Debug, Hash)]
pub struct Traversal {
    pub base: Expr,
    pub accesses: Vec<Access>,
}

#[derive(Debug, Clone, Hash)]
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

#[derive(Debug, Hash)]
pub struct Call {
    pub name: String,
    pub arguments: Vec<Expr>,
    /// `...` after the last argument.
    pub spread_last: bool,
}

#[derive(Debug, Hash)]
pub struct Loop {
    pub binding: Binding,
    pub collection: Expr,
    /// `Some` builds an object, `None` a tuple.
    pub key: Option<Expr>,
    pub value: Expr,
    pub filter: Option<Expr>,
    /// `...`: the values of one key are collected.
    pub grouped: bool,
}

/// How the body of a loop names the current member.
#[derive(Debug, Hash)]
pub enum Binding {
    Names {
        key: Option<String>,
        value: String,
    },
    /// The iterator of a `dynamic` block, which has `.key` and `.value`.
    Iterator(String),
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
    RootFolder,
    Workspace,
    /// A name that stands alone, as a keyword or a type does, or one such as `path.cwd` that few scopes have.
    Other(String),
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "var.{name}"),
            Self::Local(name) => write!(f, "local.{name}"),
            Self::Resource(Mode::Data, kind, name) => write!(f, "data.{kind}.{name}"),
            Self::Resource(Mode::Ephemeral, kind, name) => write!(f, "ephemeral.{kind}.{name}"),
            Self::Resource(_, kind, name) => write!(f, "{kind}.{name}"),
            Self::Module(call) => write!(f, "module.{call}"),
            Self::CountIndex => f.write_str("count.index"),
            Self::EachKey => f.write_str("each.key"),
            Self::EachValue => f.write_str("each.value"),
            Self::SelfObject => f.write_str("self"),
            Self::ModuleFolder => f.write_str("path.module"),
            Self::RootFolder => f.write_str("path.root"),
            Self::Workspace => f.write_str("terraform.workspace"),
            Self::Other(name) => f.write_str(name),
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

    /// The reference with only its first `length` accesses.
    pub fn shortened(&self, length: usize) -> Expr {
        let accesses = self.accesses.iter().take(length).cloned().collect();
        Expr::Traverse(Arc::new(Traversal { base: Expr::Symbol(self.symbol.clone()), accesses }))
    }

    /// The reference for as long as its accesses are constants.
    pub fn constant_part(&self) -> Expr {
        self.shortened(constant_path(self.accesses).len())
    }

    /// The symbol, then the reference with one more step each time, for as long as the steps are constants.
    pub fn spellings(&self) -> Vec<String> {
        let mut all = vec![self.symbol.to_string()];
        for (depth, (step, access)) in constant_path(self.accesses).into_iter().zip(self.accesses).enumerate() {
            let written =
                if let Access::Name(name) = access { format!(".{name}") } else { Key::from(step).to_string() };
            all.push(format!("{}{written}", all[depth]));
        }
        all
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
    pub fn text(text: &str) -> Self {
        Self::Literal(text.into())
    }

    pub fn call(name: &str, arguments: Vec<Self>) -> Self {
        Self::Call(Arc::new(Call { name: name.to_owned(), arguments, spread_last: false }))
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let Self::Literal(value) = self { Some(value) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_literal()?.as_str()
    }

    /// The entries of an object whose keys are written out.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let entries = if let Self::Object(entries) = self { entries.as_slice() } else { &[] };
        entries.iter().filter_map(|(key, value)| Some((key.as_str()?, value)))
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
        let reference = self.as_reference()?;
        reference.spellings().into_iter().nth(reference.accesses.len())
    }

    /// `Some` when the whole expression is one reference.
    pub fn as_reference(&self) -> Option<Reference<'_>> {
        match self {
            Self::Symbol(symbol) => Some(Reference { symbol, accesses: &[] }),
            Self::Traverse(traversal) => match &traversal.base {
                Self::Symbol(symbol) => Some(Reference { symbol, accesses: &traversal.accesses }),
                _ => None,
            },
            _ => None,
        }
    }

    /// The expressions directly inside this one. The symbol of a reference is not one of them.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Literal(_) | Self::Symbol(_) | Self::Bound(_) => Vec::new(),
            Self::List(parts) | Self::Template(parts) => parts.iter().collect(),
            Self::Call(call) => call.arguments.iter().collect(),
            Self::Object(pairs) => pairs.iter().flat_map(|(key, value)| [key, value]).collect(),
            Self::Joined(part) | Self::Unary(_, part) => vec![part],
            Self::Binary(_, parts) => parts.iter().collect(),
            Self::Conditional(parts) => parts.iter().collect(),
            Self::For(it) => [&it.collection].into_iter().chain(&it.key).chain([&it.value]).chain(&it.filter).collect(),
            Self::Traverse(traversal) => {
                let base = Some(&traversal.base).filter(|base| !matches!(base, Self::Symbol(_)));
                let keys = traversal.accesses.iter().filter_map(|access| match access {
                    Access::Member(key) => Some(key),
                    _ => None,
                });
                base.into_iter().chain(keys).collect()
            }
        }
    }

    /// The levels of expressions in it, itself included.
    pub fn depth(&self) -> usize {
        1 + self.parts().into_iter().map(Self::depth).max().unwrap_or(0)
    }

    /// This expression and all that are inside it, in the order in which they are written.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let next = waiting.pop()?;
            // The second argument of `convert` is a type, which refers to nothing.
            let evaluated = if matches!(next, Self::Call(call) if call.name == "convert") { 1 } else { usize::MAX };
            waiting.extend(next.parts().into_iter().take(evaluated).rev());
            Some(next)
        })
    }

    pub fn references(&self) -> Vec<Reference<'_>> {
        self.walk().filter_map(Self::as_reference).collect()
    }

    /// The text that the result certainly starts with, and whether that is all of it.
    pub fn leading_text(&self) -> Option<(&str, bool)> {
        match self {
            Self::Literal(value) => Some((value.as_str()?, true)),
            Self::Template(parts) => Some((parts.first()?.leading_text()?.0, false)),
            _ => None,
        }
    }

    /// Equal for equal expressions. For use within one run only.
    pub fn digest(&self) -> u64 {
        hash_of(self)
    }
}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Literal(value) => value.digest().hash(state),
            Self::Symbol(symbol) => symbol.hash(state),
            Self::Bound(name) => name.hash(state),
            Self::Traverse(traversal) => traversal.hash(state),
            Self::Call(call) => call.hash(state),
            Self::For(it) => it.hash(state),
            Self::Unary(operator, operand) => (operator.as_str(), operand).hash(state),
            Self::Binary(operator, operands) => (operator.as_str(), operands).hash(state),
            _ => self.parts().hash(state),
        }
    }
}
