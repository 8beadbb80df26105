//! The one way from a plan's values and text to something that may be printed.
//!
//! A value is hidden whole when it is marked, stands in a secret's place, or holds a copy of a secret. Where a part of
//! a text gives itself away, as after `password=`, only that part is: the rest is what a reviewer needs.

use std::fmt::{self, Write};
use std::ops::Range;

use super::secrets::{
    DEEPEST_WRAPPING, Edition, KeyContext, Known, SHORTEST_INSIDE_PROSE, first_edition, is_start_up_script, is_word,
};
use super::{AttrPath, Difference, Kind, Secrets, Step, Text, Value, diff};
use crate::address::quote;

const HIDDEN: &str = "(sensitive)";
const UNKNOWN: &str = "(known after apply)";
const LONGEST_SHOWN: usize = 400;

/// A value that is safe to print. A secret is dropped, not wrapped, so there is nothing to leak.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shown(String);

impl Shown {
    fn shortened(mut line: String) -> Self {
        if let Some((cut, _)) = line.char_indices().nth(LONGEST_SHOWN) {
            line.replace_range(cut.., "…");
        }
        Self(line)
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Proves that a text comes from this module.
pub(super) struct Redacted(String);

impl Redacted {
    pub fn into_string(self) -> String {
        self.0
    }
}

/// How much of one value may be seen.
pub(super) enum View<'v> {
    /// All of it or, of a collection, what its members allow.
    Open,
    Hidden,
    /// A text without its secret parts. It has as many lines as before.
    Masked(String),
    /// A string of JSON, whose members decide.
    Document(Value<'v>),
}

#[derive(Default)]
pub struct Redactor {
    known: Known,
}

impl Redactor {
    pub fn new(secrets: Secrets) -> Self {
        Self { known: Known::new(secrets) }
    }

    pub fn knows_secrets(&self) -> bool {
        !self.known.is_empty()
    }

    /// Whether `text`, such as a key, is a secret or holds one.
    pub fn holds_secret(&self, text: &str) -> bool {
        self.known.copies.are_in(text) || self.known.edition == Edition::Current && !self.known.parts(text).is_empty()
    }

    /// Whether this very value is secret, in whole or in part. A collection that is not may have members that are.
    pub fn hides(&self, path: &AttrPath, value: &Value<'_>) -> bool {
        match self.view(path, value, 0) {
            View::Open => false,
            View::Hidden | View::Masked(_) => true,
            View::Document(document) => self.hides_any_of(&mut path.clone(), &document, 1),
        }
    }

    /// As [`Self::hides`], but a string of JSON counts as a collection.
    pub fn is_opaque(&self, path: &AttrPath, value: &Value<'_>) -> bool {
        match self.view(path, value, 0) {
            View::Open => false,
            View::Hidden | View::Masked(_) => true,
            // Once such a member is taken out of its document, nothing says that it is secret.
            View::Document(document) => self.known.document_parts.has_any_of("", &document),
        }
    }

    /// `depth` counts the strings of JSON around the value. Only the outermost one is seen as a document.
    pub(super) fn view<'v>(&self, path: &AttrPath, value: &'v Value<'_>, depth: usize) -> View<'v> {
        let hidden_if = |is_hidden| if is_hidden { View::Hidden } else { View::Open };
        if self.known.edition == Edition::First {
            return hidden_if(first_edition::hides(&self.known.copies, path, value));
        }
        let is_known = |text| {
            let key = path.keys().next_back().unwrap_or_default();
            self.known.copies.is_secret(text)
                || self.known.keyed.has(key, text)
                || depth > 0 && self.known.document_parts.has(key, text)
        };
        match &value.kind {
            Kind::Null | Kind::Unknown => View::Open,
            _ if value.sensitive => View::Hidden,
            Kind::Number(digits) => hidden_if(is_known(digits) || KeyContext::of(path).hides_number()),
            Kind::String(text) if !text.is_empty() => {
                let place = KeyContext::of(path);
                if is_known(text) || place.hides_text(text) || is_start_up_script(text) {
                    return View::Hidden;
                }
                match value.embedded_json() {
                    None => self.view_of_text(place, text),
                    Some(_) if depth >= DEEPEST_WRAPPING || self.holds_copy_of_document(text) => View::Hidden,
                    Some(document) if depth == 0 => View::Document(document),
                    Some(document) => hidden_if(self.hides_any_of(&mut path.clone(), &document, depth + 1)),
                }
            }
            _ => View::Open,
        }
    }

    fn view_of_text(&self, place: KeyContext, text: &str) -> View<'static> {
        let mut parts = self.known.parts(text);
        parts.extend(Known::variable(place, text));
        let parts = joined(parts);
        let is_in_a_part = |copy: &Range<usize>| {
            let next = parts.partition_point(|part| part.end < copy.end);
            parts.get(next).is_some_and(|part| part.start <= copy.start)
        };
        // What stands around a copy may tell what it is, and may come from the same secret source.
        if !self.known.copies.in_value(text).iter().all(is_in_a_part) {
            return View::Hidden;
        }
        match parts.as_slice() {
            [] => View::Open,
            [only] if only.len() == text.len() => View::Hidden,
            _ => View::Masked(without(text, &parts, true)),
        }
    }

    /// Whether a secret in this JSON reaches past one of its members, so that none of them would show it.
    fn holds_copy_of_document(&self, json: &str) -> bool {
        self.known.copies.in_value(json).into_iter().any(|copy| json[copy].contains(['"', '[', '{', ',', '\\']))
    }

    pub(super) fn hides_any_of(&self, path: &mut AttrPath, value: &Value<'_>, depth: usize) -> bool {
        !matches!(self.view(path, value, depth), View::Open)
            || value.items().iter().any(|item| self.hides_any_of(path, item, depth))
            || value.entries().any(|(key, entry)| {
                path.0.push(Step::Key(key.to_owned()));
                let is_hidden = self.holds_secret(key) || self.hides_any_of(path, entry, depth);
                path.0.pop();
                is_hidden
            })
    }

    /// The value at `path` on one line, shortened if it is long.
    pub fn show(&self, path: &AttrPath, value: &Value<'_>) -> Shown {
        let mut line = String::new();
        self.write(&mut path.clone(), value, &mut line, 0);
        Shown::shortened(line)
    }

    /// The old and the new value. The plan no longer says where the old one came from, so it is as secret as the new.
    pub fn show_change(&self, path: &AttrPath, before: &Value<'_>, after: &Value<'_>) -> [Shown; 2] {
        let is_rotated =
            before.as_str().is_some_and(|old| !old.is_empty()) && matches!(self.view(path, after, 0), View::Hidden);
        let old = if is_rotated { Shown(HIDDEN.to_owned()) } else { self.show(path, before) };
        [old, self.show(path, after)]
    }

    /// Each line of a text, shortened if it is long. `None` if it cannot be shown by line.
    pub fn show_lines(&self, path: &AttrPath, value: &Value<'_>) -> Option<Vec<Shown>> {
        let lines = |text: &str| text.split('\n').map(|line| Shown::shortened(line.to_owned())).collect();
        match self.view(path, value, 0) {
            View::Hidden => None,
            View::Document(document) if self.hides_any_of(&mut path.clone(), &document, 1) => None,
            View::Masked(text) => Some(lines(&text)),
            View::Open | View::Document(_) => value.as_str().map(lines),
        }
    }

    fn write(&self, path: &mut AttrPath, value: &Value<'_>, line: &mut String, depth: usize) {
        match self.view(path, value, depth) {
            View::Hidden => return line.push_str(HIDDEN),
            View::Masked(text) => return line.push_str(&quote(&text)),
            View::Document(document) => return self.write(path, &document, line, depth + 1),
            View::Open => {}
        }
        let mut write_member = |step: Step, label: &str, member: &Value<'_>, line: &mut String| {
            if line.len() <= LONGEST_SHOWN * 4 {
                line.push_str(if line.ends_with(['[', '{']) { "" } else { ", " });
                line.push_str(label);
                path.0.push(step);
                self.write(path, member, line, depth);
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
        Text::new(Redacted(AttrPath(path.0.iter().enumerate().map(step).collect()).to_string()))
    }

    /// What differs between two values, without looking inside anything hidden.
    pub fn diff<'a>(&self, before: &Value<'a>, after: &Value<'a>) -> Vec<Difference<'a>> {
        diff(before, after, &|path, value| self.is_opaque(path, value))
    }

    /// Prose or an address with the secrets cut out.
    pub fn text(&self, text: impl fmt::Display) -> Text {
        let text = text.to_string();
        let mut cuts = self.known.copies.in_prose(&text);
        if self.known.edition == Edition::Current {
            cuts.extend(self.known.parts_of_prose(&text));
        }
        Text::new(Redacted(if cuts.is_empty() { text } else { without(&text, &joined(cuts), false) }))
    }

    /// A sentence into which a policy may have written any value, bare or as part of a whole object.
    pub fn text_with_values(&self, text: &str) -> Text {
        let mut cuts = self.known.copies.in_value(text);
        let mut start = 0;
        for word in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
            let bare = word.trim_end_matches(|c: char| !c.is_alphanumeric());
            cuts.extend(self.known.copies.is_secret(bare).then_some(start..start + bare.len()));
            start += word.len();
        }
        let has_dumped_value = text.contains("\": ") || text.contains(['\\', '\n']);
        cuts.extend(if has_dumped_value { self.known.parts(text) } else { self.known.parts_of_prose(text) });
        Text::new(Redacted(without(text, &joined(cuts), false)))
    }

    /// Text that comes from no plan's values: a file's name, an error, a policy's or a forge's words.
    ///
    /// It loses the credentials that their form gives away. Copies of a plan's secrets are not known here.
    pub fn without_plan(text: impl fmt::Display) -> Text {
        Self::default().text(text)
    }

    /// What another program said, such as an error: it may name secrets, and repeat short ones.
    pub fn message(&self, text: &str) -> Text {
        let mut cuts = self.known.copies.in_prose(text);
        cuts.extend(self.known.parts(text));
        // A short secret may have a space in it, and so be in no single word.
        cuts.extend(self.known.copies.in_value(text));
        let mut start = 0;
        for word in text.split(' ') {
            cuts.extend(self.known.copies.are_in(word).then_some(start..start + word.len()));
            start += word.len() + 1;
        }
        Text::new(Redacted(without(text, &joined(cuts), false)))
    }

    /// Text that the plan's author wrote freely, such as a check's message: hidden whole if it holds a copy of a secret.
    pub fn free_text(&self, text: &str) -> Shown {
        self.show(&AttrPath::default(), &Kind::String(text.into()).into())
    }
}

/// In order, and with those that overlap made one.
fn joined(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    ranges
}

fn without(text: &str, cuts: &[Range<usize>], keep_lines: bool) -> String {
    let (mut kept, mut done) = (String::new(), 0);
    for cut in cuts {
        kept.extend([&text[done..cut.start], HIDDEN]);
        if keep_lines {
            text[cut.clone()].matches('\n').for_each(|newline| kept.extend([newline, HIDDEN]));
        }
        done = cut.end;
    }
    kept + &text[done..]
}
