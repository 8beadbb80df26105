//! Whether the configuration sets an attribute, and which pending objects its value comes from.

use super::{leaves, root};
use crate::address::Address;
use crate::plan::{Action, Change};
use crate::rules::Context;
use crate::value::Value;

/// A reference to a whole resource with more instances than this is followed to the first ones only.
const MOST_INSTANCES: usize = 16;

/// What the plan's `configuration` says about an attribute.
#[derive(PartialEq, Eq)]
pub enum Written {
    /// The plan has no block for the object, or the attribute would be inside a dynamic block.
    Unseen,
    Unset,
    Constant,
    /// An expression, with its references.
    Expression(Vec<String>),
}

pub fn written(cx: &Context<'_, '_>, change: &Change<'_>, dotted: &str) -> Written {
    let Some(block) = cx.plan.configuration.resource(&change.address) else { return Written::Unseen };
    let wrapping = change.wrapping_attribute(root(dotted));
    // One expression holds all of a nested attribute, and does not tell which parts of it are set.
    if change.computes_all_unset() && dotted.contains('.') {
        return Written::Unseen;
    }
    let dotted = wrapping.unwrap_or(dotted);
    // Most attributes that are asked about are not there, and this spares parsing the block.
    let is_mentioned = block.expressions.json().is_some_and(|json| json.contains(root(dotted)));
    let expressions = if is_mentioned { block.expressions.open() } else { Value::default() };
    let Some(top) = expressions.entry(root(dotted)) else {
        let is_dynamic = dotted.contains('.') && !change.after().get(root(dotted)).items().is_empty();
        return if is_dynamic { Written::Unseen } else { Written::Unset };
    };
    // Blocks that are really one attribute have one expression for all that is in them.
    let is_expression = top.entry("references").or(top.entry("constant_value")).is_some();
    let found = if is_expression { vec![top] } else { expressions.select(dotted) };
    if found.is_empty() {
        return Written::Unset;
    }
    if found.iter().all(|expression| expression.entry("constant_value").is_some()) {
        return Written::Constant;
    }
    let references = found.into_iter().flat_map(|expression| leaves(expression, "references"));
    Written::Expression(references.filter_map(Value::as_str).map(str::to_owned).collect())
}

/// The objects with pending changes or reads that an attribute takes its value from.
pub fn origins<'r, 'a>(cx: &Context<'r, 'a>, change: &Change<'_>, dotted: &str) -> Vec<&'r Change<'a>> {
    let attribute = root(dotted);
    let traced = cx.causes.waits_on_by_plan(change, change.wrapping_attribute(attribute).unwrap_or(attribute));
    let mut found: Vec<_> = traced.iter().filter_map(|address| cx.plan.find(address)).collect();
    if found.is_empty() {
        found = referenced(cx, change, dotted);
    }
    found
}

/// As [`origins`], for a message: the sources on disk see through locals too.
pub fn awaited<'r, 'a>(cx: &Context<'r, 'a>, change: &Change<'_>, dotted: &str) -> Vec<&'r Change<'a>> {
    let attribute = root(dotted);
    let traced = cx.causes.waits_on(change, change.wrapping_attribute(attribute).unwrap_or(attribute));
    let found: Vec<_> = traced.iter().filter_map(|address| cx.plan.find(address)).collect();
    if found.is_empty() { origins(cx, change, dotted) } else { found }
}

/// The pending objects of the same module that the attribute's own expression names.
fn referenced<'r, 'a>(cx: &Context<'r, 'a>, change: &Change<'_>, dotted: &str) -> Vec<&'r Change<'a>> {
    let Written::Expression(references) = written(cx, change, dotted) else { return Vec::new() };
    let named = references.iter().filter_map(|text| text.parse::<Address>().ok()).filter(|name| name.module.is_root());
    let mut named: Vec<_> = named.map(|name| Address { module: change.address.module.clone(), ..name }).collect();
    // A reference to an instance is followed by one to its whole resource.
    named.dedup_by(|next, kept| next.key.is_none() && *next == kept.resource());
    let mut found = Vec::new();
    for name in named {
        let key = name.key.clone().or_else(|| change.address.key.clone());
        let exact = Address { key, ..name };
        match cx.plan.find(&exact) {
            Some(instance) => found.push(instance),
            None => found.extend(cx.plan.instances(&exact).iter().take(MOST_INSTANCES)),
        }
    }
    found.retain(|origin| !matches!(origin.action, Action::NoOp | Action::Delete | Action::Forget));
    found.sort_by_key(|origin| origin.id);
    found.dedup_by_key(|origin| origin.id);
    found
}
