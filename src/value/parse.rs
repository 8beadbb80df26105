//! What reading JSON needs: errors that quote nothing, borrowed objects, and the plan's masks.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer};
use serde_json::error::Category;
use serde_with::{As, DefaultOnNull, Map, Same};

use super::{Kind, RawJson, Value};

/// Far above any real resource, and low enough that walking a value cannot exhaust the stack.
pub const DEEPEST: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    #[error("a value is nested deeper than the limit of {DEEPEST} levels")]
    TooDeep,
    #[error("a value is not valid JSON")]
    Invalid,
}

/// Describes a JSON error without serde's habit of quoting the offending value, which may be a secret.
pub fn json_error(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let names_no_value = ["missing field", "duplicate field"].iter().any(|start| message.starts_with(start));
    match error.classify() {
        Category::Data if !names_no_value => {
            format!("a value of the wrong kind at line {} column {}", error.line(), error.column())
        }
        _ => message,
    }
}

/// A string that is copied only when it holds escapes. A bare `Cow` inside a collection is always copied.
#[derive(Debug, Deserialize)]
pub struct Borrowed<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// The entries of a JSON object, sorted by key.
pub struct Entries<'a, T>(pub Vec<(Cow<'a, str>, T)>);

/// The engines sort keys already. Of a repeated key the last one counts, as it does for them.
pub fn sort_entries<T>(entries: &mut Vec<(Cow<'_, str>, T)>) {
    if !entries.is_sorted_by(|a, b| compare_keys(&a.0, &b.0).is_lt()) {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
    }
}

/// The order of `str`. Keys mostly differ in their first bytes, where a loop beats a call to `memcmp`.
pub(super) fn compare_keys(a: &str, b: &str) -> std::cmp::Ordering {
    a.bytes().cmp(b.bytes())
}

/// Whether a string starts as a JSON object or array does.
pub(super) fn may_embed_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

impl<T> Entries<'_, T> {
    pub fn get(&self, key: &str) -> Option<&T> {
        let position = self.0.binary_search_by(|(name, _)| name.as_ref().cmp(key)).ok()?;
        self.0.get(position).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.0.iter().map(|(key, value)| (key.as_ref(), value))
    }
}

impl<T> Default for Entries<'_, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Entries<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let pairs: Vec<(Borrowed<'a>, T)> = As::<DefaultOnNull<Map<Same, Same>>>::deserialize(deserializer)?;
        let mut entries: Vec<_> = pairs.into_iter().map(|(Borrowed(key), value)| (key, value)).collect();
        sort_entries(&mut entries);
        entries.shrink_to_fit();
        Ok(Self(entries))
    }
}

impl<'a> Value<'a> {
    pub fn from_json(json: &'a str) -> Result<Self, ValueError> {
        let raw = RawJson::validate(json).ok_or(ValueError::Invalid)?;
        Self::open(raw)
    }

    /// The object or array that a string holds as JSON, such as an IAM policy. It keeps the string's mark.
    pub fn embedded_json(&self) -> Option<Value<'_>> {
        let text = self.as_str().filter(|text| may_embed_json(text))?;
        let mut inner = Value::from_json(text).ok()?;
        if self.sensitive {
            inner.mark_sensitive();
        }
        Some(inner)
    }

    /// Puts back the unknown values that `after` leaves out or writes as null.
    pub fn apply_unknown_mask(&mut self, mask: Value<'a>) {
        if !mask.flags_anything() {
            return;
        }
        match (&mut self.kind, mask.kind) {
            (Kind::Map(entries), Kind::Map(masks)) => {
                let known = entries.len();
                for (key, mask) in masks.into_iter().filter(|(_, mask)| mask.flags_anything()) {
                    let position = entries[..known].binary_search_by(|(name, _)| name.cmp(&key)).unwrap_or_else(|_| {
                        entries.push((key, Value::default()));
                        entries.len() - 1
                    });
                    entries[position].1.apply_unknown_mask(mask);
                }
                entries.sort_by(|a, b| a.0.cmp(&b.0));
                entries.shrink_to_fit();
            }
            (Kind::List(items), Kind::List(masks)) => {
                items.resize_with(items.len().max(masks.len()), Value::default);
                items.iter_mut().zip(masks).for_each(|(item, mask)| item.apply_unknown_mask(mask));
            }
            (kind @ Kind::Null, masks @ (Kind::Map(_) | Kind::List(_))) => {
                *kind = if matches!(masks, Kind::Map(_)) { Kind::Map(Vec::new()) } else { Kind::List(Vec::new()) };
                self.apply_unknown_mask(masks.into());
            }
            (kind, _) => *kind = Kind::Unknown,
        }
    }

    /// Marks what `mask` flags. A flagging mask whose shape does not fit marks the whole value.
    pub fn apply_sensitive_mask(&mut self, mask: &Value<'_>) {
        match (&mut self.kind, &mask.kind) {
            (Kind::Map(entries), Kind::Map(_)) => {
                for (key, mask) in mask.entries().filter(|(_, mask)| mask.flags_anything()) {
                    if let Ok(position) = entries.binary_search_by(|(name, _)| compare_keys(name, key)) {
                        entries[position].1.apply_sensitive_mask(mask);
                    }
                }
            }
            (Kind::List(items), Kind::List(masks)) => {
                items.iter_mut().zip(masks).for_each(|(item, mask)| item.apply_sensitive_mask(mask));
            }
            _ if mask.flags_anything() => self.mark_sensitive(),
            _ => {}
        }
    }

    pub fn mark_sensitive(&mut self) {
        self.sensitive = true;
        match &mut self.kind {
            Kind::List(items) => items.iter_mut().for_each(Self::mark_sensitive),
            Kind::Map(entries) => entries.iter_mut().for_each(|(_, value)| value.mark_sensitive()),
            _ => {}
        }
    }

    fn flags_anything(&self) -> bool {
        matches!(self.kind, Kind::Bool(true)) || self.children().any(Self::flags_anything)
    }
}
