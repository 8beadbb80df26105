//! Values and their masks as `show -json` prints them.

use std::collections::BTreeMap;

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::value::{AttrPath, Kind, Step, Value};

/// A value with its exact digits. What is unknown is left out of an object, and is null elsewhere.
pub struct Known<'v>(pub &'v Value<'v>);

impl Serialize for Known<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.kind() {
            Kind::Null | Kind::Unknown => serializer.serialize_none(),
            Kind::Bool(flag) => serializer.serialize_bool(*flag),
            Kind::Number(digits) => {
                serde_json::from_str::<&RawValue>(digits).map_err(S::Error::custom)?.serialize(serializer)
            }
            Kind::String(text) => serializer.serialize_str(text),
            Kind::List(items) => serializer.collect_seq(items.iter().map(Known)),
            Kind::Map(_) => {
                let known = self.0.entries().filter(|(_, entry)| !entry.is_unknown());
                serializer.collect_map(known.map(|(key, entry)| (key, Known(entry))))
            }
        }
    }
}

/// The parts of a value that are flagged, as unknown or as sensitive.
#[derive(serde::Serialize)]
#[serde(untagged)]
pub enum Mask {
    Whole(bool),
    Items(Vec<Mask>),
    Entries(BTreeMap<String, Mask>),
}

impl Mask {
    const NOTHING: Self = Self::Whole(false);

    /// Flags each part of `value` that passes `test`.
    pub fn of_parts(value: &Value<'_>, test: fn(&Value<'_>) -> bool) -> Self {
        if test(value) {
            return Self::Whole(true);
        }
        let items: Vec<_> = value.items().iter().map(|item| Self::of_parts(item, test)).collect();
        if items.iter().any(Self::flags_anything) {
            return Self::Items(items);
        }
        let entries = value.entries().map(|(key, entry)| (key, Self::of_parts(entry, test)));
        let flagged: BTreeMap<_, _> =
            entries.filter(|(_, mask)| mask.flags_anything()).map(|(key, mask)| (key.to_owned(), mask)).collect();
        if flagged.is_empty() { Self::NOTHING } else { Self::Entries(flagged) }
    }

    /// Like the engine, it passes over a path that `value` does not have.
    pub fn of_paths(value: &Value<'_>, paths: impl IntoIterator<Item = AttrPath>) -> Self {
        let mut mask = Self::NOTHING;
        for path in paths.into_iter().filter(|path| has_path(value, path)) {
            mask.flag(&path.0);
        }
        mask
    }

    /// Whether the part at the end of `steps` is flagged, or lies inside one that is.
    pub fn covers(&self, steps: &[Step]) -> bool {
        let inner = match (self, steps.first()) {
            (Self::Whole(is_flagged), _) => return *is_flagged,
            (Self::Items(items), Some(Step::Index(index))) => items.get(*index),
            (Self::Entries(entries), Some(Step::Key(key))) => entries.get(key),
            _ => None,
        };
        inner.is_some_and(|inner| inner.covers(&steps[1..]))
    }

    /// A list or a map is only ever made around something flagged.
    fn flags_anything(&self) -> bool {
        !matches!(self, Self::Whole(false))
    }

    /// The value must have a part at the end of `steps`.
    pub fn flag(&mut self, steps: &[Step]) {
        let Some((step, rest)) = steps.split_first() else { return *self = Self::Whole(true) };
        if !self.flags_anything() {
            *self = match step {
                Step::Index(_) => Self::Items(Vec::new()),
                Step::Key(_) => Self::Entries(BTreeMap::new()),
            };
        }
        match (self, step) {
            (Self::Items(items), Step::Index(index)) => {
                items.resize_with(items.len().max(index + 1), || Self::NOTHING);
                items[*index].flag(rest);
            }
            (Self::Entries(entries), Step::Key(key)) => entries.entry(key.clone()).or_insert(Self::NOTHING).flag(rest),
            _ => {}
        }
    }
}

fn has_path(value: &Value<'_>, path: &AttrPath) -> bool {
    let reached = path.0.iter().try_fold(value, |holder, step| match step {
        Step::Key(key) => holder.entry(key),
        Step::Index(index) => holder.items().get(*index),
    });
    reached.is_some()
}

/// One part of the JSON plan, written out so that the values it was made from can be dropped.
pub type Part = Box<RawValue>;

pub fn part(content: &impl Serialize) -> Result<Part, super::SavedPlanError> {
    serde_json::value::to_raw_value(content).map_err(|_| super::SavedPlanError::Damaged("a number is not valid"))
}
