//! What one policy changes in another, and whether that lets more through.
//!
//! A change that cannot be shown to be stricter counts as looser.

mod entries;

use std::collections::{BTreeSet, HashSet};

use serde_json::Value as Json;

use super::classes::Correction;
use super::{Policy, RuleId};
use crate::value::code;
use entries::LISTS;

/// Keys that are compared on their own, or that say nothing by themselves.
const SETTLED_KEYS: [&str; 4] = ["$schema", "version", "extends", "rules"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Looser,
    NoLooser,
}

pub struct Amendment {
    pub effect: Effect,
    /// Finishes "The pull request ...".
    pub words: String,
    /// The entry as it is written, for what the words leave out.
    pub written: String,
}

impl Amendment {
    fn new(effect: Effect, words: String) -> Self {
        Self { effect, words, written: String::new() }
    }
}

/// The looser ones come first. Moving entries between files, and comments, make no amendment.
pub fn amendments(old: &Policy, new: &Policy) -> Vec<Amendment> {
    let mut amendments = levels(old, new);
    amendments.extend(required_tags(old, new));
    for list in &LISTS {
        amendments.extend(list.compare(&written_at(old, list.pointer), &written_at(new, list.pointer)));
    }
    amendments.extend(order_of_classes(old, new));
    amendments.extend(rego_files(old, new));
    amendments.extend(other_keys(old, new));
    amendments.sort_by_key(|amendment| amendment.effect);
    amendments
}

fn levels(old: &Policy, new: &Policy) -> Vec<Amendment> {
    let mut amendments = Vec::new();
    for &rule in RuleId::ALL {
        let (from, to) = (old.level(rule), new.level(rule));
        if from != to {
            let (effect, verb) = if to < from { (Effect::Looser, "lowers") } else { (Effect::NoLooser, "raises") };
            let words = format!("{verb} {} from {} to {}", code(rule.name()), from.name(), to.name());
            amendments.push(Amendment::new(effect, words));
        }
    }
    amendments
}

fn required_tags(old: &Policy, new: &Policy) -> Vec<Amendment> {
    let old_tags: BTreeSet<_> = old.required_tags.iter().collect();
    let new_tags: BTreeSet<_> = new.required_tags.iter().collect();
    let dropped = old_tags.difference(&new_tags).map(|tag| (Effect::Looser, "no longer requires", tag));
    let added = new_tags.difference(&old_tags).map(|tag| (Effect::NoLooser, "requires", tag));
    dropped
        .chain(added)
        .map(|(effect, verb, tag)| Amendment::new(effect, format!("{verb} the tag {}", code(tag))))
        .collect()
}

/// The last entry that matches a type wins, so the same entries in another order can be another policy.
fn order_of_classes(old: &Policy, new: &Policy) -> Option<Amendment> {
    let (old_order, new_order) = (&old.corrections, &new.corrections);
    let is_reordered = kept_in(old_order, new_order) != kept_in(new_order, old_order);
    let words = "changes the order in which types are classified".to_owned();
    let written = || new.written.iter().map(|file| format!("{}{}", file["classify"], file["stateful"])).collect();
    is_reordered.then(|| Amendment { effect: Effect::Looser, words, written: written() })
}

/// Those of `corrections` that `other` has too, in their own order.
#[allow(clippy::mutable_key_type, reason = "a glob's compiled form is no part of its hash")]
fn kept_in<'c>(corrections: &'c [Correction], other: &[Correction]) -> Vec<&'c Correction> {
    let other: HashSet<_> = other.iter().collect();
    corrections.iter().filter(|correction| other.contains(correction)).collect()
}

/// Even a new file may let more through, with an exception or another case of a helper.
fn rego_files(old: &Policy, new: &Policy) -> Vec<Amendment> {
    let [old, new] = [old, new].map(|policy| policy.rego.as_ref().map(|rego| rego.files.clone()).unwrap_or_default());
    let mut amendments = Vec::new();
    for file in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (effect, verb) = match (old.get(file), new.get(file)) {
            (before, after) if before == after => continue,
            _ if old.is_empty() => (Effect::NoLooser, "adds"),
            (None, _) => (Effect::Looser, "adds"),
            (_, None) => (Effect::Looser, "removes"),
            _ => (Effect::Looser, "edits"),
        };
        let written = new.get(file).cloned().unwrap_or_default();
        amendments.push(Amendment { effect, words: format!("{verb} {}", code(file)), written });
    }
    amendments
}

fn other_keys(old: &Policy, new: &Policy) -> Vec<Amendment> {
    let is_compared = |key: &str| SETTLED_KEYS.contains(&key) || LISTS.iter().any(|list| list.is_under(key));
    let files = old.written.iter().chain(&new.written).filter_map(Json::as_object);
    let keys: BTreeSet<_> = files.flat_map(|file| file.keys()).filter(|key| !is_compared(key)).collect();
    let mut amendments = Vec::new();
    for key in keys {
        let pointer = format!("/{key}");
        let after = written_at(new, &pointer);
        if written_at(old, &pointer) != after {
            let written = after.iter().map(ToString::to_string).collect();
            amendments.push(Amendment { written, ..Amendment::new(Effect::Looser, format!("changes {}", code(key))) });
        }
    }
    amendments
}

/// What all the policy's files have at this place, with lists joined.
fn written_at<'p>(policy: &'p Policy, pointer: &str) -> Vec<&'p Json> {
    let values = policy.written.iter().filter_map(|file| file.pointer(pointer));
    values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)).collect()
}
