//! What the access rules share: reading firewalls, policies and settings, and telling what is new in them.

pub mod accounts;
pub mod addresses;
pub mod conditions;
pub mod denials;
mod documents;
pub mod firewall;
mod foresight;
pub mod grants;
pub mod guards;
pub mod identities;
pub mod known;
pub mod lists;
pub mod matching;
pub mod origins;
pub mod ports;
mod references;
pub mod settings;
pub mod statements;
pub mod subject;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::{Context, Violation};
use crate::plan::{Action, Change, Plan};
use crate::policy::catalogue::exposure::Vocabulary;
use crate::policy::catalogue::{Entry, Table, provider_of};
use crate::value::{AttrPath, Value};

/// Each change with every entry of one table of the catalogue that is about its type, or about the wrapper that it is
/// written as. No value is opened.
pub fn catalogued<'r, 'a: 'r, T: Entry>(
    changes: impl Iterator<Item = &'r Change<'a>>,
    table: &Table<T>,
) -> Vec<(&'r Change<'a>, &'static T)> {
    let mut by_type: HashMap<&str, Vec<&T>, foldhash::fast::RandomState> = HashMap::default();
    let mut pairs = Vec::new();
    for change in changes {
        let wrapper = Some(change.address.type_name.as_str()).filter(|written| *written != change.type_name());
        for type_name in [change.type_name()].into_iter().chain(wrapper) {
            let entries = by_type.entry(type_name).or_insert_with_key(|name| table.about(name));
            pairs.extend(entries.iter().map(|entry| (change, *entry)));
        }
    }
    pairs
}

/// As [`catalogued`] for every managed entry, without looking at those of the types that the table does not know.
pub fn all_catalogued<'r, 'a, T: Entry>(plan: &'r Plan<'a>, table: &Table<T>) -> Vec<(&'r Change<'a>, &'static T)> {
    let mut pairs = Vec::new();
    for group in plan.managed_by_type() {
        let is_known = !catalogued(group.clone().take(1), table).is_empty();
        if is_known {
            pairs.extend(catalogued(group, table));
        }
    }
    pairs.sort_by_cached_key(|(change, _)| change.id);
    pairs
}

pub fn gravest_of_each_change(mut violations: Vec<Violation>) -> Vec<Violation> {
    violations.sort_by_key(|violation| Reverse(violation.highest_level));
    let mut reported = HashSet::new();
    violations.retain(|violation| reported.insert(violation.change));
    violations
}

pub fn vocabulary(change: &Change<'_>) -> Option<&'static Vocabulary> {
    provider_of(change.type_name()).map(|provider| &provider.exposure.vocabulary)
}

/// Whether the apply writes the object's planned values.
pub fn is_written(change: &Change<'_>) -> bool {
    change.action.creates() || change.action == Action::Update
}

/// The entry whose `before` is this object as it stands today: its own, or under a rename the deleted twin's.
pub fn predecessor<'r, 'a>(cx: &Context<'r, 'a>, change: &'r Change<'a>) -> Option<&'r Change<'a>> {
    match change.action {
        Action::Create => cx.renames.old_self(change).map(|id| cx.plan.change(id).unwrapped()),
        _ => Some(change),
    }
}

/// The values at a dotted path, with lists taken apart and empty values left out.
pub fn leaves<'v, 'a>(object: &'v Value<'a>, dotted: &str) -> impl Iterator<Item = &'v Value<'a>> + use<'v, 'a> {
    object.select(dotted).into_iter().flat_map(Value::one_or_many).filter(|value| !value.is_empty())
}

/// The blocks at `within`, or the object itself.
pub fn blocks<'v, 'a>(object: &'v Value<'a>, within: Option<&str>) -> Vec<&'v Value<'a>> {
    within.map_or_else(|| object.one_or_many().iter().collect(), |path| leaves(object, path).collect())
}

/// The language of the strings that a path may lead into.
#[derive(Clone, Copy)]
pub enum Embedded {
    Json,
    Yaml,
}

/// Calls `visit` with each block at `within`, looking into the strings on the way.
pub fn each_block(object: &Value<'_>, within: Option<&str>, embedded: Embedded, mut visit: impl FnMut(&Value<'_>)) {
    match within {
        Some(dotted) => descend(object, &AttrPath::names(dotted).collect::<Vec<_>>(), embedded, &mut visit),
        None => object.one_or_many().iter().for_each(visit),
    }
}

fn descend(value: &Value<'_>, names: &[&str], embedded: Embedded, visit: &mut dyn FnMut(&Value<'_>)) {
    for member in value.one_or_many().iter().filter(|member| !member.is_empty()) {
        let document = match embedded {
            Embedded::Json => member.embedded_json(),
            Embedded::Yaml => member.embedded_yaml(),
        };
        for block in document.as_ref().unwrap_or(member).one_or_many() {
            match names.split_first() {
                Some((name, rest)) if !block.is_unknown() => descend(block.get(name), rest, embedded, visit),
                _ => visit(block),
            }
        }
    }
}

/// A dotted path from the object's top.
pub fn joined(within: Option<&str>, dotted: &str) -> String {
    within.map_or_else(|| dotted.to_owned(), |block| format!("{block}.{dotted}"))
}

/// The top-level attribute that a dotted path starts at.
pub fn root(dotted: &str) -> &str {
    AttrPath::first_name(dotted).unwrap_or(dotted)
}

pub fn path(dotted: &str) -> AttrPath {
    AttrPath::of_names(dotted)
}
