//! The line at which a resource, or one of its attributes, is written.

use std::path::PathBuf;

use super::trace::Outline;
use crate::address::{Address, ModuleStep};
use crate::config::{BlockId, Span, Tree};
use crate::lang::Symbol;

/// A line of a file, whose path is relative to the top of the repository.
pub struct SourceLine {
    pub file: PathBuf,
    pub line: usize,
}

impl From<&Span> for SourceLine {
    fn from(span: &Span) -> Self {
        Self { file: span.file.path.clone(), line: span.line() }
    }
}

/// The line of `attribute`, else of the resource's block. For a resource that has no block here, the statement that
/// names it, else the argument of the nearest module call that feeds the attribute, else that call.
pub fn locate(tree: &Tree, outline: &dyn Outline, address: &Address, attribute: Option<&str>) -> Option<SourceLine> {
    if let Some(unit) = &tree.remote_root {
        return Some((&unit.span).into());
    }
    let path = address.module.0.as_slice();
    if let Some(line) = in_block(tree, path, &address.into(), attribute) {
        return Some(line);
    }
    if let Some(statement) = tree.statements_on(address).first() {
        return Some((&statement.span).into());
    }
    let own_steps = tree.own_steps(path);
    let argument = attribute.and_then(|attribute| feeding_argument(tree, outline, address, attribute));
    let calls = path.iter().enumerate().take(own_steps + 1).rev();
    calls.into_iter().find_map(|(depth, step)| {
        let argument = argument.as_deref().filter(|_| depth == own_steps);
        in_block(tree, &path[..depth], &BlockId::from(step), argument)
    })
}

fn in_block(tree: &Tree, module: &[ModuleStep], block: &BlockId, argument: Option<&str>) -> Option<SourceLine> {
    let module = tree.own_module(module)?;
    let written = argument.and_then(|name| module.written(block, name));
    written.map(|argument| &argument.span).or(module.span(block)).map(SourceLine::from)
}

/// The argument of our own call that the attribute reads through variables alone, or else the one of the same name.
fn feeding_argument(tree: &Tree, outline: &dyn Outline, address: &Address, attribute: &str) -> Option<String> {
    let path = address.module.0.as_slice();
    let own_steps = tree.own_steps(path);
    let mut block = BlockId::from(address);
    let mut names = vec![attribute.to_owned()];
    for depth in (own_steps..path.len()).rev() {
        let mut variables = Vec::new();
        for expr in names.iter().filter_map(|name| outline.argument(&path[..=depth], &block, name)) {
            for reference in expr.references() {
                if let Symbol::Variable(name) = reference.symbol
                    && !variables.contains(name)
                {
                    variables.push(name.clone());
                }
            }
        }
        block = BlockId::from(&path[depth]);
        names = variables;
    }
    let caller = tree.own_module(&path[..own_steps])?;
    names.sort_by_key(|name| name != attribute);
    names.into_iter().chain([attribute.to_owned()]).find(|name| caller.written(&block, name).is_some())
}
