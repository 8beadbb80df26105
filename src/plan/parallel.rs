//! Parses the large parts of a large plan at the same time.
//!
//! Where each part starts is guessed by searching for its key. A walk over the document's own members then confirms
//! every guess; if anything is amiss, the caller parses in the ordinary way, and reports from there.

use std::ops::Range;

use memchr::memmem;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Error as _, IgnoredAny, IntoDeserializer, MapAccess};
use serde_json::{Deserializer, Error};

use super::wire::Document;

/// A smaller plan is parsed before threads would pay.
const SMALLEST: usize = 4 << 20;
/// In the order that the engines write them.
const PARTS: [&str; 3] = ["planned_values", "resource_changes", "prior_state"];

/// The document that `text` starts with, and its length.
pub fn parse(text: &str) -> Option<(Document<'_>, usize)> {
    if text.len() < SMALLEST || rayon::current_num_threads() < 2 { None } else { parse_parts(text) }
}

fn parse_parts(text: &str) -> Option<(Document<'_>, usize)> {
    let start_of = |key: &str| {
        let key = format!("\"{key}\":");
        Some(memmem::find(text.as_bytes(), key.as_bytes())? + key.len())
    };
    let (changes, (planned, state)) = rayon::join(
        || value_at(text, start_of(PARTS[1])?),
        || {
            rayon::join(
                || value_at(text, start_of(PARTS[0])?),
                || start_of(PARTS[2]).map(|start| value_at(text, start)),
            )
        },
    );
    // A first plan has no state.
    let (planned, changes, state) = (planned?, changes?, state.map_or(Some(None), |state| state.map(Some))?);
    let parsed = [Some(planned.1), Some(changes.1), state.as_ref().map(|state| state.1.clone())];
    let mut members = Members { text, at: text.find('{')? + 1, is_first: true, parsed };
    let mut document = Document::deserialize(MapAccessDeserializer::new(&mut members)).ok()?;
    (document.planned_values, document.resource_changes) = (planned.0, changes.0);
    document.prior_state = state.and_then(|state| state.0);
    members.parsed.iter().all(Option::is_none).then_some((document, members.at))
}

fn value_at<'a, T: Deserialize<'a>>(text: &'a str, start: usize) -> Option<(T, Range<usize>)> {
    let mut values = Deserializer::from_str(text.get(start..)?).into_iter();
    Some((values.next()?.ok()?, start..start + values.byte_offset()))
}

/// The members of an object, less those that are parsed already.
struct Members<'a> {
    text: &'a str,
    at: usize,
    is_first: bool,
    /// Where the value of each of [`PARTS`] was found, until the walk gets there.
    parsed: [Option<Range<usize>>; 3],
}

impl Members<'_> {
    fn eat(&mut self, punctuation: char) -> bool {
        let rest = self.text[self.at..].trim_start_matches([' ', '\n', '\r', '\t']).strip_prefix(punctuation);
        rest.map(|rest| self.at = self.text.len() - rest.len()).is_some()
    }
}

impl<'a> MapAccess<'a> for Members<'a> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        let amiss = || Error::custom("not as guessed");
        while !self.eat('}') {
            let is_separated = std::mem::take(&mut self.is_first) || self.eat(',');
            let (key, span): (String, _) = value_at(self.text, self.at).filter(|_| is_separated).ok_or_else(amiss)?;
            self.at = span.end;
            self.eat(':').then_some(()).ok_or_else(amiss)?;
            let Some(part) = PARTS.iter().position(|part| *part == key) else {
                return seed.deserialize(key.into_deserializer()).map(Some);
            };
            self.at = self.parsed[part].take().filter(|span| span.start == self.at).ok_or_else(amiss)?.end;
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let mut deserializer = Deserializer::from_str(&self.text[self.at..]);
        let value = seed.deserialize(&mut deserializer)?;
        self.at += deserializer.into_iter::<IgnoredAny>().byte_offset();
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: &str = r#"{"variables": {"v": {"value": 1}}, "planned_values": {}, "errored": true,
        "resource_changes": [{"address": "a.b", "change": {"actions": ["delete"]}}], "prior_state": {}, "other": 12}"#;

    #[test]
    fn the_parts_and_the_rest_make_one_document() {
        let text = format!("{PLAN}\nmore");
        let (document, length) = parse_parts(&text).unwrap();
        assert_eq!((length, document.errored, document.resource_changes.unwrap().len()), (PLAN.len(), Some(true), 1));
        assert!(document.prior_state.is_some() && document.planned_values.is_some());
        assert!(parse_parts(&PLAN.replace("prior_state", "x")).unwrap().0.prior_state.is_none());
    }

    #[test]
    fn a_wrong_guess_or_any_damage_is_left_to_the_ordinary_parser() {
        let decoy = PLAN.replace(r#"{"value": 1}"#, r#"{"value": {"resource_changes": []}}"#);
        let repeated = PLAN.replace(r#""other": 12"#, r#""resource_changes": []"#);
        let in_next_plan = PLAN.replace("prior_state", "x") + PLAN;
        let damaged =
            [PLAN.replace("true,", "true"), PLAN.replace("12}", "12,}"), PLAN.replace("\"other\":", "\"other\"")];
        for text in [decoy, repeated, in_next_plan].iter().chain(&damaged) {
            assert!(parse_parts(text).is_none(), "{text}");
        }
        assert!((0..PLAN.len()).all(|length| parse_parts(&PLAN[..length]).is_none()));
    }
}
