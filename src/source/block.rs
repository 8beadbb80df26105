//! Blocks as both syntaxes describe them.

use std::collections::BTreeMap;

use super::expr::{Binding, Expr, For};
use crate::address::{Address, Mode};

/// Names a block within its module.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BlockId {
    Resource {
        mode: Mode,
        type_name: String,
        name: String,
    },
    Call(String),
    Output(String),
    Variable(String),
    /// One entry of a `locals` block; its one argument is `value`.
    Local(String),
    Provider {
        name: String,
        alias: Option<String>,
    },
}

impl From<&Address> for BlockId {
    fn from(address: &Address) -> Self {
        Self::Resource { mode: address.mode, type_name: address.type_name.clone(), name: address.name.clone() }
    }
}

/// An attribute, or all the nested blocks of one name as a list of objects.
#[derive(Clone)]
pub struct Argument {
    pub line: usize,
    pub expr: Expr,
    /// The nested blocks as they are written, `dynamic` ones included. The JSON syntax cannot tell them from values.
    pub blocks: Vec<Block>,
}

pub type Arguments = BTreeMap<String, Argument>;

#[derive(Clone)]
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub line: usize,
    pub arguments: Arguments,
}

/// The content of one file.
#[derive(Default)]
pub struct Document {
    pub blocks: Vec<Block>,
    /// What stands outside any block, as in a `.tfvars` file.
    pub values: Arguments,
}

/// Never holds the text of the line, which may hold a secret.
pub struct SyntaxError {
    pub line: usize,
    pub reason: &'static str,
}

/// The list of bodies that a `dynamic` block stands for.
pub fn dynamic_bodies(label: &str, body: &Expr) -> Expr {
    let iterator = match body.entry("iterator") {
        Some(Expr::Name(name)) => name,
        other => other.and_then(Expr::as_text).unwrap_or(label),
    };
    Expr::For(Box::new(For {
        binding: Binding::Iterator(iterator.to_owned()),
        collection: body.entry("for_each").cloned().unwrap_or(Expr::Null),
        key: None,
        value: body.entry("content").and_then(|content| content.bodies().first()).cloned().unwrap_or(Expr::Null),
        condition: None,
        groups: false,
    }))
}

/// Turns byte offsets into line numbers.
pub struct Lines(Vec<usize>);

impl Lines {
    pub fn new(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    pub fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset) + 1
    }
}
