//! Reads JSON into regorus's values.
//!
//! Its own reader stops at 32 levels, which a plan with a few nested modules exceeds. This one also stores once the
//! short strings and empty collections that make up most of a plan.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::Arc;

use regorus::Value;
use regorus::value::Object;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::os::threads;
use crate::value::{Entries, json_error};

/// Longer strings are mostly identifiers, which seldom repeat.
const LONGEST_SHARED: usize = 48;
/// About the size of one resource's entry.
const BYTES_PER_OBJECT: usize = 2048;

pub fn value(json: &str) -> Result<Value, String> {
    let mut reader =
        Reader { strings: HashSet::new(), empty_array: Value::new_array(), empty_object: Value::new_object() };
    let mut deserializer = serde_json::Deserializer::from_str(json);
    let value = (&mut reader).deserialize(&mut deserializer);
    value.and_then(|value| deserializer.end().map(|()| value)).map_err(|error| json_error(&error))
}

/// An object with only the members that are wanted.
pub fn members(json: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Value, String> {
    let Entries::<&RawValue>(mut members) = serde_json::from_str(json).map_err(|error| json_error(&error))?;
    members.retain(|(name, _)| is_wanted(name));
    let read = threads::map(json.len() / BYTES_PER_OBJECT, members, |(name, raw)| {
        value(raw.get()).map(|value| (Value::from(&*name), value))
    });
    Ok(read.into_iter().collect::<Result<BTreeMap<_, _>, _>>()?.into())
}

struct Reader {
    strings: HashSet<Arc<str>>,
    empty_array: Value,
    empty_object: Value,
}

impl<'de> DeserializeSeed<'de> for &mut Reader {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        if text.len() > LONGEST_SHARED {
            return Ok(text.into());
        }
        if let Some(shared) = self.strings.get(text) {
            return Ok(Value::String(Arc::clone(shared)));
        }
        let shared: Arc<str> = text.into();
        self.strings.insert(Arc::clone(&shared));
        Ok(Value::String(shared))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(&mut *self)? {
            items.push(item);
        }
        items.shrink_to_fit();
        Ok(if items.is_empty() { self.empty_array.clone() } else { items.into() })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut members = Vec::new();
        while let Some(key) = access.next_key_seed(&mut *self)? {
            members.push((key, access.next_value_seed(&mut *self)?));
        }
        if members.is_empty() {
            return Ok(self.empty_object.clone());
        }
        // Going through `Object` packs the members into a slice.
        Ok(Object::from(BTreeMap::from_iter(members)).into_value())
    }
}
