//! A plan's values as CEL values.

use std::any::Any;
use std::collections::{BTreeSet, HashMap};

use cel::common::types::{CelBool, CelBytes, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::types::{Type, UNKNOWN_TYPE};
use cel::common::value::{StaticVal, Val};

use super::tally::SCANNED_BYTES_PER_STEP;
use crate::plan::Change;
use crate::value::{AttrPath, Kind, Step, Value, diff};

pub type Boxed<'v> = Box<dyn Val + 'v>;

/// Stands in a list or a map for a value that is known only after apply. The operators never let one out.
#[derive(Debug, Clone)]
pub struct Unknown(pub AttrPath);

impl StaticVal for Unknown {}

impl Val for Unknown {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static TYPE: Type = UNKNOWN_TYPE;
        &TYPE
    }

    fn clone_as_boxed<'v>(&self) -> Boxed<'v> {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

/// An object with only the `wanted` attributes: converting them all would take most of a rule's time.
pub fn object(value: &Value<'_>, wanted: &dyn Fn(&str) -> bool) -> Boxed<'static> {
    convert(value, &mut AttrPath::default(), wanted)
}

fn convert(value: &Value<'_>, path: &mut AttrPath, wanted: &dyn Fn(&str) -> bool) -> Boxed<'static> {
    // The keys inside a sensitive attribute are part of the secret, so a path ends at the attribute.
    let is_named = !value.is_sensitive() || path.0.is_empty();
    let mut member = |step: Step, member: &Value<'_>| {
        let around = path.0.len();
        path.0.extend(is_named.then_some(step));
        let converted = convert(member, path, &|_| true);
        path.0.truncate(around);
        converted
    };
    match value.kind() {
        Kind::Null => Box::new(CelNull),
        Kind::Unknown => Box::new(Unknown(path.clone())),
        Kind::Bool(flag) => Box::new(CelBool::from(*flag)),
        Kind::String(text) => Box::new(CelString::from(text.to_string())),
        Kind::Number(digits) => match (digits.parse::<i64>(), digits.parse::<f64>()) {
            (Ok(whole), _) => Box::new(CelInt::from(whole)),
            (_, Ok(real)) if digits.contains(['.', 'e', 'E']) => Box::new(CelDouble::from(real)),
            // A double would hide a change to a long integer; its digits still compare as a number.
            _ => Box::new(CelString::from(digits.to_string())),
        },
        Kind::List(items) => list(items.iter().enumerate().map(|(index, item)| member(Step::Index(index), item))),
        Kind::Map(_) => {
            let entries = value.entries().filter(|(key, _)| wanted(key)).map(|(key, entry)| {
                (CelMapKey::String(key.to_owned().into()), member(Step::Key(key.to_owned()), entry))
            });
            Box::new(CelMap::from(entries.collect::<HashMap<_, _>>()))
        }
    }
}

pub fn list<'v>(items: impl IntoIterator<Item = Boxed<'v>>) -> Boxed<'v> {
    Box::new(CelList::from(Vec::from_iter(items)))
}

/// Each path that changes or becomes unknown, and each path above one: `tags.owner` and `tags`.
pub fn changed_paths(change: &Change<'_>) -> Boxed<'static> {
    let differences = diff(change.before(), change.after(), &|_, value| value.as_str().is_some());
    let mut paths = BTreeSet::new();
    for mut path in differences.into_iter().map(|difference| difference.path) {
        while !path.0.is_empty() && paths.insert(path.to_string()) {
            path.0.pop();
        }
    }
    list(paths.into_iter().map(|path| Box::new(CelString::from(path)) as Boxed<'_>))
}

/// Roughly what it costs to copy a value, in steps.
pub fn weight(value: &dyn Val) -> usize {
    let inside = if let Some(items) = value.downcast_ref::<CelList<'_>>() {
        items.inner().iter().map(|item| weight(item.as_ref())).sum()
    } else if let Some(entries) = value.downcast_ref::<CelMap<'_>>() {
        entries.inner().iter().map(|(key, entry)| weight(key.inner()) + weight(entry.as_ref())).sum()
    } else {
        length(value) / SCANNED_BYTES_PER_STEP
    };
    inside + 1
}

/// How many bytes a string or a bytes value has. Anything else has none.
pub fn length(value: &dyn Val) -> usize {
    let of_text = value.downcast_ref::<CelString<'_>>().map(|text| text.len());
    of_text.or_else(|| value.downcast_ref::<CelBytes<'_>>().map(|bytes| bytes.inner().len())).unwrap_or(0)
}
