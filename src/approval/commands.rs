//! Finds the `/plangate approve CODE reason` lines in a comment's Markdown.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::review::codes::{CODE_DIGITS, COMMAND, REASON_PLACEHOLDER};

const PROGRAM: &str = "/plangate";
const MAX_REASON_CHARS: usize = 500;
/// HTML elements that set their content off as another's words or as code.
const QUOTING_ELEMENTS: [&str; 5] = ["blockquote", "q", "pre", "code", "samp"];
/// On a line of its own, it opens and closes a quotation on GitLab.
const QUOTATION_FENCE: &str = ">>>";

#[derive(Debug, PartialEq, Eq)]
pub struct Command {
    /// In lower case. `None` unless it has the form of a code.
    pub code: Option<String>,
    pub reason: Result<String, Flaw>,
}

/// What is wrong with the way that a command is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("A command must start its own line, outside any quotation, list or code.")]
    Quoted,
    #[error("The only command is `{COMMAND} CODE {REASON_PLACEHOLDER}`.")]
    UnknownVerb,
    #[error("It gives no code of {CODE_DIGITS} digits. Copy the whole line from plangate's comment.")]
    NoCode,
    #[error("It gives no reason. Comment again, and say why after the code, on the same line.")]
    NoReason,
}

/// A quick test, so that other comments need not be kept.
pub fn may_hold_command(body: &str) -> bool {
    body.to_ascii_lowercase().contains(PROGRAM)
}

/// The commands that the comment gives in its author's own voice. Failing any, the first one that it only quotes.
pub fn commands(body: &str) -> Vec<Command> {
    let given: Vec<_> = own_lines(body).into_iter().filter_map(parse).collect();
    if !given.is_empty() {
        return given;
    }
    let lower = body.to_ascii_lowercase();
    let code = lower.split(COMMAND).skip(1).find_map(|rest| parse_code(rest.split_whitespace().next()?));
    if code.is_some() { vec![Command { code, reason: Err(Flaw::Quoted) }] } else { Vec::new() }
}

/// `/plangate` alone is no command: it only starts the job that reads the approvals.
fn parse(line: &str) -> Option<Command> {
    let mut words = line.split_whitespace();
    if !words.next()?.eq_ignore_ascii_case(PROGRAM) {
        return None;
    }
    let verb = words.next()?;
    let code = words.next().and_then(parse_code);
    let reason: String = words.collect::<Vec<_>>().join(" ").chars().take(MAX_REASON_CHARS).collect();
    let reason = if !verb.eq_ignore_ascii_case("approve") {
        Err(Flaw::UnknownVerb)
    } else if code.is_none() {
        Err(Flaw::NoCode)
    } else if reason == REASON_PLACEHOLDER || !reason.contains(char::is_alphanumeric) {
        Err(Flaw::NoReason)
    } else {
        Ok(reason)
    };
    Some(Command { code, reason })
}

fn parse_code(word: &str) -> Option<String> {
    let code = word.trim_matches(|c: char| c.is_ascii_punctuation());
    let is_code = code.len() == CODE_DIGITS && code.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_code.then(|| code.to_ascii_lowercase())
}

/// The lines that begin with plain text at the top level of the document.
fn own_lines(body: &str) -> Vec<&str> {
    let mut plain = plain_text(body).into_iter().peekable();
    let mut lines = Vec::new();
    let mut is_fenced_off = false;
    let mut end = 0;
    for line in body.split_inclusive(['\n', '\r']) {
        end += line.len();
        let first_word = end - line.trim_start().len();
        if line.trim().starts_with(QUOTATION_FENCE) && line.trim().bytes().all(|byte| byte == b'>') {
            is_fenced_off = !is_fenced_off;
        }
        while plain.next_if(|text| text.end <= first_word).is_some() {}
        if !is_fenced_off && plain.peek().is_some_and(|text| text.contains(&first_word)) {
            lines.push(line);
        }
    }
    lines
}

/// Where the text stands that is inside a top-level paragraph and inside nothing else.
fn plain_text(body: &str) -> Vec<Range<usize>> {
    let mut is_prose = Vec::new();
    let mut open_elements = 0_usize;
    let mut ranges = Vec::new();
    for (event, range) in Parser::new(body).into_offset_iter() {
        match event {
            // The dashes of an email's signature make a heading of the line above them.
            Event::Start(tag) => is_prose.push(matches!(tag, Tag::Paragraph | Tag::Heading { .. })),
            Event::End(_) => drop(is_prose.pop()),
            Event::Html(html) | Event::InlineHtml(html) => open_elements = quoting_depth(open_elements, &html),
            Event::Text(_) if is_prose == [true] && open_elements == 0 => ranges.push(range),
            _ => {}
        }
    }
    ranges
}

fn quoting_depth(mut depth: usize, html: &str) -> usize {
    for tag in html.split('<').skip(1) {
        let name = tag.trim_start_matches('/').split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        if QUOTING_ELEMENTS.iter().any(|element| name.eq_ignore_ascii_case(element)) {
            depth = if tag.starts_with('/') { depth.saturating_sub(1) } else { depth + 1 };
        }
    }
    depth
}
