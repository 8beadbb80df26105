//! Blocks as both syntaxes describe them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::address::{Address, Mode};
use crate::lang::Expr;
use crate::lang::syntax::{Binding, Loop};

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
    pub span: Span,
    pub expr: Expr,
    /// The nested blocks as they are written, `dynamic` ones included. The JSON syntax cannot tell them from values.
    pub blocks: Vec<Block>,
}

pub type Arguments = BTreeMap<String, Argument>;

#[derive(Clone)]
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub span: Span,
    pub arguments: Arguments,
}

impl Block {
    pub fn argument(&self, name: &str) -> Option<&Expr> {
        self.arguments.get(name).map(|argument| &argument.expr)
    }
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
pub fn dynamic_bodies(iterator: &str, for_each: Option<Expr>, content: Option<Expr>) -> Expr {
    let null = || Expr::Literal(Default::default());
    Expr::For(Arc::new(Loop {
        binding: Binding::Iterator(iterator.to_owned()),
        collection: for_each.unwrap_or_else(null),
        key: None,
        value: content.unwrap_or_else(null),
        filter: None,
        grouped: false,
    }))
}

/// Has no `Debug`: sources hold secrets.
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    line_ends: Vec<usize>,
}

impl SourceFile {
    pub fn new(path: PathBuf, text: String) -> Arc<Self> {
        Arc::new(Self { line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(), path, text })
    }
}

/// A part of a file.
#[derive(Clone)]
pub struct Span {
    pub file: Arc<SourceFile>,
    pub bytes: std::ops::Range<usize>,
}

impl Span {
    /// The number of the first line.
    pub fn line(&self) -> usize {
        self.file.line_ends.partition_point(|&end| end < self.bytes.start) + 1
    }

    pub fn text(&self) -> &str {
        self.file.text.get(self.bytes.clone()).unwrap_or_default()
    }
}
