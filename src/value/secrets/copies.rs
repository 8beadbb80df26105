//! Finds known secrets inside other text. Stored fingerprints rest on these rules, so they may not change.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use foldhash::fast::RandomState;

/// Shorter secrets are hidden only where they are a whole value: they occur in other text by chance.
const SHORTEST_INSIDE_VALUES: usize = 4;
/// From this length a secret is found inside a word too.
const SHORTEST_INSIDE_WORDS: usize = 6;
/// Prose and addresses hold many short words, so only longer secrets are cut out of them.
pub const SHORTEST_INSIDE_PROSE: usize = 8;
/// A secret is looked up by this many of its first bytes, or if it is shorter by [`SHORTEST_INSIDE_VALUES`].
const INDEXED_BYTES: usize = 8;

/// An automaton for many thousands of secrets would not fit into the processor's cache, which these tables do.
#[derive(Default)]
pub struct Copies {
    secrets: HashSet<String, RandomState>,
    /// For each byte, whether a secret starts with it. Empty if no secret is long enough to be searched for.
    is_first_byte: Vec<bool>,
    short: Beginnings<SHORTEST_INSIDE_VALUES>,
    long: Beginnings<INDEXED_BYTES>,
}

/// The lengths of the secrets that begin with each run of `N` bytes.
#[derive(Default)]
struct Beginnings<const N: usize>(HashMap<[u8; N], Vec<usize>, RandomState>);

impl<const N: usize> Beginnings<N> {
    fn add(&mut self, secret: &[u8]) {
        let Some(beginning) = secret.first_chunk() else { return };
        let lengths = self.0.entry(*beginning).or_default();
        if let Err(position) = lengths.binary_search(&secret.len()) {
            lengths.insert(position, secret.len());
        }
    }

    /// The lengths of the secrets that `text` may start with.
    fn lengths_at(&self, text: &[u8]) -> &[usize] {
        text.first_chunk().and_then(|beginning| self.0.get(beginning)).map_or(&[], Vec::as_slice)
    }
}

impl Copies {
    pub fn of(secrets: impl IntoIterator<Item = String>) -> Self {
        let mut copies = Self { secrets: secrets.into_iter().collect(), ..Self::default() };
        for secret in copies.secrets.iter().map(String::as_bytes) {
            match secret.len() {
                ..SHORTEST_INSIDE_VALUES => continue,
                INDEXED_BYTES.. => copies.long.add(secret),
                _ => copies.short.add(secret),
            }
            copies.is_first_byte.resize(1 << u8::BITS, false);
            copies.is_first_byte[usize::from(secret[0])] = true;
        }
        copies
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.secrets.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty()
    }

    pub fn is_secret(&self, text: &str) -> bool {
        self.secrets.contains(text)
    }

    /// Whether a value is a secret or holds one.
    pub fn are_in(&self, text: &str) -> bool {
        !self.in_value(text).is_empty()
    }

    /// Where a value holds secrets.
    pub fn in_value(&self, text: &str) -> Vec<Range<usize>> {
        if self.is_secret(text) {
            return std::iter::once(0..text.len()).collect();
        }
        let stands_alone = |range: &Range<usize>| {
            !text[..range.start].ends_with(char::is_alphanumeric)
                && !text[range.end..].starts_with(char::is_alphanumeric)
        };
        let mut found = self.occurrences(text);
        found.retain(|range| range.len() >= SHORTEST_INSIDE_WORDS || stands_alone(range));
        found
    }

    /// Where a sentence or an address holds secrets.
    ///
    /// A secret that is a plain word, such as "postgres", counts only between quotes, where keys and values stand:
    /// cutting it out of a sentence or a resource's name would give it away.
    pub fn in_prose(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = self.occurrences(text);
        let quotes = text.find('"').zip(text.rfind('"'));
        found.retain(|cut| {
            let quoted = quotes.is_some_and(|(first, last)| first < cut.start && cut.end <= last);
            cut.len() >= SHORTEST_INSIDE_PROSE && (quoted || !is_word(&text[cut.clone()]))
        });
        found
    }

    /// Overlapping ones included.
    fn occurrences(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let Some(is_first_byte) = self.is_first_byte.first_chunk::<{ 1 << u8::BITS }>() else { return found };
        let starts = text.bytes().enumerate().filter(|(_, byte)| is_first_byte[usize::from(*byte)]);
        for (start, _) in starts {
            let rest = &text.as_bytes()[start..];
            for length in self.short.lengths_at(rest).iter().chain(self.long.lengths_at(rest)) {
                if text.get(start..start + length).is_some_and(|part| self.is_secret(part)) {
                    found.push(start..start + length);
                }
            }
        }
        found
    }
}

pub fn is_word(text: &str) -> bool {
    text.len() <= 16 && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() })]

        #[test]
        fn it_finds_what_trying_every_part_finds(
            secrets in prop::collection::vec("[aé]{1,9}", 0..12),
            text in "[aé]{0,40}",
        ) {
            let copies = Copies::of(secrets);
            let long_enough = |start| (start + SHORTEST_INSIDE_VALUES..=text.len()).map(move |end| start..end);
            let mut expected: Vec<_> = (0..text.len()).flat_map(long_enough).collect();
            expected.retain(|range| text.get(range.clone()).is_some_and(|part| copies.is_secret(part)));
            prop_assert_eq!(copies.occurrences(&text), expected);
        }
    }
}
