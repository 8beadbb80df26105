//! Walks a value for the secrets in it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::names::{ends_in_secret_word, is_checksum_name, is_descriptive, is_secret_name};
use super::shapes::{credentials, is_cloud_vocabulary, is_hex_checksum, is_reference, looks_generated};
use super::{DEEPEST_WRAPPING, Digested, KeyContext, SHORTEST_INSIDE_PROSE, Secrets, assignments, outline};
use crate::value::{Kind, Value};

/// A string inside a secret JSON document is a secret of its own from this length; shorter ones are names and regions.
const SHORTEST_EMBEDDED: usize = 12;
/// A shorter part of a secret document is a setting, which other documents have under the same key by chance.
const SHORTEST_KEYED: usize = 6;
const SHORTEST_SCRIPT: usize = 24;

/// The keys of a pair such as `{name = "DB_PASSWORD", value = "..."}`, in which the name that matters is a value.
const PAIRS: [(&str, &str); 5] =
    [("name", "value"), ("Name", "Value"), ("key", "value"), ("Key", "Value"), ("ParameterKey", "ParameterValue")];

/// Maps that people fill with checksums, under any name.
const TRIGGERS: [&str; 3] = ["triggers", "triggers_replace", "keepers"];

#[derive(Clone, Copy, Default)]
struct Position<'k> {
    key: &'k str,
    place: KeyContext,
    /// How many strings of JSON stand around it.
    depth: usize,
}

impl<'k> Position<'k> {
    fn enter(self, key: &'k str) -> Self {
        Self { key, place: self.place.enter(key), ..self }
    }
}

pub fn add_resource(secrets: &mut Secrets, resource: &Value<'_>) {
    let holds_secret = add_value(secrets, Position::default(), resource);
    add_derived(secrets, resource, holds_secret);
}

/// Both sides must be maps. Most attributes are the same in the two, and are searched once.
pub fn add_sides(secrets: &mut Secrets, before: &Value<'_>, after: &Value<'_>) {
    let top = Position::default();
    let mut is_in_before = add_by_shape(secrets, top, before);
    let mut is_in_after = add_by_shape(secrets, top, after);
    for (key, old, new) in before.paired_entries(after) {
        let is_in_old = add_entry(secrets, top, key, old);
        is_in_before |= is_in_old;
        is_in_after |= if old == new { is_in_old } else { add_entry(secrets, top, key, new) };
    }
    add_derived(secrets, before, is_in_before);
    add_derived(secrets, after, is_in_after);
}

/// What a resource makes out of its secrets: checksums, and Helm's copies.
fn add_derived(secrets: &mut Secrets, resource: &Value<'_>, holds_secret: bool) {
    if holds_secret && resource.entry("chart").is_some() {
        add_helm_copies(secrets, resource);
    }
    let mut digests = Vec::new();
    resource.entries().for_each(|(name, value)| find_checksums(name, value, true, &mut digests));
    if holds_secret {
        secrets.values.extend(digests);
    } else if !digests.is_empty() {
        let texts = resource.children().filter_map(Value::as_str).map(str::to_owned).collect();
        secrets.digested.push(Digested { digests, texts });
    }
}

/// Says whether there was any secret.
pub fn add_named(secrets: &mut Secrets, name: &str, value: &Value<'_>) -> bool {
    add_value(secrets, Position::default().enter(name), value)
}

fn add_value(secrets: &mut Secrets, at: Position<'_>, value: &Value<'_>) -> bool {
    match value.kind() {
        Kind::Number(digits) if value.is_sensitive() && at.depth == 0 => secrets.add_text(digits),
        Kind::Number(digits) if at.place.names_number() => add_suspect(secrets, at.key, digits),
        Kind::Number(digits) if value.is_sensitive() => add_part(secrets, at.key, digits, false),
        Kind::String(text) if !text.is_empty() => add_string(secrets, at, value, text),
        Kind::List(items) => {
            let mut found = add_arguments(secrets, at.key, items);
            for item in items {
                found |= add_value(secrets, at, item);
            }
            found
        }
        Kind::Map(_) => {
            let mut found = add_by_shape(secrets, at, value);
            for (key, entry) in value.entries() {
                found |= add_entry(secrets, at, key, entry);
            }
            found
        }
        _ => false,
    }
}

/// What the entries of a map give away together.
fn add_by_shape(secrets: &mut Secrets, at: Position<'_>, map: &Value<'_>) -> bool {
    add_pair(secrets, at, map) | add_manifest_data(secrets, map)
}

fn add_entry<'k>(secrets: &mut Secrets, map: Position<'k>, key: &'k str, entry: &Value<'_>) -> bool {
    let can_hold_secret = !entry.is_zero() && !matches!(entry.kind(), Kind::Bool(_) | Kind::Unknown);
    can_hold_secret && add_value(secrets, map.enter(key), entry)
}

fn add_string(secrets: &mut Secrets, at: Position<'_>, value: &Value<'_>, text: &str) -> bool {
    let is_whole_secret = value.is_sensitive() && at.depth == 0 || at.place.names_secret(text);
    let mut found = is_whole_secret && secrets.add_text(text);
    if value.is_sensitive() && at.depth > 0 {
        found |= add_part(secrets, at.key, text, text.len() >= SHORTEST_EMBEDDED);
    } else if at.place.is_among_secrets(text) {
        found |= add_suspect(secrets, at.key, text);
    } else if at.place.is_script() && text.len() >= SHORTEST_SCRIPT && !is_hex_checksum(text) {
        secrets.add_text(text);
    }
    if is_whole_secret || at.place.is_script() {
        add_decoded(secrets, text);
    }
    match value.embedded_json().filter(|_| at.depth < DEEPEST_WRAPPING) {
        Some(document) => {
            found | add_value(secrets, Position { depth: at.depth + 1, ..Position::default() }, &document)
        }
        None => found | add_from_text(secrets, text, is_whole_secret),
    }
}

fn add_from_text(secrets: &mut Secrets, text: &str, is_secret: bool) -> bool {
    let mut found = false;
    for range in credentials(text).into_iter().chain(assignments::named_values(text)) {
        found = true;
        add_if_distinctive(secrets, &text[range]);
    }
    for line in outline::lines(text) {
        if line.is_secret || line.place.names_secret(line.value) {
            found = true;
            add_if_distinctive(secrets, line.value);
        } else if is_secret {
            // The file may as well be a list of `NAME=VALUE`.
            let assigned = line.value.split_once('=').filter(|(_, value)| line.key.is_empty() && value.len() > 1);
            let (key, value) = assigned.unwrap_or((line.key, line.value));
            let value = value.trim().trim_matches('"');
            add_part(secrets, key.trim(), value, looks_generated(value));
        }
    }
    found
}

/// A part of a secret document, which may turn up again in a copy with another syntax.
fn add_part(secrets: &mut Secrets, key: &str, text: &str, is_secret_anywhere: bool) -> bool {
    if is_cloud_vocabulary(text) {
        return false;
    }
    if text.len() >= SHORTEST_KEYED && !key.is_empty() && !is_descriptive(key) {
        secrets.document_parts.add(key, text);
    }
    is_secret_anywhere && secrets.add_text(text)
}

/// A value that only its surroundings make a secret. If it is a word such as "admin", its copies are no secrets.
fn add_suspect(secrets: &mut Secrets, key: &str, text: &str) -> bool {
    secrets.keyed.add(key, text);
    add_if_distinctive(secrets, text);
    true
}

fn add_if_distinctive(secrets: &mut Secrets, text: &str) {
    let is_name = text.len() < 20 && text.bytes().all(|c| c.is_ascii_alphabetic() || b"-_. ".contains(&c));
    if text.len() >= SHORTEST_INSIDE_PROSE && !is_name && !is_cloud_vocabulary(text) {
        secrets.add_text(text);
    }
}

/// What a secret in base64 stands for.
fn add_decoded(secrets: &mut Secrets, text: &str) {
    if let Some(decoded) = BASE64_STANDARD.decode(text).ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
        add_if_distinctive(secrets, &decoded);
        add_from_text(secrets, &decoded, false);
    }
}

/// `["--password", "x"]`
fn add_arguments(secrets: &mut Secrets, key: &str, arguments: &[Value<'_>]) -> bool {
    let is_flag = |text: &str| text.starts_with('-') && !text.contains('=');
    let mut found = false;
    for (flag, value) in arguments.iter().zip(arguments.iter().skip(1)) {
        if flag.as_str().is_some_and(|flag| is_flag(flag) && is_secret_name(flag) && ends_in_secret_word(flag))
            && let Some(text) = value.as_text().filter(|text| !is_flag(text) && !is_reference(text))
        {
            found = add_suspect(secrets, key, text);
        }
    }
    found
}

fn add_pair(secrets: &mut Secrets, at: Position<'_>, map: &Value<'_>) -> bool {
    let mut found = false;
    for (name_key, value_key) in PAIRS {
        let Some(name) = map.get(name_key).as_str().filter(|name| is_secret_name(name)) else { continue };
        let value = map.get(value_key);
        let named = Position { key: value_key, place: KeyContext::default().enter(name), ..at };
        // A `key` is as often that of a tag or a label, whose value other objects share.
        found |= match value.as_str().filter(|text| name_key != "name" && !is_reference(text)) {
            Some(text) => add_suspect(secrets, value_key, text),
            None if value.as_text().is_some() => add_value(secrets, named, value),
            None => add_texts(secrets, value_key, value),
        };
    }
    found
}

/// The data of a Kubernetes Secret.
fn add_manifest_data(secrets: &mut Secrets, manifest: &Value<'_>) -> bool {
    manifest.get("kind").as_str() == Some("Secret")
        && add_texts(secrets, "data", manifest.get("data"))
            | add_texts(secrets, "stringData", manifest.get("stringData"))
}

fn add_texts(secrets: &mut Secrets, key: &str, value: &Value<'_>) -> bool {
    let mut found = false;
    if let Some(text) = value.as_text() {
        add_decoded(secrets, text);
        found = add_suspect(secrets, key, text);
    }
    for (key, member) in value.entries().chain(value.items().iter().map(|item| (key, item))) {
        found |= add_texts(secrets, key, member);
    }
    found
}

/// Helm keeps the merged values as JSON, and renders them into the notes and the manifest, all without marks.
fn add_helm_copies(secrets: &mut Secrets, release: &Value<'_>) {
    if !release.has_sensitive() {
        return;
    }
    for (key, path) in [("values", "metadata.values"), ("notes", "metadata.notes"), ("manifest", "manifest")] {
        for text in release.select(path).into_iter().filter_map(Value::as_str) {
            secrets.keyed.add(key, text);
        }
    }
}

/// Deep in an object, a bare hexadecimal number is as likely a commit or an image, so there its name must tell.
fn find_checksums(name: &str, value: &Value<'_>, any_name: bool, found: &mut Vec<String>) {
    if let Some(text) = value.as_str() {
        let is_checksum = any_name && is_hex_checksum(text) || text.len() >= 8 && is_checksum_name(name);
        found.extend(is_checksum.then(|| text.to_owned()));
    }
    let is_trigger = TRIGGERS.contains(&name);
    value.items().iter().for_each(|item| find_checksums(name, item, is_trigger, found));
    value.entries().for_each(|(key, entry)| find_checksums(key, entry, is_trigger, found));
}
