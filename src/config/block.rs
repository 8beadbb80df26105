//! Blocks as both syntaxes describe them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::module::is_override;
use crate::address::{Address, Mode, ModuleStep};
use crate::lang::syntax::{Binding, Loop};
use crate::lang::{Expr, Symbol};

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

impl fmt::Display for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource { mode, type_name, name } => Symbol::Resource(*mode, type_name.clone(), name.clone()).fmt(f),
            Self::Call(name) => write!(f, "module.{name}"),
            Self::Output(name) => write!(f, "output.{name}"),
            Self::Variable(name) => write!(f, "var.{name}"),
            Self::Local(name) => write!(f, "local.{name}"),
            Self::Provider { name, alias: None } => write!(f, "provider.{name}"),
            Self::Provider { name, alias: Some(alias) } => write!(f, "provider.{name}.{alias}"),
        }
    }
}

impl From<&Address> for BlockId {
    fn from(address: &Address) -> Self {
        Self::Resource { mode: address.mode, type_name: address.type_name.to_string(), name: address.name.to_string() }
    }
}

impl From<&ModuleStep> for BlockId {
    fn from(step: &ModuleStep) -> Self {
        Self::Call(step.name.to_string())
    }
}

/// An attribute, or all the nested blocks of one name as a list of objects.
#[derive(Clone)]
pub struct Argument {
    pub span: Span,
    pub expr: Expr,
    /// The nested blocks as they are written, `dynamic` ones included. The JSON syntax cannot tell a provider's from
    /// values, so there it has only those of the language itself, such as `lifecycle`.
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
    pub mistakes: Vec<Mistake>,
}

/// What the engines refuse and a review can pass over. It quotes names, and never a value.
pub struct Mistake {
    pub span: Span,
    pub reason: String,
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

    /// Whether it is in a file that changes the blocks of the others.
    pub fn is_override(&self) -> bool {
        self.file.path.file_name().is_some_and(|name| is_override(&name.to_string_lossy()))
    }

    pub fn text(&self) -> &str {
        self.file.text.get(self.bytes.clone()).unwrap_or_default()
    }
}

/// `FILE:LINE`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.path.display(), self.line())
    }
}
