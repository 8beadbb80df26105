//! The type of every string in a report, and small helpers for writing sentences.

use std::fmt::{self, Write};
use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Redactor;
use super::redact::Redacted;
use crate::address::is_invisible;

/// One line of text without control characters, which has been redacted or is made of plangate's own words.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Stored")]
#[schemars(inline, description = "")]
pub struct Text(String);

impl Text {
    /// Only the redactor can make the argument.
    pub(super) fn new(redacted: Redacted) -> Self {
        Self(made_inert(redacted.into_string()))
    }

    pub(crate) fn literal(words: &'static str) -> Self {
        Self(inert(words))
    }

    /// A hash, in hexadecimal.
    pub(crate) fn of_digest(digest: &[u8]) -> Self {
        Self(hex::encode(digest))
    }
}

/// The text loses the credentials that their form gives away, such as a token or the password in a URL.
impl From<String> for Text {
    fn from(text: String) -> Self {
        Redactor::without_plan(text)
    }
}

/// A text of a report or a receipt. It was redacted when it was written, and digests may rest on its exact spelling.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
struct Stored(String);

impl From<Stored> for Text {
    fn from(stored: Stored) -> Self {
        Self(made_inert(stored.0))
    }
}

/// On one line, with escapes for the characters that could drive a terminal or hide text. This redacts nothing.
pub fn inert(text: impl fmt::Display) -> String {
    made_inert(text.to_string())
}

fn made_inert(text: String) -> String {
    // Without an early exit, this becomes a few vector instructions.
    let is_printable = text.bytes().fold(true, |so_far, byte| so_far & (b' '..=b'~').contains(&byte));
    if is_printable {
        return text;
    }
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => line.push_str("\\n"),
            _ if is_invisible(c) => drop(write!(line, "\\u{:04x}", u32::from(c))),
            _ => line.push(c),
        }
    }
    line
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Sets an address, a name or a value off as code, between more backticks than it holds in a row.
pub fn code(text: impl fmt::Display) -> String {
    let text = text.to_string();
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || text.is_empty() { " " } else { "" };
    [fence.as_str(), padding, &text, padding, &fence].concat()
}

/// The words of `text`, with one space between them.
pub fn one_line(text: impl fmt::Display) -> String {
    text.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A basic string of TOML, in which the escapes that keep a report inert mean what they replace.
pub fn toml_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// "1 plan", "2 plans".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a", "a and b", "a, b and c", and past six items "a, b, c, d, e and 7 more".
pub fn listed<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let mut named: Vec<String> = items.by_ref().take(6).map(|item| item.to_string()).collect();
    let last = named.pop().unwrap_or_default();
    match items.count() {
        0 if named.is_empty() => last,
        0 => format!("{} and {last}", named.join(", ")),
        more => format!("{} and {} more", named.join(", "), more + 1),
    }
}

#[cfg(test)]
mod tests {
    use super::{Text, code};

    #[test]
    fn a_string_becomes_a_text_only_through_the_redactor() {
        let text = Text::from("see https://app:hunter2@example.com\n".to_owned());
        assert_eq!(&*text, "see https://app:(sensitive)@example.com\\n");
    }

    #[test]
    fn code_is_set_off_whatever_backticks_it_holds() {
        assert_eq!(["a", "", "`a", "a``b"].map(code), ["`a`", "`  `", "`` `a ``", "``` a``b ```"]);
    }
}
