//! What tells one existing object from another.
//!
//! Receipts and approval codes both rest on this, so a change here makes the stored ones stop matching.

use std::borrow::Cow;

use crate::plan::{Action, Change};
use crate::policy::Policy;
use crate::value::{AttrPath, Kind, Value};

/// The ARN tells apart equal names in two accounts.
pub const IDS: [&str; 2] = ["id", "arn"];

/// An id is often only a name, which is used in other places too.
const PLACES: [&str; 8] =
    ["account_id", "location", "namespace", "project", "region", "self_link", "subscription_id", "zone"];

/// The last words of attributes that name an object or its parent.
const NAMES: [&str; 22] = [
    "arn",
    "bucket",
    "database",
    "domain",
    "email",
    "filename",
    "group",
    "host",
    "id",
    "identifier",
    "key",
    "kind",
    "member",
    "name",
    "path",
    "repository",
    "role",
    "schema",
    "table",
    "uid",
    "user",
    "username",
];

/// Where Kubernetes objects keep their names.
const HOLDERS: [&str; 2] = ["manifest", "metadata"];

/// The attributes that say which object a change is about, beside its [`IDS`]. Empty for a new object.
pub fn identity<'a>(change: &Change<'a>, policy: &Policy) -> Value<'a> {
    let object = change.before();
    if IDS.iter().any(|name| !object.get(name).is_empty()) {
        return only(object, |name, value| PLACES.contains(&name) && value.as_text().is_some());
    }
    let names = names_in(object);
    let is_named = names.entries().any(|(name, _)| !PLACES.contains(&name));
    if is_named || change.action == Action::Update {
        return names;
    }
    // Nothing names it, so all of it does.
    only(object, |name, _| !policy.is_noise(change.type_name(), &AttrPath::attribute(name)))
}

fn names_in<'a>(object: &Value<'a>) -> Value<'a> {
    let mut names = Vec::new();
    for (name, value) in object.entries() {
        let last_word = name.rsplit('_').next().unwrap_or(name);
        if HOLDERS.contains(&name) {
            names.extend(value.one_or_many().first().map(|holder| (name, names_in(holder))));
        } else if value.as_text().is_some() && (PLACES.contains(&name) || NAMES.contains(&last_word)) {
            names.push((name, value.clone()));
        }
    }
    map_of(names)
}

fn only<'a>(object: &Value<'a>, keep: impl Fn(&str, &Value<'a>) -> bool) -> Value<'a> {
    let kept = object.entries().filter(|(name, value)| keep(name, value));
    map_of(kept.map(|(name, value)| (name, value.clone())).collect())
}

fn map_of<'a>(entries: Vec<(&str, Value<'a>)>) -> Value<'a> {
    let filled = entries.into_iter().filter(|(_, value)| !value.is_empty());
    Kind::Map(filled.map(|(name, value)| (Cow::Owned(name.to_owned()), value)).collect()).into()
}
