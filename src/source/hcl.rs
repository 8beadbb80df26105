//! Reads the native syntax. The parser refuses nesting beyond 64 levels, which bounds the recursion here.

use std::collections::BTreeMap;

use hcl_edit::expr::{Expression, ObjectKey, TraversalOperator};
use hcl_edit::structure::Body;
use hcl_edit::template::{Directive, Element, Strip};
use hcl_edit::{Decorated, Ident, Span, parser};

use super::block::{Argument, Arguments, Block, Document, Lines, SyntaxError, dynamic_bodies};
use super::expr::{Accessor, Binding, Expr, For, Scalar};

pub fn parse(text: &str) -> Result<Document, SyntaxError> {
    let text = text.replace("\r\n", "\n") + "\n";
    let body = parser::parse_body(&text)
        .map_err(|error| SyntaxError { line: error.location().line(), reason: "this is not valid HCL" })?;
    let lines = Lines::new(&text);
    let blocks = body.blocks().map(|written| block(written, &lines));
    Ok(Document { blocks: blocks.collect(), values: attributes(&body, &lines) })
}

/// Reads a string of the JSON syntax, where `${...}` interpolates.
pub fn parse_template(text: &str) -> Option<Expr> {
    if !text.contains("${") && !text.contains("%{") {
        return Some(Expr::string(text));
    }
    Some(template(parser::parse_template(text).ok()?.iter()))
}

pub fn parse_expression(text: &str) -> Option<Expr> {
    Some(expression(&parser::parse_expr(text).ok()?))
}

/// Reads a reference as a plan records it. Most are plain names, which need no parser.
pub fn parse_reference(text: &str) -> Option<Expr> {
    if text.contains('[') {
        return parse_expression(text);
    }
    let (start, rest) = text.split_once('.')?;
    let accessors = rest.split('.').map(|name| Accessor::Attribute(name.to_owned()));
    Some(Expr::Access(Box::new(Expr::Name(start.to_owned())), accessors.collect()))
}

fn line_of(name: &Decorated<Ident>, lines: &Lines) -> usize {
    lines.at(name.span().map_or(0, |span| span.start))
}

fn attributes(body: &Body, lines: &Lines) -> Arguments {
    let argument = |key, value| Argument { line: line_of(key, lines), expr: expression(value), blocks: Vec::new() };
    body.attributes().map(|found| (found.key.as_str().to_owned(), argument(&found.key, &found.value))).collect()
}

fn block(written: &hcl_edit::structure::Block, lines: &Lines) -> Block {
    Block {
        kind: written.ident.as_str().to_owned(),
        labels: written.labels.iter().map(|label| label.as_str().to_owned()).collect(),
        line: line_of(&written.ident, lines),
        arguments: arguments(&written.body, lines),
    }
}

fn arguments(body: &Body, lines: &Lines) -> Arguments {
    let mut nested: BTreeMap<String, Vec<Block>> = BTreeMap::new();
    for block in body.blocks().map(|written| block(written, lines)) {
        let name = block.labels.first().filter(|_| block.kind == "dynamic").unwrap_or(&block.kind);
        nested.entry(name.clone()).or_default().push(block);
    }
    let mut all = attributes(body, lines);
    for (name, blocks) in nested {
        let line = blocks.first().map_or(0, |first| first.line);
        all.insert(name, Argument { line, expr: join(blocks.iter().map(bodies).collect()), blocks });
    }
    all
}

fn bodies(block: &Block) -> Expr {
    let inner = block.arguments.iter().map(|(name, found)| (Expr::string(name), found.expr.clone()));
    let inner = Expr::Object(inner.collect());
    match (block.kind.as_str(), block.labels.first()) {
        ("dynamic", Some(label)) => dynamic_bodies(label, &inner),
        _ => Expr::List(vec![inner]),
    }
}

fn join(lists: Vec<Expr>) -> Expr {
    if lists.iter().any(|list| !matches!(list, Expr::List(_))) {
        return Expr::call("concat", lists);
    }
    Expr::List(lists.into_iter().flat_map(|list| if let Expr::List(items) = list { items } else { vec![] }).collect())
}

fn expression(written: &Expression) -> Expr {
    let call =
        |name: &str, operands: &[&Expression]| Expr::call(name, operands.iter().map(|e| expression(e)).collect());
    match written {
        Expression::Null(_) => Expr::Null,
        Expression::Bool(flag) => Expr::Scalar(Scalar::bare(flag.value())),
        Expression::Number(number) => Expr::Scalar(match number.as_repr() {
            // Past 64 bits the parsed value is rounded, which would hide an edit.
            Some(digits) if digits.len() > 15 => Scalar::bare(&**digits),
            _ => Scalar::bare(number.value()),
        }),
        Expression::String(text) => Expr::string(text.as_str()),
        Expression::Array(items) => Expr::List(items.iter().map(expression).collect()),
        Expression::Object(entries) => {
            Expr::Object(entries.iter().map(|(key, value)| (object_key(key), expression(value.expr()))).collect())
        }
        Expression::StringTemplate(parts) => template(parts.iter()),
        Expression::HeredocTemplate(heredoc) => template(heredoc.template.iter()),
        Expression::Parenthesis(inner) => expression(inner.inner()),
        Expression::Variable(name) => Expr::Name(name.as_str().to_owned()),
        Expression::Conditional(choice) => {
            call(Expr::CONDITIONAL, &[&choice.cond_expr, &choice.true_expr, &choice.false_expr])
        }
        Expression::FuncCall(function) => {
            let path: Vec<_> =
                function.name.namespace.iter().chain([&function.name.name]).map(|n| n.as_str()).collect();
            let spread = if function.args.expand_final() { "..." } else { "" };
            Expr::Call(path.join("::") + spread, function.args.iter().map(expression).collect())
        }
        Expression::Traversal(traversal) => Expr::Access(
            Box::new(expression(&traversal.expr)),
            traversal.operators.iter().map(|operator| accessor(operator.value())).collect(),
        ),
        Expression::UnaryOp(unary) => call(unary.operator.as_str(), &[&unary.expr]),
        Expression::BinaryOp(binary) => call(binary.operator.as_str(), &[&binary.lhs_expr, &binary.rhs_expr]),
        Expression::ForExpr(each) => Expr::For(Box::new(For {
            binding: binding(each.intro.key_var.as_ref(), &each.intro.value_var),
            collection: expression(&each.intro.collection_expr),
            key: each.key_expr.as_ref().map(expression),
            value: expression(&each.value_expr),
            condition: each.cond.as_ref().map(|condition| expression(&condition.expr)),
            groups: each.grouping,
        })),
    }
}

fn object_key(key: &ObjectKey) -> Expr {
    match key {
        ObjectKey::Ident(name) => Expr::string(name.as_str()),
        ObjectKey::Expression(computed) => expression(computed),
    }
}

fn accessor(operator: &TraversalOperator) -> Accessor {
    match operator {
        TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => Accessor::Splat,
        TraversalOperator::GetAttr(name) => Accessor::Attribute(name.as_str().to_owned()),
        TraversalOperator::Index(key) => Accessor::Index(expression(key)),
        TraversalOperator::LegacyIndex(index) => Accessor::Index(Expr::Scalar(Scalar::bare(index.value()))),
    }
}

fn binding(key: Option<&Decorated<Ident>>, value: &Decorated<Ident>) -> Binding {
    Binding::Names { key: key.map(|name| name.as_str().to_owned()), value: value.as_str().to_owned() }
}

fn template<'t>(elements: impl Iterator<Item = &'t Element>) -> Expr {
    let mut parts: Vec<_> = elements.map(element).collect();
    // `"${x}"` is `x` itself, whatever its type.
    match parts.pop() {
        None => Expr::string(""),
        Some(only) if parts.is_empty() => only,
        Some(last) => Expr::call(Expr::TEMPLATE, parts.into_iter().chain([last]).collect()),
    }
}

fn element(written: &Element) -> Expr {
    match written {
        Element::Literal(text) => Expr::string(text.as_str()),
        Element::Interpolation(inner) => stripping(expression(&inner.expr), &[inner.strip]),
        Element::Directive(directive) => match &**directive {
            Directive::If(choice) => {
                let otherwise = choice.else_expr.as_ref();
                let operands = vec![
                    expression(&choice.if_expr.cond_expr),
                    template(choice.if_expr.template.iter()),
                    template(otherwise.into_iter().flat_map(|branch| branch.template.iter())),
                ];
                let marks = [choice.if_expr.strip, otherwise.map_or(Strip::None, |e| e.strip), choice.endif_expr.strip];
                stripping(Expr::call(Expr::CONDITIONAL, operands), &marks)
            }
            Directive::For(each) => {
                let repeated = Expr::For(Box::new(For {
                    binding: binding(each.for_expr.key_var.as_ref(), &each.for_expr.value_var),
                    collection: expression(&each.for_expr.collection_expr),
                    key: None,
                    value: template(each.for_expr.template.iter()),
                    condition: None,
                    groups: false,
                }));
                let joined = Expr::call("join", vec![Expr::string(""), repeated]);
                stripping(joined, &[each.for_expr.strip, each.endfor_expr.strip])
            }
        },
    }
}

/// A `~` changes the text that a template gives, so adding one is an edit.
fn stripping(part: Expr, marks: &[Strip]) -> Expr {
    if marks.iter().all(|mark| *mark == Strip::None) { part } else { Expr::Call(format!("~{marks:?}"), vec![part]) }
}
