//! Parses the large parts of a large plan at the same time.
//!
//! Where each part starts is guessed by searching for its key. A walk over the document's own members then uses the
//! guesses that prove right and parses the rest. On any error the caller parses in the ordinary way, and reports from
//! there.

use std::ops::Range;

use memchr::memmem;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Error as _, IgnoredAny, IntoDeserializer, MapAccess};
use serde_json::{Deserializer, Error};

use super::wire::Document;

/// A smaller plan is parsed before threads would pay.
const SMALLEST: usize = 4 << 20;

/// The document that `text` starts with, and its length.
pub fn parse<'a, E: Deserialize<'a> + Send>(text: &'a str) -> Option<(Document<'a, E>, usize)> {
    if text.len() < SMALLEST || rayon::current_num_threads() < 2 { None } else { parse_parts(text) }
}

fn parse_parts<'a, E: Deserialize<'a> + Send>(text: &'a str) -> Option<(Document<'a, E>, usize)> {
    let (mut changes, mut planned, mut state, mut configuration, mut drift) = (None, None, None, None, None);
    rayon::scope_fifo(|scope| {
        // The largest first.
        scope.spawn_fifo(|_| changes = guess(text, "resource_changes", &[""]));
        scope.spawn_fifo(|_| state = guess(text, "prior_state", &[""]));
        scope.spawn_fifo(|_| planned = guess(text, "planned_values", &[""]));
        // Many resources have an attribute of this name.
        scope.spawn_fifo(|_| configuration = guess(text, "configuration", &["\"provider_config\"", "\"root_module\""]));
        scope.spawn_fifo(|_| drift = guess(text, "resource_drift", &[""]));
    });
    let unconfirmed = [place(&changes), place(&planned), place(&state), place(&configuration), place(&drift)];
    let unconfirmed = unconfirmed.into_iter().flatten().collect();
    let mut members = Members { text, at: text.find('{')? + 1, is_first: true, unconfirmed };
    let mut document = Document::deserialize(MapAccessDeserializer::new(&mut members)).ok()?;
    members.fill(&mut document.resource_changes, changes)?;
    members.fill(&mut document.planned_values, planned)?;
    members.fill(&mut document.prior_state, state)?;
    members.fill(&mut document.configuration, configuration)?;
    members.fill(&mut document.resource_drift, drift)?;
    Some((document, members.at))
}

/// A key, and where its value lies.
type Member = (&'static str, Range<usize>);

fn place<T>(guess: &Option<(Member, T)>) -> Option<Member> {
    guess.as_ref().map(|(place, _)| place.clone())
}

/// Parses the first value under `key` whose content starts in one of these ways.
fn guess<'a, T: Deserialize<'a>>(text: &'a str, key: &'static str, openings: &[&str]) -> Option<(Member, T)> {
    let quoted = format!("\"{key}\":");
    let opens_so = |start: &usize| {
        let content = text[*start..].trim_start().strip_prefix(['{', '[']);
        content.is_some_and(|content| openings.iter().any(|opening| content.trim_start().starts_with(opening)))
    };
    let start = memmem::find_iter(text.as_bytes(), &quoted).map(|at| at + quoted.len()).find(opens_so)?;
    value_at(text, start).map(|(value, span)| ((key, span), value))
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
    /// The guesses that the walk has not come to.
    unconfirmed: Vec<Member>,
}

impl Members<'_> {
    /// Puts a guess that proved right in its place. `None` if its key came twice.
    fn fill<T>(&self, member: &mut Option<T>, guess: Option<(Member, T)>) -> Option<()> {
        let confirmed = guess.filter(|(place, _)| !self.unconfirmed.contains(place));
        confirmed.and_then(|(_, value)| member.replace(value)).is_none().then_some(())
    }

    fn eat(&mut self, punctuation: char) -> bool {
        let rest = self.text[self.at..].trim_start_matches([' ', '\n', '\r', '\t']).strip_prefix(punctuation);
        rest.map(|rest| self.at = self.text.len() - rest.len()).is_some()
    }
}

impl<'a> MapAccess<'a> for Members<'a> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        let amiss = || Error::custom("not a JSON object");
        while !self.eat('}') {
            let is_separated = std::mem::take(&mut self.is_first) || self.eat(',');
            let (key, span): (String, _) = value_at(self.text, self.at).filter(|_| is_separated).ok_or_else(amiss)?;
            self.at = span.end;
            self.eat(':').then_some(()).ok_or_else(amiss)?;
            let Some(part) = self.unconfirmed.iter().position(|(name, span)| *name == key && span.start == self.at)
            else {
                return seed.deserialize(key.into_deserializer()).map(Some);
            };
            self.at = self.unconfirmed.swap_remove(part).1.end;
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
    use super::Document;
    use crate::formats::json_plan::wire::Entry;

    fn parse_parts(text: &str) -> Option<(Document<'_, Entry<'_>>, usize)> {
        super::parse_parts(text)
    }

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
    fn a_wrong_guess_is_not_used() {
        let decoy = PLAN.replace(r#"{"value": 1}"#, r#"{"value": {"resource_changes": []}}"#);
        assert_eq!(parse_parts(&decoy).unwrap().0.resource_changes.unwrap().len(), 1);
        let in_next_plan = PLAN.replace("prior_state", "x") + PLAN;
        assert!(parse_parts(&in_next_plan).unwrap().0.prior_state.is_none());
    }

    #[test]
    fn any_damage_is_left_to_the_ordinary_parser() {
        for text in &[
            PLAN.replace(r#""other": 12"#, r#""resource_changes": []"#),
            PLAN.replace("true,", "true"),
            PLAN.replace("12}", "12,}"),
            PLAN.replace("\"other\":", "\"other\""),
        ] {
            assert!(parse_parts(text).is_none(), "{text}");
        }
        assert!((0..PLAN.len()).all(|length| parse_parts(&PLAN[..length]).is_none()));
    }
}
