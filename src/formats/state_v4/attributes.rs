//! An object's `attributes`, read without its provider's schema.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::lang::error::{At, Result};
use crate::lang::{Type, Value};

/// How a value that brings its own type begins. The engines sort the keys of an ordinary object, so one with just the
/// keys `type` and `value` begins otherwise.
const WRAPPER_START: &str = "{\"value\":";

/// The attributes as they are shown. `json` is compact.
pub fn plain_attributes(json: &RawValue) -> Result<Value> {
    // Reading all of it first also refuses what is nested too deeply.
    let plain = Value::from_json(json)?;
    if json.get().contains(WRAPPER_START) { without_wrappers(json) } else { Ok(plain) }
}

fn without_wrappers(json: &RawValue) -> Result<Value> {
    const INVALID: &str = "not valid JSON";
    let text = json.get();
    if text.starts_with('"') || !text.contains(WRAPPER_START) {
        return Value::from_json(json);
    }
    if text.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(text).at(INVALID)?;
        return items.into_iter().map(without_wrappers).collect::<Result<_>>().map(Value::tuple);
    }
    let entries: BTreeMap<String, &RawValue> = serde_json::from_str(text).at(INVALID)?;
    if text.starts_with(WRAPPER_START)
        && entries.keys().eq(["type", "value"])
        && let Ok(typed) = Value::from_typed_json(json, &Type::Any)
    {
        return Ok(typed);
    }
    let entries = entries.into_iter().map(|(key, entry)| Ok((key, without_wrappers(entry)?)));
    entries.collect::<Result<_>>().map(Value::object)
}
