//! Types as JSON, and values as JSON by their type, as states and providers spell them.
//!
//! Where the type is `any`, a value brings its own: `{"value": ["a"], "type": ["set", "string"]}`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use super::{Attribute, Data, Entries, Number, Type, Value};
use crate::lang::Edition;
use crate::lang::error::{At, Result, error, fail};

const NOT_A_TYPE: &str = "a type is not written as the engines write one";

/// `"string"`, `["list", "number"]`, `["object", {"name": "dynamic"}]` and so on.
impl Serialize for Type {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        match self {
            Self::Any => out.serialize_str("dynamic"),
            Self::String => out.serialize_str("string"),
            Self::Number => out.serialize_str("number"),
            Self::Bool => out.serialize_str("bool"),
            Self::List(member) => ("list", member).serialize(out),
            Self::Set(member) => ("set", member).serialize(out),
            Self::Map(member) => ("map", member).serialize(out),
            Self::Tuple(members) => ("tuple", members).serialize(out),
            Self::Object(attributes) => {
                let kinds: BTreeMap<_, _> = attributes.iter().map(|(name, it)| (name, &it.kind)).collect();
                let optional = attributes.iter().filter(|(_, it)| it.default.is_some());
                let optional: Vec<_> = optional.map(|(name, _)| name).collect();
                match optional.is_empty() {
                    true => ("object", kinds).serialize(out),
                    false => ("object", kinds, optional).serialize(out),
                }
            }
        }
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        Self::from_spelling(&Value::deserialize(input)?).map_err(de::Error::custom)
    }
}

impl Type {
    /// `spelling` is a type's JSON, read as a plain value.
    fn from_spelling(spelling: &Value) -> Result<Self> {
        let parts = spelling.items().unwrap_or(std::slice::from_ref(spelling));
        let (name, arguments) = parts.split_first().ok_or_else(|| error!("{NOT_A_TYPE}"))?;
        Ok(match (name.as_str().unwrap_or_default(), arguments) {
            ("dynamic", []) => Self::Any,
            ("string", []) => Self::String,
            ("number", []) => Self::Number,
            ("bool", []) => Self::Bool,
            ("list", [member]) => Self::list(Self::from_spelling(member)?),
            ("set", [member]) => Self::set(Self::from_spelling(member)?),
            ("map", [member]) => Self::map(Self::from_spelling(member)?),
            ("tuple", [members]) => {
                let members = members.to_items().at(NOT_A_TYPE)?.iter().map(Self::from_spelling);
                Self::Tuple(Arc::new(members.collect::<Result<_>>()?))
            }
            ("object", [attributes]) => Self::object_from_spelling(attributes, &[])?,
            ("object", [attributes, optional]) => {
                Self::object_from_spelling(attributes, optional.to_items().at(NOT_A_TYPE)?)?
            }
            _ => fail!("{NOT_A_TYPE}"),
        })
    }

    fn object_from_spelling(spellings: &Value, optional: &[Value]) -> Result<Self> {
        let mut attributes = BTreeMap::new();
        for (name, spelling) in spellings.to_entries().at(NOT_A_TYPE)? {
            attributes.insert(name.clone(), Attribute { kind: Self::from_spelling(spelling)?, default: None });
        }
        for name in optional.iter().filter_map(Value::as_str) {
            if let Some(attribute) = attributes.get_mut(name) {
                attribute.default = Some(Data::Null(attribute.kind.without_optional()).into());
            }
        }
        Ok(Self::Object(Arc::new(attributes)))
    }
}

/// Serializes a value by a type. Secrets are written in the clear, and unknowns as null.
#[derive(Clone, Copy)]
pub struct TypedJson<'a> {
    value: &'a Value,
    kind: &'a Type,
}

impl Serialize for TypedJson<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        let Self { value, kind } = *self;
        match (kind, value.items(), value.entries()) {
            (Type::Any, ..) => serialize_with_type(value, out),
            (Type::List(member) | Type::Set(member), Some(items), _) => {
                out.collect_seq(items.iter().map(|item| item.typed_json(member)))
            }
            (Type::Tuple(members), Some(items), _) if members.len() == items.len() => {
                out.collect_seq(items.iter().zip(members.iter()).map(|(item, member)| item.typed_json(member)))
            }
            (Type::Map(member), _, Some(entries)) => {
                out.collect_map(entries.iter().map(|(key, entry)| (key, entry.typed_json(member))))
            }
            (Type::Object(attributes), _, Some(_)) => {
                out.collect_map(attributes.iter().map(|(name, it)| (name, value.get(name).typed_json(&it.kind))))
            }
            _ => serialize_without_exponent(value, out),
        }
    }
}

/// The engines write 0.0000001 where plain JSON has 1e-7.
fn serialize_without_exponent<S: Serializer>(value: &Value, out: S) -> std::result::Result<S::Ok, S::Error> {
    match &value.data {
        Data::Number(Number::Double(double)) => {
            RawValue::from_string(double.to_string()).map_err(ser::Error::custom)?.serialize(out)
        }
        _ => value.serialize(out),
    }
}

fn serialize_with_type<S: Serializer>(value: &Value, out: S) -> std::result::Result<S::Ok, S::Error> {
    let own = value.type_of();
    if own == Type::Any {
        return out.serialize_unit();
    }
    let mut wrapper = out.serialize_map(Some(2))?;
    wrapper.serialize_entry("value", &value.typed_json(&own))?;
    wrapper.serialize_entry("type", &own)?;
    wrapper.end()
}

impl Value {
    pub fn typed_json<'a>(&'a self, kind: &'a Type) -> TypedJson<'a> {
        TypedJson { value: self, kind }
    }

    /// Reads what [`Value::typed_json`] writes. An attribute that the JSON lacks is null.
    pub fn from_typed_json(json: &RawValue, kind: &Type) -> Result<Self> {
        Self::from_json(json)?.read_as(kind)
    }

    /// `self` is typed JSON, read as a plain value.
    fn read_as(&self, kind: &Type) -> Result<Self> {
        if self.is_null() {
            return Ok(Data::Null(kind.without_optional()).into());
        }
        let members_as = |member: &Type| self.members().map(|it| it.read_as(member)).collect::<Result<Vec<_>>>();
        match kind {
            Type::Any => self.get("value").read_as(&Type::from_spelling(self.get("type"))?),
            Type::String | Type::Number | Type::Bool => Edition::Terraform.convert(self, kind),
            Type::List(member) => {
                let items = self.to_items().and_then(|_| members_as(member))?;
                Ok(Self::list(member.decided_by(&items), items))
            }
            Type::Set(member) => {
                let items = self.to_items().and_then(|_| members_as(member))?;
                Ok(Edition::Terraform.set(member.decided_by(&items), items))
            }
            Type::Map(member) => {
                let keys = self.to_entries()?.keys().cloned();
                let entries = members_as(member)?;
                Ok(Self::map(member.decided_by(&entries), keys.zip(entries).collect()))
            }
            Type::Tuple(members) => {
                let items = self.to_items()?;
                if items.len() != members.len() {
                    fail!("a list of {} items is needed", members.len());
                }
                let items = items.iter().zip(members.iter()).map(|(item, member)| item.read_as(member));
                Ok(Self::tuple(items.collect::<Result<_>>()?))
            }
            Type::Object(attributes) => self.read_as_object(attributes),
        }
    }

    fn read_as_object(&self, attributes: &BTreeMap<String, Attribute>) -> Result<Self> {
        let is_extra = |(name, entry): &(&String, &Self)| !attributes.contains_key(*name) && !entry.is_null();
        if let Some((name, _)) = self.to_entries()?.iter().find(is_extra) {
            fail!("the type has no attribute `{name}`");
        }
        let mut entries = Entries::new();
        for (name, attribute) in attributes {
            entries.insert(name.clone(), self.get(name).read_as(&attribute.kind).at(name)?);
        }
        Ok(Self::object(entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(json: &str, kind: &str) -> Result<(Value, Type)> {
        let kind: Type = serde_json::from_str(kind).unwrap();
        Ok((Value::from_typed_json(serde_json::from_str(json).unwrap(), &kind)?, kind))
    }

    #[test]
    fn values_and_types_come_back_as_they_were_written() {
        for (json, spelling) in [
            ("null", r#""dynamic""#),
            (r#"{"value":null,"type":"string"}"#, r#""dynamic""#),
            (r#"[{"a":null}]"#, r#"["set",["object",{"a":"dynamic"}]]"#),
            ("[0.1,123456789012345678901234567890]", r#"["list","number"]"#),
            (r#"{"k":{"value":["a",true],"type":["tuple",["string","bool"]]}}"#, r#"["map","dynamic"]"#),
            (r#"{"type":"a","value":[]}"#, r#"["object",{"type":"string","value":["set","bool"]},["type"]]"#),
        ] {
            let (value, kind) = read(json, spelling).unwrap();
            assert_eq!(serde_json::to_string(&value.typed_json(&kind)).unwrap(), json);
            assert_eq!(serde_json::to_string(&kind).unwrap(), spelling);
        }
    }

    #[test]
    fn a_value_takes_the_type_that_it_brings() {
        let (value, _) = read(r#"[{"value":["b","a"],"type":["set","string"]}]"#, r#"["list","dynamic"]"#).unwrap();
        assert_eq!(value.type_of(), Type::list(Type::set(Type::String)));
    }

    #[test]
    fn json_of_another_type_is_refused() {
        for (json, spelling) in [
            (r#""bare""#, r#""dynamic""#),
            ("{}", r#"["list","string"]"#),
            ("[1]", r#"["tuple",[]]"#),
            (r#"{"extra":1}"#, r#"["object",{}]"#),
        ] {
            assert!(read(json, spelling).is_err(), "{json}");
        }
    }
}
