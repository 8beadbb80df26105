//! Values as JSON, in which one special string stands for an unknown.

use rmpv::Value as Packed;
use serde_json::{Value, json};

use crate::wire::{AttributePath, Diagnostic, DynamicValue, Identity, Selector, Step};

pub const UNKNOWN: &str = "\0unknown";

pub fn unpack(packed: &Option<DynamicValue>) -> Value {
    packed.as_ref().map_or(Value::Null, |it| to_json(rmpv::decode::read_value(&mut &it.msgpack[..]).unwrap()))
}

pub fn pack(value: &Value) -> Option<DynamicValue> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, &from_json(value)).unwrap();
    Some(DynamicValue { msgpack: bytes.into(), ..DynamicValue::default() })
}

fn to_json(packed: Packed) -> Value {
    match packed {
        Packed::Nil => Value::Null,
        Packed::Ext(..) => UNKNOWN.into(),
        Packed::Integer(integer) => integer.as_i64().into(),
        Packed::String(text) => text.into_str().into(),
        Packed::Array(items) => items.into_iter().map(to_json).collect(),
        Packed::Map(pairs) => {
            pairs.into_iter().map(|(key, it)| (key.as_str().unwrap().to_owned(), to_json(it))).collect()
        }
        other => panic!("no schema has a value such as {other}"),
    }
}

fn from_json(value: &Value) -> Packed {
    match value {
        Value::Null => Packed::Nil,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().unwrap().into(),
        Value::String(text) if text == UNKNOWN => Packed::Ext(0, vec![0]),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(from_json).collect(),
        Value::Object(all) => Packed::Map(all.iter().map(|(key, it)| (key.as_str().into(), from_json(it))).collect()),
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// That of a `fake_object`. Other types have none.
pub fn identity(object: &Value) -> Option<Identity> {
    object.get("name").map(|name| Identity { value: pack(&json!({ "name": name })) })
}

pub fn path(attribute: &str) -> AttributePath {
    AttributePath { steps: vec![Step { selector: Some(Selector::Attribute(attribute.into())) }] }
}

pub fn error(summary: &str, detail: &str) -> Diagnostic {
    Diagnostic { severity: 1, summary: summary.into(), detail: detail.into(), attribute: None }
}
