//! What an update takes away. Two plans with the same planned values differ here if one also undoes a hand edit.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::attr_value::{AttrValue, is_blank};
use super::attributes::Describer;
use super::difference::Kind;
use super::empty_blocks::is_empty_block;
use super::tree::{Content, Leaf};
use crate::value::{AttrPath, Order, Step, Value, hash_of};

/// The old side of one top-level attribute.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overwritten {
    /// How many of the single values in it the update changes or removes.
    values: usize,
    old: Leaf,
}

pub fn record(describer: &Describer<'_>, object: &AttrValue<'_>) -> BTreeMap<String, Overwritten> {
    let mut overwritten = BTreeMap::new();
    for (name, old, new) in changed(object) {
        let lost = Lost::between(describer, name, old, new);
        let values = lost.for_certain + lost.to_unknown;
        if values > 0 {
            overwritten.insert(name.to_owned(), Overwritten { values, old: describer.leaf(&old_attr(name, old)) });
        }
    }
    overwritten
}

/// Refuses an attribute that loses more than was reviewed, and lists one that starts from another value.
pub fn compare(
    reviewed: &BTreeMap<String, Overwritten>,
    describer: &Describer<'_>,
    object: &AttrValue<'_>,
) -> Vec<(AttrPath, Kind)> {
    let mut found = Vec::new();
    for (name, old, new) in changed(object) {
        let lost = Lost::between(describer, name, old, new).for_certain;
        let recorded = reviewed.get(name);
        if lost > recorded.map_or(0, |recorded| recorded.values) {
            found.push((AttrPath::attribute(name), Kind::NowWritten));
        } else if lost > 0 && recorded.is_some_and(|recorded| differs(&recorded.old, describer, &old_attr(name, old))) {
            found.push((AttrPath::attribute(name), Kind::OtherStart));
        }
    }
    found
}

fn changed<'v>(object: &AttrValue<'v>) -> impl Iterator<Item = (&'v str, &'v Value<'v>, &'v Value<'v>)> {
    let after = object.after;
    let attributes = object.before.into_iter().flat_map(move |before| before.paired_entries(after));
    attributes.filter(|(_, old, new)| old != new)
}

fn old_attr<'v>(name: &str, old: &'v Value<'v>) -> AttrValue<'v> {
    AttrValue::new(AttrPath::attribute(name), None, old)
}

fn differs(reviewed: &Leaf, describer: &Describer<'_>, fresh: &AttrValue<'_>) -> bool {
    match reviewed.content {
        Content::Public(digest) => digest != describer.public_digest(fresh),
        Content::Secret(Some(digest)) => describer.secret_digest(fresh).is_some_and(|fresh| fresh != digest),
        Content::Secret(None) | Content::Unknown => false,
    }
}

/// How many old values have no equal among the new ones.
#[derive(Default)]
struct Lost {
    for_certain: usize,
    /// An unknown value takes their place, and may turn out to be the same.
    to_unknown: usize,
}

impl Lost {
    fn between(describer: &Describer<'_>, name: &str, old: &Value<'_>, new: &Value<'_>) -> Self {
        let mut planned: HashMap<u64, usize> = HashMap::new();
        let mut unknown = HashSet::new();
        each_value(&mut AttrPath::attribute(name), new, true, &mut |path, value| {
            if value.is_unknown() {
                unknown.extend(name_hashes(path).last());
            }
            *planned.entry(hash_with_path(path, value)).or_default() += 1;
        });
        let mut lost = Self::default();
        each_value(&mut AttrPath::attribute(name), old, true, &mut |path, value| {
            let unmatched_equals = planned.get_mut(&hash_with_path(path, value));
            match unmatched_equals {
                Some(count @ 1..) => *count -= 1,
                _ if describer.is_volatile(path) => {}
                _ if name_hashes(path).any(|names| unknown.contains(&names)) => lost.to_unknown += 1,
                _ => lost.for_certain += 1,
            }
        });
        lost
    }
}

/// A hash of each beginning of the path. Positions play no part, since those of a set shift.
fn name_hashes(path: &AttrPath) -> impl Iterator<Item = u64> {
    path.keys().scan(0, |names, name| {
        *names = hash_of((*names, name));
        Some(*names)
    })
}

fn hash_with_path(path: &AttrPath, value: &Value<'_>) -> u64 {
    hash_of((name_hashes(path).last(), value.meaning(Order::Matters)))
}

/// Visits the strings, numbers, flags and unknowns, and the empty blocks that stand for a choice.
fn each_value(
    path: &mut AttrPath,
    value: &Value<'_>,
    open_strings: bool,
    visit: &mut dyn FnMut(&AttrPath, &Value<'_>),
) {
    if open_strings && let Some(document) = value.embedded_json() {
        return each_value(path, &document, false, visit);
    }
    if !value.is_empty() && value.children().next().is_none() {
        return visit(path, value);
    }
    for item in value.items() {
        each_value(path, item, open_strings, visit);
    }
    let is_choice = is_blank(value);
    for (name, entry) in value.entries() {
        path.0.push(Step::Key(name.to_owned()));
        if is_choice && is_empty_block(name, entry) {
            visit(path, entry);
        }
        each_value(path, entry, open_strings, visit);
        path.0.pop();
    }
}
