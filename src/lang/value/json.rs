//! Values as plain JSON, which has no types, marks or unknowns.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::number::OUT_OF_RANGE;
use super::{Data, Entries, Number, Value};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::limits;

const NOT_JSON: &str = "not valid JSON";

/// Reads JSON as `main.json` does, refusing a repeated key and a number that does not fit in 64 bits.
pub fn parse_json(text: &str) -> Result<Value> {
    // Every JSON value is a `Value`, so no error here quotes one.
    let value: Value = serde_json::from_str(text).map_err(|cause| match cause.to_string() {
        cause if cause.starts_with("recursion") => {
            error!("nested more than the limit of {} levels deep", limits::NESTING)
        }
        cause => error!("not valid JSON: {cause}"),
    })?;
    value.within_limits()
}

/// Secrets are written in the clear, and unknowns as null.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        match &self.data {
            Data::Null(_) | Data::Unknown(_) => out.serialize_unit(),
            Data::Bool(flag) => out.serialize_bool(*flag),
            Data::Number(Number::Whole(whole)) => out.serialize_i64(*whole),
            Data::Number(Number::Double(double)) => out.serialize_f64(*double),
            Data::Number(wide) => RawValue::from_string(wide.to_string()).map_err(S::Error::custom)?.serialize(out),
            Data::String(text) => out.serialize_str(text),
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => out.collect_seq(items.iter()),
            Data::Map(entries) | Data::Object(entries) => out.collect_map(entries.iter()),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        input.deserialize_any(AnyJson)
    }
}

struct AnyJson;

impl<'de> Visitor<'de> for AnyJson {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> std::result::Result<Value, E> {
        Ok(Value::default())
    }

    fn visit_bool<E>(self, flag: bool) -> std::result::Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, whole: i64) -> std::result::Result<Value, E> {
        Ok(Number::Whole(whole).into())
    }

    fn visit_u64<E: de::Error>(self, whole: u64) -> std::result::Result<Value, E> {
        self.visit_i64(i64::try_from(whole).map_err(|_| E::custom(OUT_OF_RANGE))?)
    }

    fn visit_f64<E: de::Error>(self, float: f64) -> std::result::Result<Value, E> {
        Number::from_float(float).and_then(|number| number.in_64_bits()).map(Value::from).map_err(E::custom)
    }

    fn visit_str<E>(self, text: &str) -> std::result::Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> std::result::Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = input.next_element()? {
            items.push(item);
        }
        Ok(Value::tuple(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> std::result::Result<Value, A::Error> {
        let mut entries = Entries::new();
        while let Some((key, value)) = input.next_entry::<String, Value>()? {
            if entries.insert(key, value).is_some() {
                return Err(de::Error::custom("a key is written twice in one object"));
            }
        }
        Ok(Value::object(entries))
    }
}

impl Value {
    /// Reads JSON with every digit of its numbers. Of a repeated key, the last counts.
    pub fn from_json(json: &RawValue) -> Result<Self> {
        Self::from_nested_json(json, 0)
    }

    fn from_nested_json(json: &RawValue, depth: u8) -> Result<Self> {
        if depth > limits::NESTING {
            fail!("nested more than the limit of {} levels deep", limits::NESTING);
        }
        let (text, member) = (json.get(), |member| Self::from_nested_json(member, depth + 1));
        Ok(match text.bytes().next() {
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(text).at(NOT_JSON)?;
                Self::tuple(items.into_iter().map(member).collect::<Result<_>>()?)
            }
            Some(b'{') => {
                let entries: BTreeMap<String, &RawValue> = serde_json::from_str(text).at(NOT_JSON)?;
                Self::object(entries.into_iter().map(|(key, it)| Ok((key, member(it)?))).collect::<Result<_>>()?)
            }
            Some(b'-' | b'0'..=b'9') => Number::parse(text).ok_or_else(|| error!("a number is too large"))?.into(),
            _ => serde_json::from_str(text).at(NOT_JSON)?,
        })
    }
}
