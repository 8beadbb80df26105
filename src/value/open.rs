//! Builds a [`Value`] from JSON that is known to be valid.
//!
//! serde would round long numbers to floats, and going through raw values instead reads each level of nesting again.

use std::borrow::Cow;

use super::parse::{DEEPEST, sort_entries};
use super::{Kind, RawJson, Value, ValueError, plain_string_end};

/// For guessing the room that an object needs, since growing into it takes several copies.
const BYTES_PER_ENTRY: usize = 20;
const MOST_LIKELY_ENTRIES: usize = 128;

impl<'a> Value<'a> {
    /// Opens one JSON value, keeping the exact digits of its numbers.
    pub fn open(raw: impl Into<RawJson<'a>>) -> Result<Self, ValueError> {
        let json = raw.into().get();
        let likely_entries = (json.len() / BYTES_PER_ENTRY).min(MOST_LIKELY_ENTRIES);
        Cursor { json, at: 0, entries: Vec::with_capacity(likely_entries) }.value(0)
    }
}

struct Cursor<'a> {
    json: &'a str,
    at: usize,
    /// The entries of the objects being read, so that each object is allocated once, at its final size.
    entries: Vec<(Cow<'a, str>, Value<'a>)>,
}

impl<'a> Cursor<'a> {
    /// The next byte that starts or closes a value. In valid JSON the separators say nothing more.
    fn peek(&mut self) -> Result<u8, ValueError> {
        loop {
            match *self.json.as_bytes().get(self.at).ok_or(ValueError::Invalid)? {
                b',' | b':' | b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    fn take(&mut self, length: usize) -> Result<&'a str, ValueError> {
        self.at += length;
        self.json.get(self.at - length..self.at).ok_or(ValueError::Invalid)
    }

    fn rest(&self) -> &'a [u8] {
        self.json.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn value(&mut self, depth: usize) -> Result<Value<'a>, ValueError> {
        if depth > DEEPEST {
            return Err(ValueError::TooDeep);
        }
        let kind = match self.peek()? {
            b'"' => Kind::String(self.string()?),
            b'[' => self.list(depth)?,
            b'{' => self.map(depth)?,
            b'n' => self.take("null".len()).map(|_| Kind::Null)?,
            b't' => self.take("true".len()).map(|_| Kind::Bool(true))?,
            b'f' => self.take("false".len()).map(|_| Kind::Bool(false))?,
            _ => {
                let digits = self
                    .rest()
                    .iter()
                    .take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'));
                Kind::Number(Cow::Borrowed(self.take(digits.count().max(1))?))
            }
        };
        Ok(kind.into())
    }

    fn string(&mut self) -> Result<Cow<'a, str>, ValueError> {
        let rest = self.rest();
        let mut closing_quote = plain_string_end(rest, 1);
        let has_escapes = rest.get(closing_quote) == Some(&b'\\');
        while rest.get(closing_quote) == Some(&b'\\') {
            closing_quote = plain_string_end(rest, closing_quote + 2);
        }
        let quoted = self.take(closing_quote + 1)?;
        let text = if has_escapes {
            serde_json::from_str(quoted).map(Cow::Owned).ok()
        } else {
            quoted.get(1..closing_quote).map(Cow::Borrowed)
        };
        text.ok_or(ValueError::Invalid)
    }

    fn list(&mut self, depth: usize) -> Result<Kind<'a>, ValueError> {
        self.at += 1;
        let mut items = Vec::new();
        while self.peek()? != b']' {
            // Most lists are a single nested block.
            items.reserve_exact(usize::from(items.is_empty()));
            items.push(self.value(depth + 1)?);
        }
        self.at += 1;
        Ok(Kind::List(items))
    }

    fn map(&mut self, depth: usize) -> Result<Kind<'a>, ValueError> {
        self.at += 1;
        let first = self.entries.len();
        while self.peek()? != b'}' {
            let entry = (self.string()?, self.value(depth + 1)?);
            self.entries.push(entry);
        }
        self.at += 1;
        let mut entries = self.entries.drain(first..).collect();
        sort_entries(&mut entries);
        Ok(Kind::Map(entries))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::Value as Json;

    use super::*;

    fn any_json() -> impl Strategy<Value = Json> {
        let text = || r#"[a"\\,:\]}é\n]{0,4}"#;
        let leaf = prop_oneof![
            Just(Json::Null),
            any::<bool>().prop_map(Json::from),
            any::<i64>().prop_map(Json::from),
            Just(Json::from(-1.5e-40)),
            text().prop_map(Json::from),
        ];
        leaf.prop_recursive(4, 30, 5, move |inner| {
            let object = prop::collection::vec((text(), inner.clone()), 0..5).prop_map(Json::from_iter);
            prop_oneof![prop::collection::vec(inner, 0..5).prop_map(Json::from), object]
        })
    }

    fn back_to_json(value: &Value<'_>) -> Json {
        match value.kind() {
            Kind::Null | Kind::Unknown => Json::Null,
            Kind::Bool(flag) => (*flag).into(),
            Kind::Number(digits) => digits.parse().unwrap(),
            Kind::String(text) => text.as_ref().into(),
            Kind::List(items) => items.iter().map(back_to_json).collect(),
            Kind::Map(_) => value.entries().map(|(key, _)| (key, back_to_json(value.get(key)))).collect(),
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

        #[test]
        fn it_reads_what_serde_json_reads(json in any_json()) {
            for text in [format!("{json}"), format!("{json:#}")] {
                prop_assert_eq!(back_to_json(&Value::from_json(&text).unwrap()), text.parse::<Json>().unwrap());
            }
        }
    }

    #[test]
    fn keys_may_be_unsorted_or_repeated() {
        let value = Value::from_json(r#"{"b": 1, "a": 2, "b": 3}"#).unwrap();
        assert_eq!(back_to_json(&value), serde_json::json!({"a": 2, "b": 3}));
    }
}
