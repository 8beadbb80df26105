//! Says where a text is secret, by the gathered secrets and by what the text itself gives away.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use super::encodings::{CHECKSUM_LENGTHS, SHORTEST_HEX, checksums, encoded, escaped};
use super::shapes::{credentials, is_placeholder, is_start_up_script, range_of};
use super::{
    Copies, DEEPEST_WRAPPING, Edition, KeyContext, Keyed, SHORTEST_INSIDE_PROSE, Secrets, assignments, outline,
};
use crate::value::Value;

#[derive(Default)]
pub struct Known {
    pub edition: Edition,
    pub copies: Copies,
    pub keyed: Keyed,
    pub document_parts: Keyed,
    /// For each of [`CHECKSUM_LENGTHS`], made when a value of that length first turns up.
    checksums: [OnceLock<HashSet<Vec<u8>>>; CHECKSUM_LENGTHS.len()],
}

impl Known {
    pub fn new(Secrets { edition, values, keyed, document_parts, digested }: Secrets) -> Self {
        let mut known = Self { edition, copies: Copies::of(values), keyed, document_parts, ..Self::default() };
        let of_copies = digested.into_iter().filter(|found| found.texts.iter().any(|text| known.copies.are_in(text)));
        let digests: Vec<_> = of_copies.flat_map(|found| found.digests).collect();
        if !digests.is_empty() {
            known.copies = Copies::of(known.copies.secrets().map(str::to_owned).chain(digests));
        }
        known
    }

    pub fn is_empty(&self) -> bool {
        self.copies.is_empty() && self.keyed.0.is_empty()
    }

    fn is_secret_in_document(&self, key: &str, text: &str) -> bool {
        self.keyed.has(key, text) || self.document_parts.has(key, text)
    }

    /// The parts of a value that give themselves away, so that the rest can be shown. Plain copies are not among them.
    pub fn parts(&self, text: &str) -> Vec<Range<usize>> {
        self.parts_within(text, DEEPEST_WRAPPING)
    }

    fn parts_within(&self, text: &str, wrappings: usize) -> Vec<Range<usize>> {
        if is_short_words(text) { Vec::new() } else { self.search_parts(text, wrappings) }
    }

    fn search_parts(&self, text: &str, wrappings: usize) -> Vec<Range<usize>> {
        let mut found = self.unnamed_parts(text, wrappings);
        found.extend(assignments::named_values(text));
        if let Some(inner) = wrappings.checked_sub(1) {
            found.extend(escaped(text, |bytes| self.is_secret_once_decoded(bytes, inner)));
        }
        for line in outline::lines(text).into_iter().filter(|line| !is_placeholder(line.value)) {
            let is_number = line.value.bytes().all(|byte| byte.is_ascii_digit());
            let is_hidden = if is_number { line.place.hides_number() } else { line.place.hides_text(line.value) };
            if is_hidden || line.is_secret || self.is_secret_in_document(line.key, line.value) {
                found.push(range_of(line.value, text));
            } else {
                found.extend(variable_value(line.place, line.value).map(|value| range_of(value, text)));
            }
        }
        found
    }

    /// The same for a sentence or an address, in which "secret: " is more likely our own words than an assignment.
    pub fn parts_of_prose(&self, text: &str) -> Vec<Range<usize>> {
        if is_short_words(text) {
            return Vec::new();
        }
        let mut found = self.unnamed_parts(text, DEEPEST_WRAPPING);
        found.retain(|part| part.len() >= SHORTEST_INSIDE_PROSE || text[part.end..].starts_with('@'));
        for key in instance_keys(text) {
            let start = range_of(key, text).start;
            found.extend(assignments::named_values(key).into_iter().map(|part| start + part.start..start + part.end));
        }
        found
    }

    /// The value of a `NAME=VALUE` in an environment.
    pub fn variable(place: KeyContext, text: &str) -> Option<Range<usize>> {
        variable_value(place, text).map(|value| range_of(value, text))
    }

    fn unnamed_parts(&self, text: &str, wrappings: usize) -> Vec<Range<usize>> {
        let mut found = credentials(text);
        if let Some(inner) = wrappings.checked_sub(1) {
            found.extend(encoded(text, |bytes| self.is_secret_once_decoded(bytes, inner)));
        }
        found
    }

    fn is_secret_once_decoded(&self, bytes: &[u8], wrappings: usize) -> bool {
        // Any short word decodes to something, which equals a secret of a character or two by chance.
        if bytes.len() > 2
            && !self.copies.is_empty()
            && (self.is_checksum(bytes) || self.copies.are_in(&String::from_utf8_lossy(bytes)))
        {
            return true;
        }
        // What ran into the start of the encoded text has become bytes that are no text.
        let mut texts =
            bytes.utf8_chunks().map(|chunk| chunk.valid()).filter(|text| text.len() >= SHORTEST_INSIDE_PROSE);
        texts.any(|text| {
            is_start_up_script(text) || !self.parts_within(text, wrappings).is_empty() || self.is_secret_json(text)
        })
    }

    fn is_secret_json(&self, text: &str) -> bool {
        let may_hold_strings = text.trim_start().starts_with(['{', '[', '"']);
        may_hold_strings
            && Value::from_json(text).is_ok_and(|json| self.has_secret_place("", KeyContext::default(), &json))
    }

    fn has_secret_place(&self, key: &str, place: KeyContext, value: &Value<'_>) -> bool {
        let is_secret =
            |text: &str| !text.is_empty() && (place.hides_text(text) || self.is_secret_in_document(key, text));
        value.as_str().is_some_and(is_secret)
            || value.items().iter().any(|item| self.has_secret_place(key, place, item))
            || value.entries().any(|(key, entry)| self.has_secret_place(key, place.enter(key), entry))
    }

    fn is_checksum(&self, bytes: &[u8]) -> bool {
        let table = CHECKSUM_LENGTHS.iter().zip(&self.checksums).find(|(length, _)| **length == bytes.len());
        table.is_some_and(|(length, table)| {
            table.get_or_init(|| checksums(self.copies.secrets(), *length)).contains(bytes)
        })
    }
}

/// Whether a text is like `instance_class`. Most are, and no search finds anything in them.
fn is_short_words(text: &str) -> bool {
    let mut letters = 0;
    for byte in text.bytes() {
        letters = if byte == b'_' { 0 } else { letters + 1 };
        if letters == SHORTEST_HEX || !matches!(byte, b'a'..=b'z' | b'_') {
            return false;
        }
    }
    true
}

fn variable_value(place: KeyContext, text: &str) -> Option<&str> {
    let (_, value) = text.split_once('=').filter(|_| place.lists_variables())?;
    Some(value).filter(|value| !value.is_empty())
}

/// What stands between each `["` and its `"]`.
fn instance_keys(text: &str) -> impl Iterator<Item = &str> {
    // Setting up the search costs more than it takes to see that most texts have no key.
    let keyed = Some(text).filter(|text| text.contains('['));
    let after_openings = keyed.into_iter().flat_map(|text| text.split("[\"").skip(1));
    after_openings.filter_map(|rest| Some(rest.split_once("\"]")?.0))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// The beginnings of tokens, the names of secrets, hexadecimal digits and other letters.
    const NEAR_SECRETS: &str = "(ghp_|hf_|sk_live_|npm_|dapi|password|_|_|_|[a-f]{1,15}|[a-z]{1,17}){1,8}";

    proptest! {
        #![proptest_config(Config {
            cases: 3000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default()
        })]

        #[test]
        fn the_searches_find_nothing_in_short_words(text in NEAR_SECRETS) {
            let mut secrets = Secrets::default();
            // Hexadecimal letters decode to bytes that are no text, and so mostly hold one of these.
            secrets.values.extend(["\u{fffd}".repeat(2), "\u{fffd}".repeat(3)]);
            let has_parts = !Known::new(secrets).search_parts(&text, DEEPEST_WRAPPING).is_empty();
            prop_assert!(!(is_short_words(&text) && has_parts));
        }
    }
}
