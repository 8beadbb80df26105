//! Functions that change a value's type, encoding or mark, and those that read files.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::collections::to_set;
use super::{Arguments, Function, Reads, Run, existing_file, function, reshaping};
use crate::engine::disk::sha256;
use crate::engine::error::{At, Result, error};
use crate::engine::value::{Mark, Type, Value, parse_json};

pub static FUNCTIONS: &[Function] = &[
    function("base64decode", 1..=1, base64_decode),
    function("base64encode", 1..=1, |a| Ok(BASE64_STANDARD.encode(a.text(0)?.as_bytes()).into())),
    function("file", 1..=1, |a| Ok(existing_file(a.get(0), a.scope)?.as_ref().into())),
    function("fileexists", 1..=1, |a| Ok(a.scope.read_file(&a.text(0)?).at(a.get(0))?.is_some().into())),
    function("filesha256", 1..=1, |a| Ok(sha256(existing_file(a.get(0), a.scope)?.as_bytes()).into())),
    marking("issensitive", is_sensitive),
    function("jsondecode", 1..=1, |a| parse_json(&a.text(0)?)),
    function("jsonencode", 1..=1, |a| to_json(a.get(0)).map(Value::from)),
    marking("nonsensitive", |a| Ok(a.get(0).data.clone().into())),
    marking("sensitive", |a| Ok(a.get(0).clone().marked(Mark::Sensitive))),
    function("sha256", 1..=1, |a| Ok(sha256(a.text(0)?.as_bytes()).into())),
    function("tobool", 1..=1, |a| Type::Bool.convert(a.get(0))),
    reshaping("tolist", 1..=1, |a| Type::List(Box::default()).convert(a.get(0))),
    reshaping("tomap", 1..=1, |a| Type::Map(Box::default()).convert(a.get(0))),
    function("tonumber", 1..=1, |a| Type::Number.convert(a.get(0))),
    function("toset", 1..=1, |a| to_set(a.get(0))),
    function("tostring", 1..=1, |a| Type::String.convert(a.get(0))),
];

const fn marking(name: &'static str, run: Run) -> Function {
    Function { name, arity: 1..=1, reads: Reads::Marks, run }
}

fn is_sensitive(a: &Arguments<'_>) -> Result<Value> {
    let sensitive = a.get(0).mark == Mark::Sensitive;
    Ok(if a.get(0).is_unknown() && !sensitive { Value::unknown() } else { sensitive.into() })
}

fn base64_decode(a: &Arguments<'_>) -> Result<Value> {
    let bytes = BASE64_STANDARD.decode(a.text(0)?.replace(['\r', '\n'], "")).ok();
    let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
    text.map(Value::from).ok_or_else(|| error!("the text is not UTF-8 in Base64"))
}

/// With the characters that Terraform escapes for HTML's sake.
pub fn to_json(value: &Value) -> Result<String> {
    let json = serde_json::to_string(value).at("cannot encode")?;
    let escape = |json: String, c: char| json.replace(c, &format!("\\u{:04x}", u32::from(c)));
    Ok(['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(json, escape))
}
