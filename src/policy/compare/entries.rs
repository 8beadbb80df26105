//! Compares the lists of two policies entry by entry.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value as Json;

use super::Effect::{Looser, NoLooser};
use super::{Amendment, Effect};
use crate::policy::Level;
use crate::value::{code, listed};

/// One list of the policy file, and what its entries do.
pub struct List {
    pub pointer: &'static str,
    /// Names an entry, after "adds" or "removes".
    describe: fn(&Json) -> String,
    added: fn(&Json) -> Effect,
    removed: fn(&Json) -> Effect,
    /// Two entries that differ only in these keys are one entry that was edited.
    editable: &'static [&'static str],
    edited: fn(&Json, &Json) -> Effect,
}

const fn guard(pointer: &'static str, describe: fn(&Json) -> String) -> List {
    List { pointer, describe, added: |_| NoLooser, removed: |_| Looser, editable: &[], edited: |_, _| Looser }
}

const fn exception(pointer: &'static str, describe: fn(&Json) -> String) -> List {
    List { added: |_| Looser, removed: |_| NoLooser, ..guard(pointer, describe) }
}

pub const LISTS: [List; 10] = [
    guard("/protect", |pattern| format!("the protection of {}", quoted(pattern))),
    guard("/stateful/add", |types| format!("{} as a type that holds data", quoted(types))),
    exception("/stateful/remove", |types| format!("{} as a type that holds no data", quoted(types))),
    List {
        added: |entry| looser_unless(entry["class"] == "stateful"),
        removed: |entry| looser_unless(entry["class"] == "harmless"),
        ..guard("/classify", |entry| format!("the class {} for {}", quoted(&entry["class"]), quoted(&entry["types"])))
    },
    List {
        editable: &["level", "on_unknown", "when", "types", "actions", "message", "fix"],
        edited: custom_rule_edited,
        ..guard("/custom", |rule| format!("the custom rule {}", quoted(&rule["id"])))
    },
    // An entry beside others can add exceptions to their packages, which shows in the files that it brings.
    guard("/rego", |entry| format!("the Rego in {}", quoted(&entry["path"]))),
    List { editable: &["reason", "expires"], edited: waiver_edited, ..exception("/waivers", waiver) },
    List { editable: &["who", "count"], edited: approvers_edited, ..exception("/approvers", approvers) },
    exception("/drift/ignore", |entry| format!("{} as drift to ignore", quoted(&entry["attributes"]))),
    exception("/receipt/volatile", |entry| format!("{} as volatile", quoted(&entry["attributes"]))),
];

impl List {
    pub fn is_under(&self, key: &str) -> bool {
        self.pointer.split('/').nth(1) == Some(key)
    }

    pub fn compare(&self, old: &[&Json], new: &[&Json]) -> Vec<Amendment> {
        let removed = only_in(old, new);
        let mut unclaimed: HashMap<String, Vec<&Json>> = HashMap::new();
        for entry in &removed {
            unclaimed.entry(self.identity(entry)).or_default().push(entry);
        }

        let mut amendments = Vec::new();
        let mut edited = HashSet::new();
        for entry in only_in(new, old) {
            match unclaimed.get_mut(&self.identity(entry)).and_then(Vec::pop) {
                Some(earlier) => {
                    edited.insert(earlier);
                    let verb = format!("changes {} of", listed(self.edited_keys(earlier, entry).map(code)));
                    amendments.push(self.amendment((self.edited)(earlier, entry), &verb, entry));
                }
                None => amendments.push(self.amendment((self.added)(entry), "adds", entry)),
            }
        }
        for entry in removed.into_iter().filter(|entry| !edited.contains(entry)) {
            amendments.push(self.amendment((self.removed)(entry), "removes", entry));
        }
        amendments
    }

    fn identity(&self, entry: &Json) -> String {
        let mut identity = entry.clone();
        if let Some(keys) = identity.as_object_mut() {
            keys.retain(|key, _| !self.editable.contains(&key.as_str()));
        }
        identity.to_string()
    }

    fn edited_keys(&self, old: &Json, new: &Json) -> impl Iterator<Item = &&'static str> {
        self.editable.iter().filter(move |key| old[**key] != new[**key])
    }

    fn amendment(&self, effect: Effect, verb: &str, entry: &Json) -> Amendment {
        Amendment { effect, words: format!("{verb} {}", (self.describe)(entry)), written: entry.to_string() }
    }
}

fn only_in<'j>(entries: &[&'j Json], other: &[&'j Json]) -> Vec<&'j Json> {
    let mut seen: HashSet<&Json> = other.iter().copied().collect();
    entries.iter().copied().filter(|entry| seen.insert(entry)).collect()
}

fn looser_unless(is_no_looser: bool) -> Effect {
    if is_no_looser { NoLooser } else { Looser }
}

/// A string, or the strings of a list, as code.
fn quoted(value: &Json) -> String {
    match value {
        Json::Array(members) => listed(members.iter().map(quoted)),
        _ => code(value.as_str().unwrap_or_default()),
    }
}

fn waiver(entry: &Json) -> String {
    let address = entry.get("address").map(|address| format!(" for {}", quoted(address)));
    format!("a waiver of {}{}", quoted(&entry["rule"]), address.unwrap_or_default())
}

fn waiver_edited(old: &Json, new: &Json) -> Effect {
    // Dates are written year first, so they sort as text.
    match (old["expires"].as_str(), new["expires"].as_str()) {
        (None, _) => NoLooser,
        (Some(_), None) => Looser,
        (Some(old_day), Some(new_day)) => looser_unless(new_day <= old_day),
    }
}

fn approvers(entry: &Json) -> String {
    format!("the approvers {}", quoted(&entry["who"]))
}

fn approvers_edited(old: &Json, new: &Json) -> Effect {
    let count = |entry: &Json| entry["count"].as_u64().unwrap_or(1);
    let named_before: HashSet<&Json> = old["who"].as_array().into_iter().flatten().collect();
    let names_nobody_new = new["who"].as_array().into_iter().flatten().all(|who| named_before.contains(who));
    looser_unless(names_nobody_new && count(new) >= count(old))
}

fn custom_rule_edited(old: &Json, new: &Json) -> Effect {
    let level = |rule: &Json| Level::deserialize(&rule["level"]).unwrap_or(Level::Block);
    let level_on_unknown = |rule: &Json| Level::deserialize(&rule["on_unknown"]).unwrap_or(level(rule));
    let finds_the_same = ["when", "types", "actions"].iter().all(|key| old[key] == new[key]);
    looser_unless(finds_the_same && level(new) >= level(old) && level_on_unknown(new) >= level_on_unknown(old))
}
