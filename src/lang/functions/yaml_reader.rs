//! `yamldecode`. Like Terraform's, it reads YAML 1.1, where `yes` and `on` are true.

use std::collections::HashMap;

use jiff::civil::Date;
use num_bigint::BigInt;
use saphyr_parser::{Event, Parser, ScalarStyle};

use crate::lang::error::{Result, error, fail};
use crate::lang::{Entries, Number, Value, limits};

const MERGE_KEY: &str = "<<";

/// A list or a map whose end has not come yet.
struct Open {
    anchor: usize,
    /// Of a map, keys and values in turn.
    members: Vec<Value>,
}

pub fn parse(text: &str) -> Result<Value> {
    let mut anchors: HashMap<usize, Value> = HashMap::new();
    let (mut open, mut document) = (Vec::<Open>::new(), None);
    for event in Parser::new_from_str(text.trim_start_matches('\u{feff}')) {
        let (event, _) = event.map_err(|cause| error!("not valid YAML at line {}", cause.marker().line()))?;
        let (anchor, value) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                if open.len() >= limits::NESTING.into() {
                    fail!("nested more than the limit of {} levels deep", limits::NESTING);
                }
                open.push(Open { anchor, members: Vec::new() });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Open { anchor, members }) = open.pop() else { continue };
                (anchor, if event == Event::SequenceEnd { Value::tuple(members) } else { mapping(&members)? })
            }
            Event::Scalar(text, style, anchor, tag) => {
                (anchor, scalar(&text, style, tag.as_ref().map(|it| &*it.suffix))?)
            }
            Event::Alias(anchor) => (0, anchors.get(&anchor).cloned().ok_or_else(|| error!("an anchor holds itself"))?),
            _ => continue,
        };
        let value = value.within_limits()?;
        if anchor != 0 {
            anchors.insert(anchor, value.clone());
        }
        match open.last_mut() {
            Some(collection) => collection.members.push(value),
            None if document.is_some() => fail!("the text holds more than one document"),
            None => document = Some(value),
        }
    }
    document.ok_or_else(|| error!("the text holds no document"))
}

fn mapping(members: &[Value]) -> Result<Value> {
    let mut entries = Entries::new();
    for [key, value] in members.as_chunks().0 {
        match &*key.to_text()? {
            MERGE_KEY => entries.extend(value.to_entries()?.clone()),
            key => drop(entries.insert(key.to_owned(), value.clone())),
        }
    }
    Ok(Value::object(entries))
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&str>) -> Result<Value> {
    match tag {
        Some("str") => Ok(text.into()),
        Some("binary") => Ok(text.split_whitespace().collect::<String>().into()),
        None if style != ScalarStyle::Plain => Ok(text.into()),
        None | Some("null" | "bool" | "int" | "float" | "timestamp") => Ok(resolve(text)),
        Some(_) => fail!("only YAML's own tags are allowed"),
    }
}

fn resolve(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::default(),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => false.into(),
        _ => number(text).map(Value::from).or_else(|| date(text)).unwrap_or_else(|| text.into()),
    }
}

fn number(text: &str) -> Option<Number> {
    let in_base = |digits: &str, base| {
        let is_plain = digits.len() <= 100 && digits.chars().all(|digit| digit.is_digit(base));
        BigInt::parse_bytes(digits.as_bytes(), base).filter(|_| is_plain).map(Number::from)
    };
    match text.split_at_checked(2) {
        Some(("0x", digits)) => in_base(digits, 16),
        Some(("0o", digits)) => in_base(digits, 8),
        _ => Number::parse(text),
    }
}

fn date(text: &str) -> Option<Value> {
    let date = Date::strptime("%Y-%m-%d", text).ok()?;
    let has_four_digit_year = text.find('-') == Some(4);
    has_four_digit_year.then(|| format!("{date}T00:00:00Z").into())
}
