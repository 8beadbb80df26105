//! Finds known secrets inside other text. Stored fingerprints rest on these rules, so they may not change.

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::fast::RandomState;

/// Shorter secrets are hidden only where they are a whole value: they occur in other text by chance.
const SHORTEST_INSIDE_VALUES: usize = 4;
/// From this length a secret is found inside a word too.
const SHORTEST_INSIDE_WORDS: usize = 6;
/// Prose and addresses hold many short words, so only longer secrets are cut out of them.
pub const SHORTEST_INSIDE_PROSE: usize = 8;
/// Only this much of a secret goes into the automaton, which would otherwise dwarf a plan full of certificates.
const INDEXED_BYTES: usize = 8;

#[derive(Default)]
pub struct Copies {
    secrets: HashSet<String, RandomState>,
    beginnings: Option<AhoCorasick>,
    /// For each pattern in `beginnings`, the lengths of the secrets that begin so.
    lengths: Vec<Vec<usize>>,
}

impl Copies {
    pub fn of(secrets: impl IntoIterator<Item = String>) -> Self {
        let secrets: HashSet<String, RandomState> = secrets.into_iter().collect();
        let findable = secrets.iter().map(String::as_bytes).filter(|secret| secret.len() >= SHORTEST_INSIDE_VALUES);
        let mut starts: Vec<_> =
            findable.map(|secret| (&secret[..secret.len().min(INDEXED_BYTES)], secret.len())).collect();
        starts.sort_unstable();
        starts.dedup();
        let groups = || starts.chunk_by(|a, b| a.0 == b.0);
        let beginnings =
            AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(groups().map(|group| group[0].0));
        let lengths = groups().map(|group| group.iter().map(|(_, length)| *length).collect()).collect();
        Self { beginnings: beginnings.ok(), lengths, secrets }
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

    /// If the index could not be built, secrets are taken to be everywhere.
    fn occurrences(&self, text: &str) -> Vec<Range<usize>> {
        if self.lengths.is_empty() {
            return Vec::new();
        }
        let Some(beginnings) = &self.beginnings else { return std::iter::once(0..text.len()).collect() };
        let found = beginnings.find_overlapping_iter(text).flat_map(|hit| {
            self.lengths[hit.pattern().as_usize()].iter().map(move |length| hit.start()..hit.start() + length)
        });
        found.filter(|range| text.get(range.clone()).is_some_and(|part| self.secrets.contains(part))).collect()
    }
}

pub fn is_word(text: &str) -> bool {
    text.len() <= 16 && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
}
