//! The arguments, nested blocks and provisioners of a block, as the JSON plan records them from either syntax.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;

use super::expressions::{Expression, json_of, spelled};
use super::schema::Shape;
use crate::config::{Argument, Block};
use crate::lang::Expr;
use crate::value::Entries;

/// The arguments of a provisioner that belong to the engine.
const OF_PROVISIONER: &[&str] = &["when", "on_failure", "connection"];
/// The keys of a body in the JSON syntax that are no arguments.
const OF_JSON_SYNTAX: &[&str] = &["//", "dynamic"];

pub type Body = BTreeMap<String, Member>;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Member {
    Attribute(Expression),
    Block(Body),
    Blocks(Vec<Body>),
}

#[derive(Serialize)]
pub struct Provisioner {
    #[serde(rename = "type")]
    pub kind: String,
    /// Otherwise it runs when the object is created. The JSON plan does not say.
    #[serde(skip)]
    pub runs_on_destroy: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    expressions: Body,
}

/// `of_engine` names the arguments that belong to the engine, and not to the provider or the module.
pub fn body<'a>(arguments: impl Iterator<Item = (&'a str, &'a Argument)>, of_engine: &[&str], shape: Shape) -> Body {
    let own = arguments.filter(|(name, _)| !of_engine.contains(name));
    own.filter_map(|(name, argument)| Some((name.to_owned(), member(argument, shape.entry(name))?))).collect()
}

pub fn provisioners(written: &Argument) -> Vec<Provisioner> {
    let Some(json) = json_of(written) else { return written.blocks.iter().map(native_provisioner).collect() };
    // In the JSON syntax the label is a key.
    let labelled = one_or_many(json).into_iter().flat_map(|object| entries(object).0);
    let mut found = Vec::new();
    for (kind, bodies) in labelled.filter(|(kind, _)| !OF_JSON_SYNTAX.contains(&kind.as_ref())) {
        for body in one_or_many(bodies) {
            found.push(Provisioner {
                kind: kind.to_string(),
                runs_on_destroy: entries(body).get("when").is_some_and(|when| when.get() == "\"destroy\""),
                expressions: json_body(body, OF_PROVISIONER, Shape::default()),
            });
        }
    }
    found
}

fn native_provisioner(block: &Block) -> Provisioner {
    Provisioner {
        kind: block.labels.concat(),
        runs_on_destroy: block.argument("when").and_then(spelled).is_some_and(|when| when == "destroy"),
        expressions: native_body(block, OF_PROVISIONER, Shape::default()),
    }
}

/// `None` if there are only `dynamic` blocks, which the engine does not record.
fn member(argument: &Argument, shape: Shape) -> Option<Member> {
    if let Some(json) = json_of(argument) {
        // Only the loader's expansion of `dynamic` turns what is no string into a call.
        let is_dynamic = matches!(argument.expr, Expr::Call(_)) && !json.get().starts_with('"');
        return if is_dynamic { None } else { json_member(json, shape) };
    }
    if argument.blocks.is_empty() {
        return Some(Member::Attribute(Expression::of(&argument.expr)));
    }
    let written: Vec<_> = argument.blocks.iter().filter(|block| block.kind != "dynamic").collect();
    if shape.takes_blocks && !written.is_empty() {
        let objects = Expr::List(written.into_iter().map(Block::to_object).collect());
        return Some(Member::Attribute(Expression::of(&objects)));
    }
    nested(written.into_iter().map(|block| native_body(block, &[], shape.of_each_block())).collect(), shape)
}

fn native_body(block: &Block, of_engine: &[&str], shape: Shape) -> Body {
    body(block.arguments.iter().map(|(name, argument)| (name.as_str(), argument)), of_engine, shape)
}

/// In the JSON syntax only the schema tells a nested block from an attribute.
fn json_member(json: &RawValue, shape: Shape) -> Option<Member> {
    if !shape.is_block {
        return Some(Member::Attribute(Expression::of_json(json)));
    }
    nested(one_or_many(json).into_iter().map(|body| json_body(body, &[], shape.of_each_block())).collect(), shape)
}

fn json_body(json: &RawValue, of_engine: &[&str], shape: Shape) -> Body {
    let entries = entries(json);
    let own = entries.iter().filter(|(name, _)| !of_engine.contains(name) && !OF_JSON_SYNTAX.contains(name));
    own.filter_map(|(name, json)| Some((name.to_owned(), json_member(json, shape.entry(name))?))).collect()
}

fn nested(mut bodies: Vec<Body>, shape: Shape) -> Option<Member> {
    if shape.is_object() || bodies.is_empty() { bodies.pop().map(Member::Block) } else { Some(Member::Blocks(bodies)) }
}

/// Blocks are written as one object, or as a list of them.
fn one_or_many(json: &RawValue) -> Vec<&RawValue> {
    if json.get().starts_with('{') { vec![json] } else { serde_json::from_str(json.get()).unwrap_or_default() }
}

fn entries(json: &RawValue) -> Entries<'_, &RawValue> {
    serde_json::from_str(json.get()).unwrap_or_default()
}
