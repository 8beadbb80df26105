//! Turns untrusted text into Markdown that shows that text and does nothing else.
//!
//! A backslash does not stop a platform from acting on `@name`, `#12` or a bare URL, but a code span does. So whatever
//! is not plainly a word goes into one. All that is returned here is safe at any place in a line.

use std::ops::Deref;

use crate::render::defuse_log_commands;
use crate::render::sentence::split_at_code;
use crate::value::{counted, inert};

/// Also keeps a span's delimiter far below the 80 backticks at which GitHub stops seeing one.
const MAX_CODE_CHARS: usize = 400;
const MAX_LINE_CHARS: usize = 2000;
const MAX_FENCED_LINES: usize = 200;

/// Where inline text is going: a table needs its pipes escaped, even inside code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inline {
    Line,
    Cell,
}

impl Inline {
    /// An address, a name or a value, as a code span.
    pub fn code(self, text: &str) -> String {
        let text = defuse_log_commands(inert(shortened(text, MAX_CODE_CHARS)));
        let backtick_runs: Vec<usize> = text.split(|character| character != '`').map(str::len).collect();
        let unused_length = (1..).find(|length| !backtick_runs.contains(length)).unwrap_or(1);
        let delimiter = "`".repeat(unused_length);
        let padding = if text.is_empty() || text.contains('`') || text.starts_with(' ') { " " } else { "" };
        let text = if self == Self::Cell { text.replace('|', "\\|") } else { text };
        [&delimiter, padding, &text, padding, &delimiter].concat()
    }

    /// A sentence in which [`crate::value::code`] has set off addresses and values.
    pub fn prose(self, text: &str) -> String {
        let text = inert(shortened(text, MAX_LINE_CHARS));
        let mut markdown = String::with_capacity(text.len());
        let mut rest = text.trim();
        while !rest.is_empty() {
            let (words, code, after) = match split_at_code(rest) {
                Some((words, code, after)) => (words, Some(code), after),
                None => (rest, None, ""),
            };
            for word in words.split_inclusive(' ') {
                self.push_word(&mut markdown, word);
            }
            if let Some(code) = code {
                self.push_code(&mut markdown, code);
            }
            rest = after;
        }
        markdown
    }

    fn push_word(self, markdown: &mut String, word_and_space: &str) {
        let word = word_and_space.trim_end_matches([' ', '.', ',', ';', ':', '?', ')']);
        let ending = word_and_space.get(word.len()..).unwrap_or_default();
        if markdown.is_empty() && !can_start_a_line(word, ending) {
            self.push_code(markdown, word_and_space.trim_end());
            markdown.push_str(if ending.ends_with(' ') { " " } else { "" });
            return;
        }
        if is_plain(word) {
            markdown.push_str(word);
        } else {
            self.push_code(markdown, word);
        }
        markdown.push_str(ending);
    }

    fn push_code(self, markdown: &mut String, text: &str) {
        // Two spans that touched would run their delimiters together.
        if markdown.ends_with('`') {
            markdown.push(' ');
        }
        markdown.push_str(&self.code(text));
    }
}

fn is_plain(word: &str) -> bool {
    let word = word.trim_end_matches(['%', '!']);
    word.chars().all(|c| !c.is_ascii_punctuation() || ",.;'\"()-/?".contains(c))
        && !word.to_ascii_lowercase().contains("www.")
}

/// Rules out a list item, a rule, and GitLab's `/merge`.
fn can_start_a_line(word: &str, ending: &str) -> bool {
    let numbers_a_list = word.bytes().all(|byte| byte.is_ascii_digit()) && ending.starts_with(['.', ')']);
    word.starts_with(|c: char| c.is_alphanumeric() || "(\"'".contains(c)) && !numbers_a_list
}

/// One line of a fenced block, with its line break. The escape used means a backtick in HCL, TOML and JSON strings.
pub fn fenced_line(text: &str) -> String {
    let line = inert(shortened(text, MAX_LINE_CHARS)).replace("``", "`\\u0060");
    // GitLab runs a line that starts with a slash as a command, should it ever lose track of a fence.
    let indent = if line.starts_with('/') { " " } else { "" };
    defuse_log_commands(format!("{indent}{line}\n"))
}

/// The inside of a fenced block, cut short before it would crowd out the rest of a page.
pub fn fenced<T: Deref<Target = str>>(lines: impl IntoIterator<Item = T>) -> String {
    let mut lines = lines.into_iter();
    let shown: String = lines.by_ref().take(MAX_FENCED_LINES).map(|line| fenced_line(&line)).collect();
    match lines.count() {
        0 => shown,
        more => format!("{shown}# and {}\n", counted(more, "more line")),
    }
}

/// Cuts the middle out of a long text, since an address ends with what tells it from its neighbours.
pub fn shortened(text: &str, max_chars: usize) -> String {
    if text.chars().nth(max_chars).is_none() {
        return text.to_owned();
    }
    let mut end: Vec<char> = text.chars().rev().take(max_chars / 2).collect();
    end.reverse();
    let start = text.chars().take(max_chars.saturating_sub(end.len() + 1));
    start.chain(['…']).chain(end).collect()
}
