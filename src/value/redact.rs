//! The one way from a plan's values and text to something that may be printed.
//!
//! A value is hidden when it is marked, is stored under a secret's name, or holds a copy of a secret.

use std::collections::HashSet;
use std::fmt::{self, Write};
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::secret_names::{is_environment_value, is_secret_name, looks_like_credential};
use super::{AttrPath, Difference, Kind, Secrets, Step, Text, Value, diff};
use crate::address::quote;

const HIDDEN: &str = "(sensitive)";
const UNKNOWN: &str = "(known after apply)";
/// Shorter secrets are hidden only where they are a whole value: they occur in other text by chance.
const SHORTEST_INSIDE_VALUES: usize = 4;
/// From this length a secret is found inside a word too.
const SHORTEST_INSIDE_WORDS: usize = 6;
/// Prose and addresses hold many short words, so only longer secrets are cut out of them.
const SHORTEST_INSIDE_PROSE: usize = 8;
/// Only this much of a secret goes into the automaton, which would otherwise dwarf a plan full of certificates.
const INDEXED_BYTES: usize = 8;
const LONGEST_SHOWN: usize = 400;

/// A value that is safe to print. A secret is dropped, not wrapped, so there is nothing to leak.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shown(String);

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Default)]
pub struct Redactor {
    secrets: HashSet<String>,
    beginnings: Option<AhoCorasick>,
    /// For each pattern in `beginnings`, the lengths of the secrets that begin so.
    lengths: Vec<Vec<usize>>,
}

impl Redactor {
    pub fn new(Secrets { values, digested }: Secrets) -> Self {
        let redactor = Self::index(values.into_iter().collect());
        let of_copies = digested.into_iter().filter(|found| found.texts.iter().any(|text| redactor.holds_secret(text)));
        let digests: Vec<_> = of_copies.flat_map(|found| found.digests).collect();
        if digests.is_empty() { redactor } else { Self::index(redactor.secrets.into_iter().chain(digests).collect()) }
    }

    fn index(secrets: HashSet<String>) -> Self {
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

    pub fn knows_secrets(&self) -> bool {
        !self.secrets.is_empty()
    }

    /// Where secrets occur in `text`. If the index could not be built, that is taken to be everywhere.
    fn occurrences(&self, text: &str) -> Vec<Range<usize>> {
        let Some(beginnings) = &self.beginnings else {
            return (!self.lengths.is_empty()).then_some(0..text.len()).into_iter().collect();
        };
        let found = beginnings.find_overlapping_iter(text).flat_map(|hit| {
            self.lengths[hit.pattern().as_usize()].iter().map(move |length| hit.start()..hit.start() + length)
        });
        found.filter(|range| text.get(range.clone()).is_some_and(|part| self.secrets.contains(part))).collect()
    }

    /// Whether `text` is a secret or holds one.
    pub fn holds_secret(&self, text: &str) -> bool {
        let stands_alone = |range: &Range<usize>| {
            !text[..range.start].ends_with(char::is_alphanumeric)
                && !text[range.end..].starts_with(char::is_alphanumeric)
        };
        self.secrets.contains(text)
            || self.occurrences(text).iter().any(|range| range.len() >= SHORTEST_INSIDE_WORDS || stands_alone(range))
    }

    /// Whether this very value must be hidden. A collection that is not may still hold members that are.
    pub fn hides(&self, path: &AttrPath, value: &Value<'_>) -> bool {
        match &value.kind {
            Kind::Null | Kind::Unknown => false,
            _ if value.sensitive => true,
            Kind::Number(digits) => self.secrets.contains(digits.as_ref()) || is_environment_value(path.keys()),
            Kind::String(text) if !text.is_empty() => {
                // `value` is the generic member of a block such as `secret { name, value }`.
                let mut names = path.keys().rev().skip_while(|key| *key == "value");
                names.next().is_some_and(is_secret_name)
                    || is_environment_value(path.keys())
                    || looks_like_credential(text)
                    || self.holds_secret(text)
            }
            _ => false,
        }
    }

    /// The value at `path` on one line, shortened if it is long.
    pub fn show(&self, path: &AttrPath, value: &Value<'_>) -> Shown {
        let mut line = String::new();
        self.write(&mut path.clone(), value, &mut line, true);
        if let Some((cut, _)) = line.char_indices().nth(LONGEST_SHOWN) {
            line.replace_range(cut.., "…");
        }
        Shown(line)
    }

    fn write(&self, path: &mut AttrPath, value: &Value<'_>, line: &mut String, open_strings: bool) {
        if self.hides(path, value) {
            return line.push_str(HIDDEN);
        }
        if open_strings && let Some(inner) = value.embedded_json() {
            return self.write(path, &inner, line, false);
        }
        let mut write_member = |step: Step, label: &str, member: &Value<'_>, line: &mut String| {
            if line.len() <= LONGEST_SHOWN * 4 {
                line.push_str(if line.ends_with(['[', '{']) { "" } else { ", " });
                line.push_str(label);
                path.0.push(step);
                self.write(path, member, line, open_strings);
                path.0.pop();
            }
        };
        match &value.kind {
            Kind::Null => line.push_str("null"),
            Kind::Unknown => line.push_str(UNKNOWN),
            Kind::Bool(flag) => drop(write!(line, "{flag}")),
            Kind::Number(digits) => line.push_str(digits),
            Kind::String(text) => line.push_str(&quote(text)),
            Kind::List(items) => {
                line.push('[');
                items.iter().enumerate().for_each(|(index, item)| write_member(Step::Index(index), "", item, line));
                line.push(']');
            }
            Kind::Map(_) => {
                line.push('{');
                for (key, member) in value.entries().filter(|(_, member)| !member.is_empty()) {
                    let label =
                        format!("{} = ", AttrPath::attribute(if self.holds_secret(key) { HIDDEN } else { key }));
                    write_member(Step::Key(key.to_owned()), &label, member, line);
                }
                line.push('}');
            }
        }
    }

    /// A path, less any map key that holds a secret.
    pub fn path(&self, path: &AttrPath) -> Text {
        let step = |(position, step): (usize, &Step)| match step {
            // Short keys are mostly attribute names, which a secret can equal only by chance.
            Step::Key(key) if (position > 0 || key.len() >= SHORTEST_INSIDE_PROSE) && self.holds_secret(key) => {
                Step::Key(if is_word(key) && position == 0 { key } else { HIDDEN }.to_owned())
            }
            _ => step.clone(),
        };
        Text::new(AttrPath(path.0.iter().enumerate().map(step).collect()).to_string())
    }

    /// What differs between two values, without looking inside anything hidden.
    pub fn diff<'a>(&self, before: &Value<'a>, after: &Value<'a>) -> Vec<Difference<'a>> {
        diff(before, after, &|path, value| self.hides(path, value))
    }

    /// Prose or an address with the secrets cut out.
    ///
    /// A secret that is a plain word, such as "postgres", is cut only between quotes, where keys and values stand:
    /// cutting it out of a sentence or a resource's name would give it away.
    pub fn text(&self, text: impl fmt::Display) -> Text {
        let text = text.to_string();
        let mut cuts = self.occurrences(&text);
        let quotes = text.find('"').zip(text.rfind('"'));
        cuts.retain(|cut| {
            let quoted = quotes.is_some_and(|(first, last)| first < cut.start && cut.end <= last);
            cut.len() >= SHORTEST_INSIDE_PROSE && (quoted || !is_word(&text[cut.clone()]))
        });
        if cuts.is_empty() {
            return Text::new(text);
        }
        cuts.sort_by_key(|cut| cut.start);
        let (mut kept, mut done) = (String::new(), 0);
        for cut in cuts {
            if cut.start >= done {
                kept.extend([&text[done..cut.start], HIDDEN]);
            }
            done = done.max(cut.end);
        }
        Text::new(kept + &text[done..])
    }

    /// Text that the plan's author wrote freely, such as a check's message: hidden whole if it holds any secret.
    pub fn free_text(&self, text: &str) -> Shown {
        self.show(&AttrPath::default(), &Kind::String(text.into()).into())
    }
}

fn is_word(text: &str) -> bool {
    text.len() <= 16 && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
}
