//! When a deleted object and a planned one look alike: unknown values match anything, and null equals empty.

use crate::policy::catalogue::kind_of_object;
use crate::value::{Kind, Order, Value, hash_of};

/// Attributes that name an object; the first that is set counts.
const NAMES: [&str; 14] = [
    "name",
    "bucket",
    "identifier",
    "cluster_identifier",
    "replication_group_id",
    "function_name",
    "family",
    "domain_name",
    "dataset_id",
    "secret_id",
    "repository_id",
    "account_id",
    "metadata.name",
    "tags.Name",
];

/// Attributes that say where an object lives. Agreeing on them proves nothing, and differing rules a pair out.
const PLACES: [&str; 8] = ["region", "location", "project", "zone", "availability_zone", "namespace", "type", "path"];

/// Attributes that are often edited along with a rename.
pub fn is_cosmetic(name: &str) -> bool {
    matches!(name, "tags" | "tags_all" | "description" | "timeouts") || name.ends_with("labels")
}

/// One name for the spellings of a type, API versions such as `_v1` included.
pub fn kind(type_name: &str) -> &str {
    let known = kind_of_object(type_name);
    known.strip_suffix("_v1").filter(|_| known.starts_with("kubernetes_")).unwrap_or(known)
}

/// A hash in which `false` and `0` count as unset too: the state holds them where a new object's plan holds null.
pub fn loose(value: &Value<'_>) -> u64 {
    let unordered = |members: &mut dyn Iterator<Item = u64>| members.fold(0, u64::wrapping_add);
    match value.kind() {
        _ if value.is_zero() => 0,
        Kind::List(items) => unordered(&mut items.iter().map(loose).filter(|item| *item != 0).map(hash_of)),
        Kind::Map(_) => {
            let entries = value.entries().map(|(key, entry)| (key, loose(entry)));
            unordered(&mut entries.filter(|(_, entry)| *entry != 0).map(hash_of))
        }
        _ => value.meaning(Order::Ignored),
    }
}

/// A hash of where a planned object is unknown. Objects of one shape can share one `template`.
pub fn shape(planned: &Value<'_>) -> u64 {
    match planned.kind() {
        Kind::Unknown => 1,
        Kind::List(items) if planned.has_unknown() => hash_of((items.len(), items.first().map(shape))),
        _ => {
            let unknown = planned.entries().map(|(key, entry)| (key, shape(entry))).filter(|(_, shape)| *shape != 0);
            unknown.map(hash_of).fold(0, u64::wrapping_add)
        }
    }
}

/// A hash of `value` that leaves out whatever is unknown in `template`.
pub fn projection(value: &Value<'_>, template: &Value<'_>) -> u64 {
    match (template.kind(), template.items(), value.items()) {
        (Kind::Unknown, ..) => 0,
        _ if !template.has_unknown() => loose(value),
        (_, [template], [only]) => projection(only, template),
        // In a set, an unknown inside a member changes the member's position.
        (Kind::List(_), _, members) => members.len() as u64,
        _ => projection_of(value, template, |_| true),
    }
}

pub fn projection_of(value: &Value<'_>, template: &Value<'_>, counts: impl Fn(&str) -> bool) -> u64 {
    let entries = value.paired_entries(template).filter(|(key, ..)| counts(key));
    let hashed = entries.map(|(key, entry, template)| (key, projection(entry, template)));
    hashed.filter(|(_, entry)| *entry != 0).map(hash_of).fold(0, u64::wrapping_add)
}

/// A hash of the name that an object was given, if it has a known one.
pub fn name(object: &Value<'_>) -> Option<u64> {
    let text =
        |path: &'static str| Some((path, object.select(path).first()?.as_str().filter(|text| !text.is_empty())?));
    NAMES.into_iter().find_map(text).map(|name| hash_of((name, text("metadata.namespace"))))
}

/// The top-level attributes that are known on both sides and differ.
pub fn differing(old: &Value<'_>, new: &Value<'_>) -> Vec<String> {
    let attributes = old.paired_entries(new);
    let differ = attributes.filter(|(_, old, new)| old != new && projection(old, new) != projection(new, new));
    differ.map(|(name, ..)| name.to_owned()).collect()
}

/// The top-level attributes that are set to the same known value, apart from where the objects live.
pub fn agreeing<'v>(old: &'v Value<'_>, new: &'v Value<'_>) -> impl Iterator<Item = &'v str> {
    let agrees = |(name, new_value): &(&str, &Value<'_>)| {
        let known = projection(new_value, new_value);
        known != 0 && known == projection(old.get(name), new_value) && !PLACES.contains(name)
    };
    new.entries().filter(agrees).map(|(name, _)| name)
}

pub fn is_name(attribute: &str) -> bool {
    NAMES.contains(&attribute) || matches!(attribute, "display_name" | "title" | "slug")
}

/// Whether a difference in this attribute makes it another object, rather than an edited one.
pub fn tells_apart(attribute: &str) -> bool {
    let is_parent =
        ["_id", "_name", "_arn"].iter().any(|ending| attribute.ends_with(ending)) && !attribute.contains("key");
    is_parent
        || PLACES.contains(&attribute)
        || NAMES.contains(&attribute)
        || matches!(attribute, "role" | "user" | "instance")
}

/// Whether a planned object says anything about itself that a match could rest on.
pub fn has_evidence(planned: &Value<'_>) -> bool {
    let is_telling = |(name, value): (&str, &Value<'_>)| {
        !matches!(name, "region" | "location" | "project" | "tags_all") && projection(value, value) != 0
    };
    planned.entries().any(is_telling)
}
