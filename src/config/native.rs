//! Reads the native syntax. The parser refuses nesting beyond 64 levels, which bounds the recursion here.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use hcl_edit::Span as _;
use hcl_edit::structure::{self, Body};

use super::block::{Argument, Arguments, Block, Document, Mistake, SourceFile, Span, SyntaxError, dynamic_bodies};
use crate::lang::syntax::Parser;
use crate::lang::{Expr, Symbol};

const DYNAMIC: &str = "dynamic";

pub fn parse(file: Arc<SourceFile>) -> Result<Document, SyntaxError> {
    let body = hcl_edit::parser::parse_body(&file.text)
        .map_err(|error| SyntaxError { line: error.location().line(), reason: "this is not valid HCL" })?;
    let mut reader = Reader { file, parser: Parser::default(), mistakes: Vec::new() };
    let blocks = body.blocks().map(|block| reader.block(block)).collect::<Result<_, _>>()?;
    Ok(Document { blocks, values: reader.attributes(&body)?, mistakes: reader.mistakes })
}

struct Reader {
    file: Arc<SourceFile>,
    parser: Parser,
    mistakes: Vec<Mistake>,
}

impl Reader {
    fn span(&self, first: Option<Range<usize>>, last: Option<Range<usize>>) -> Span {
        let start = first.unwrap_or_default().start;
        Span { file: Arc::clone(&self.file), bytes: start..last.unwrap_or_default().end.max(start) }
    }

    fn attributes(&mut self, body: &Body) -> Result<Arguments, SyntaxError> {
        let mut arguments = Arguments::new();
        for attribute in body.attributes() {
            let span = self.span(attribute.key.span(), attribute.span());
            let past_limit = |_| SyntaxError { line: span.line(), reason: "a number or a reference is too long" };
            let expr = self.parser.lower(&attribute.value).map_err(past_limit)?;
            arguments.insert(attribute.key.as_str().to_owned(), Argument { span, expr, blocks: Vec::new() });
        }
        Ok(arguments)
    }

    fn block(&mut self, written: &structure::Block) -> Result<Block, SyntaxError> {
        let mut block = Block {
            kind: written.ident.as_str().to_owned(),
            labels: written.labels.iter().map(|label| label.as_str().to_owned()).collect(),
            span: self.span(written.ident.span(), written.span()),
            arguments: self.attributes(&written.body)?,
        };
        let outside = self.parser.bound.len();
        self.parser.bound.extend(iterator(&block).map(str::to_owned));
        let mut nested: BTreeMap<String, Vec<Block>> = BTreeMap::new();
        for inner in written.body.blocks() {
            let inner = self.block(inner)?;
            let name = inner.labels.first().filter(|_| inner.kind == DYNAMIC).unwrap_or(&inner.kind);
            nested.entry(name.clone()).or_default().push(inner);
        }
        self.parser.bound.truncate(outside);
        for (name, blocks) in nested {
            let first = blocks.first().map(|first| first.span.bytes.clone());
            let last = blocks.last().map(|last| last.span.bytes.clone());
            let span = self.span(first, last);
            if block.arguments.contains_key(&name) {
                let reason = format!("`{name}` is written both as an argument and as a block; keep one");
                self.mistakes.push(Mistake { span: span.clone(), reason });
            }
            block.arguments.insert(name, Argument { span, expr: bodies(&blocks), blocks });
        }
        Ok(block)
    }
}

/// `Some` for a `dynamic` block.
fn iterator(block: &Block) -> Option<&str> {
    let label = block.labels.first().filter(|_| block.kind == DYNAMIC)?;
    match block.argument("iterator") {
        Some(Expr::Symbol(Symbol::Other(name)) | Expr::Bound(name)) => Some(name),
        other => Some(other.and_then(Expr::as_str).unwrap_or(label)),
    }
}

/// Blocks of one name, as a list of objects.
fn bodies(blocks: &[Block]) -> Expr {
    if blocks.iter().all(|block| iterator(block).is_none()) {
        return Expr::List(blocks.iter().map(Block::to_object).collect());
    }
    let list = |block: &Block| match iterator(block) {
        Some(name) => {
            let content = block.argument("content").and_then(|content| content.bodies().first());
            dynamic_bodies(name, block.argument("for_each").cloned(), content.cloned())
        }
        None => Expr::List(vec![block.to_object()]),
    };
    Expr::call("concat", blocks.iter().map(list).collect())
}

impl Block {
    pub fn to_object(&self) -> Expr {
        Expr::Object(self.arguments.iter().map(|(name, argument)| (Expr::text(name), argument.expr.clone())).collect())
    }
}
