//! Takes the arguments and nested blocks of one block, and refuses those that nobody asked for.

use std::collections::BTreeMap;

use crate::config::{Argument, Block, BlockId, Module, Span};
use crate::engine::config::Location;
use crate::engine::target::{NAME_RULE, is_name};
use crate::lang::error::{At, Error, Result, error, fail, suggestion};
use crate::lang::syntax::Parser;
use crate::lang::{Constants, Edition, Expr, Value};

pub struct Fields<'a> {
    pub span: &'a Span,
    left: BTreeMap<&'a str, &'a Argument>,
    asked: Vec<&'static str>,
}

/// Says where an error happened. A span finds its line only if there is an error.
pub fn place<'a>(span: &'a Span, name: &'a str) -> impl std::fmt::Display {
    std::fmt::from_fn(move |f| write!(f, "{span}: {name}"))
}

pub fn unsupported(span: &Span, what: &str) -> Error {
    error!("{span}: the built-in engine does not support {what}; use Terraform or OpenTofu for this root")
}

impl<'a> Fields<'a> {
    pub fn of(block: &'a Block) -> Self {
        let left = block.arguments.iter().map(|(name, argument)| (name.as_str(), argument)).collect();
        Self { span: &block.span, left, asked: Vec::new() }
    }

    /// A block of a module, after any overrides.
    pub fn of_declared(module: &'a Module, id: &BlockId) -> Option<Self> {
        Some(Self { span: module.span(id)?, left: module.arguments(id).collect(), asked: Vec::new() })
    }

    /// Takes the arguments of a block of an override file in place of its own.
    pub fn overridden_by(&mut self, other: Self) {
        self.left.extend(other.left);
    }

    pub fn location(&self) -> Location {
        Location(Some(self.span.clone()))
    }

    pub fn take(&mut self, name: &'static str) -> Option<&'a Argument> {
        self.asked.push(name);
        self.left.remove(name)
    }

    /// All that has not been taken.
    pub fn rest(self) -> impl Iterator<Item = (&'a str, &'a Argument)> {
        self.left.into_iter()
    }

    pub fn finish(self) -> Result<()> {
        let Some((name, argument)) = self.left.first_key_value() else { return Ok(()) };
        let hint = suggestion(name, self.asked.iter().copied());
        fail!("{}: `{name}` is not expected here, only {}{hint}", argument.span, self.asked.join(", "))
    }

    /// Refuses what another engine would accept. `what` names it for the user.
    pub fn refuse(&self, name: &str, what: &str) -> Result<()> {
        self.left.get(name).map_or(Ok(()), |argument| Err(unsupported(&argument.span, what)))
    }

    /// The engines merge only some arguments from an override file.
    pub fn refuse_overriding(&self, names: &[&str]) -> Result<()> {
        let mut overridden = self.left.iter().filter(|(name, it)| names.contains(name) && it.span.is_override());
        match overridden.next() {
            Some((name, argument)) => fail!("{}: `{name}` cannot be set in an override file", argument.span),
            None => Ok(()),
        }
    }

    pub fn optional<T>(&mut self, name: &'static str, read: impl FnOnce(&'a Expr) -> Result<T>) -> Result<Option<T>> {
        self.take(name).map(|argument| attribute(name, argument, read)).transpose()
    }

    pub fn required<T>(&mut self, name: &'static str, read: impl FnOnce(&'a Expr) -> Result<T>) -> Result<T> {
        self.optional(name, read)?.ok_or_else(|| error!("{}: `{name}` is required", self.span))
    }

    pub fn flag(&mut self, name: &'static str) -> Result<bool> {
        Ok(self.optional(name, flag)?.unwrap_or(false))
    }

    /// A list of names that are not evaluated, such as `depends_on`.
    pub fn names<T>(&mut self, name: &'static str, read: impl Fn(Expr) -> Result<T>) -> Result<Vec<T>> {
        Ok(self.optional(name, |list| names(list, read))?.unwrap_or_default())
    }

    /// The nested blocks of one type, which have `label_count` labels.
    pub fn blocks(&mut self, name: &'static str, label_count: usize) -> Result<&'a [Block]> {
        let Some(argument) = self.take(name) else { return Ok(&[]) };
        let is_empty_list = matches!(&argument.expr, Expr::List(items) if items.is_empty());
        if argument.blocks.is_empty() && !is_empty_list {
            fail!("{}: `{name}` is a block, not an argument", argument.span);
        }
        for block in &argument.blocks {
            if block.kind != name {
                fail!("{}: a `{name}` block cannot be dynamic", block.span);
            }
            check_labels(block, label_count)?;
        }
        Ok(&argument.blocks)
    }

    pub fn single_block(&mut self, name: &'static str, label_count: usize) -> Result<Option<&'a Block>> {
        match self.blocks(name, label_count)? {
            [_, second, ..] => fail!("{}: only one `{name}` block is allowed here", second.span),
            blocks => Ok(blocks.first()),
        }
    }
}

pub fn attribute<'a, T>(name: &str, argument: &'a Argument, read: impl FnOnce(&'a Expr) -> Result<T>) -> Result<T> {
    if !argument.blocks.is_empty() {
        fail!("{}: `{name}` is an argument, not a block; write `{name} = ...`", argument.span);
    }
    read(&argument.expr).at(place(&argument.span, name))
}

pub fn check_labels(block: &Block, count: usize) -> Result<()> {
    if block.labels.len() != count {
        fail!("{}: a `{}` block takes {count} label(s), not {}", block.span, block.kind, block.labels.len());
    }
    Ok(())
}

pub fn check_name(name: &str, span: &Span) -> Result<()> {
    if is_name(name) { Ok(()) } else { fail!("{span}: {NAME_RULE}") }
}

pub fn constant(expr: &Expr) -> Result<Value> {
    expr.evaluate(&Constants(Edition::Terraform))
}

pub fn flag(expr: &Expr) -> Result<bool> {
    constant(expr)?.to_bool()
}

pub fn text(expr: &Expr) -> Result<String> {
    Ok(constant(expr)?.to_text()?.into_owned())
}

/// A name or a keyword. The JSON syntax has it as a string, and so had Terraform 0.11.
pub fn bare(expr: &Expr) -> Result<Expr> {
    expr.as_str().map_or_else(|| Ok(expr.clone()), |text| Parser::default().expression(text))
}

pub fn keyword(expr: &Expr) -> Option<String> {
    bare(expr).ok()?.as_address()
}

pub fn names<T>(list: &Expr, read: impl Fn(Expr) -> Result<T>) -> Result<Vec<T>> {
    let Expr::List(items) = list else { fail!("a list that is written out is needed") };
    items.iter().map(|item| read(bare(item)?)).collect()
}
