//! What counts as a secret. [`Secrets`] gathers those of a plan, so that their unmarked copies can be hidden too.

mod assignments;
mod copies;
mod encodings;
pub(super) mod first_edition;
mod gather;
mod known;
mod names;
mod outline;
mod place;
mod shapes;
mod words;

use std::collections::{HashMap, HashSet};

use copies::Copies;
pub(super) use copies::{SHORTEST_INSIDE_PROSE, is_word};
use foldhash::fast::RandomState;
pub(super) use known::Known;
pub(super) use place::KeyContext;
pub(super) use shapes::is_start_up_script;

use super::{Kind, Value};

/// Which rules say what a secret is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Edition {
    /// Only for matching stored fingerprints: see [`first_edition`].
    First,
    #[default]
    Current,
}

#[derive(Clone, Default)]
pub struct Secrets {
    edition: Edition,
    values: HashSet<String, RandomState>,
    /// Texts that are too common to hide everywhere.
    keyed: Keyed,
    /// The parts of secret documents, which are secrets only in other documents.
    document_parts: Keyed,
    digested: Vec<Digested>,
}

/// Texts, each with the keys under which it is a secret.
#[derive(Clone, Default)]
pub(super) struct Keyed(HashMap<String, HashSet<String>, RandomState>);

impl Keyed {
    fn add(&mut self, key: &str, text: &str) {
        self.0.entry(text.to_owned()).or_default().insert(key.to_owned());
    }

    pub fn has(&self, key: &str, text: &str) -> bool {
        self.0.get(text).is_some_and(|keys| keys.contains(key))
    }

    /// Whether any member of `value`, at any depth, is one of these.
    pub fn has_any_of(&self, key: &str, value: &Value<'_>) -> bool {
        value.as_text().is_some_and(|text| self.has(key, text))
            || value.items().iter().any(|item| self.has_any_of(key, item))
            || value.entries().any(|(key, entry)| self.has_any_of(key, entry))
    }

    fn count(&self) -> usize {
        self.0.values().map(HashSet::len).sum()
    }

    fn extend(&mut self, other: Self) {
        for (text, keys) in other.0 {
            self.0.entry(text).or_default().extend(keys);
        }
    }
}

/// A resource's checksums, which are secrets if one of its texts turns out to be an unmarked copy of one.
#[derive(Clone)]
struct Digested {
    digests: Vec<String>,
    texts: Vec<String>,
}

impl Secrets {
    pub fn new(edition: Edition) -> Self {
        Self { edition, ..Self::default() }
    }

    /// Whether an object's JSON is worth opening although no mask flags anything in it.
    pub fn may_be_in(&self, json: &str, has_mask: bool) -> bool {
        match self.edition {
            Edition::First => first_edition::may_hold_secret(json, has_mask),
            Edition::Current => names::mentions_secret(json),
        }
    }

    /// Adds what is secret in a resource and, if there is any, the resource's checksums.
    pub fn add_resource(&mut self, resource: &Value<'_>) {
        match self.edition {
            Edition::First => first_edition::add_resource(self, resource),
            Edition::Current => gather::add_resource(self, resource),
        }
    }

    /// As [`Self::add_resource`], for a resource before and after a change.
    pub fn add_sides(&mut self, before: &Value<'_>, after: &Value<'_>) {
        let is_object = |side: &Value<'_>| matches!(side.kind(), Kind::Map(_));
        if self.edition == Edition::Current && is_object(before) && is_object(after) {
            return gather::add_sides(self, before, after);
        }
        self.add_resource(before);
        self.add_resource(after);
    }

    /// Adds what is secret in a value stored under `name`.
    pub fn add_named(&mut self, name: &str, value: &Value<'_>) {
        match self.edition {
            Edition::First => first_edition::add_named(self, name, value, true),
            Edition::Current => gather::add_named(self, name, value),
        };
    }

    /// Says whether the text can be a secret at all. Stored fingerprints rest on the spellings that this adds.
    fn add_text(&mut self, text: &str) -> bool {
        if text.trim().is_empty() || matches!(text, "true" | "false") {
            return false;
        }
        // A copy may have lost its final newline, or sit escaped inside JSON or an address.
        self.values.insert(text.to_owned());
        self.values.extend((text.trim() != text).then(|| text.trim().to_owned()));
        if text.contains(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '.' | '/' | ' ')) {
            let json = serde_json::to_string(text).unwrap_or_default();
            let go_json = json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
            for quoted in [json, go_json, crate::address::quote(text)] {
                self.values.extend(quoted.strip_prefix('"').and_then(|q| q.strip_suffix('"')).map(str::to_owned));
            }
        }
        if self.edition == Edition::Current {
            self.values.extend(encodings::other_spellings(text));
        }
        true
    }

    /// Grows whenever anything new is added.
    pub fn count(&self) -> usize {
        self.values.len() + self.keyed.count() + self.document_parts.count() + self.digested.len()
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.values.extend(other.values);
        self.digested.extend(other.digested);
        self.keyed.extend(other.keyed);
        self.document_parts.extend(other.document_parts);
        self
    }
}

/// How many strings deep JSON is opened, and how many encodings are undone.
pub(super) const DEEPEST_WRAPPING: usize = 3;
