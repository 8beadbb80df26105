//! Reads the YAML in a string, such as a manifest, as a value.

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::{Kind, Value};

/// Deep enough for every setting that is judged. What lies deeper, such as a definition's schema, is left unknown.
const DEEPEST: usize = 32;

impl Value<'_> {
    /// The first document in a string, with the string's mark. `None` if this is no string, or not YAML.
    pub fn embedded_yaml(&self) -> Option<Value<'static>> {
        let mut document = first_document(self.as_str()?.trim_start_matches('\u{feff}'))?;
        if self.is_sensitive() {
            document.mark_sensitive();
        }
        Some(document)
    }
}

fn first_document(yaml: &str) -> Option<Value<'static>> {
    // The members so far of each list or map that is open. Those of a map are its keys and values in turn.
    let mut open: Vec<Vec<Value<'static>>> = Vec::new();
    for event in Parser::new_from_str(yaml) {
        let (event, _) = event.ok()?;
        let value = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push(Vec::new());
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd if open.len() > DEEPEST => {
                open.pop();
                Kind::Unknown.into()
            }
            Event::SequenceEnd => Kind::List(open.pop()?).into(),
            Event::MappingEnd => map(open.pop()?),
            Event::Scalar(text, style, ..) => scalar(&text, style).into(),
            // Expanding aliases would let a few lines grow without limit.
            Event::Alias(_) => Kind::Unknown.into(),
            _ => continue,
        };
        match open.last_mut() {
            Some(members) => members.push(value),
            None if value.is_null() => {}
            None => return Some(value),
        }
    }
    None
}

fn map(keys_and_values: Vec<Value<'static>>) -> Value<'static> {
    let mut members = keys_and_values.into_iter();
    let mut entries = Vec::new();
    while let (Some(key), Some(value)) = (members.next(), members.next()) {
        entries.push((key.as_text().unwrap_or_default().to_owned(), value));
    }
    Value::object(entries)
}

/// Kubernetes reads YAML 1.1, in which `yes` and `on` are flags.
fn scalar(text: &str, style: ScalarStyle) -> Kind<'static> {
    if style != ScalarStyle::Plain {
        return Kind::String(text.to_owned().into());
    }
    match text.to_ascii_lowercase().as_str() {
        "" | "~" | "null" => Kind::Null,
        "true" | "yes" | "on" => Kind::Bool(true),
        "false" | "no" | "off" => Kind::Bool(false),
        _ => text
            .parse::<i64>()
            .map_or_else(|_| Kind::String(text.to_owned().into()), |number| Kind::Number(number.to_string().into())),
    }
}
