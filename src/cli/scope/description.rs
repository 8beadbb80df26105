//! Reads `Plan-Scope: pattern, pattern` lines from a pull-request description or a commit message.

use std::path::Path;

use crate::address::Pattern;
use crate::cli::{Failure, terminal};
use crate::os::files::{self, MIB};

const LABEL: &str = "plan-scope";
const EMPHASIS: [char; 3] = ['*', '_', '`'];
const LARGEST_DESCRIPTION: u64 = 16 * MIB;

pub fn targets(file: &Path) -> Result<Vec<Pattern>, Failure> {
    let name = file.display();
    let text = files::read_text(file, LARGEST_DESCRIPTION)
        .map_err(|error| Failure::new(format!("cannot read --scope-from {name}: {error}")))?;
    let mut targets = Vec::new();
    // Markdown also ends a line at a lone carriage return.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = with_markdown_bold(&without_comments(&text));
    for (index, line) in text.lines().enumerate() {
        let Some(declared) = declaration(line) else { continue };
        let mistake = |why: &dyn std::fmt::Display| Failure::new(format!("{name}:{}: Plan-Scope: {why}", index + 1));
        let list = declared.map_err(|Unclosed| mistake(&"its emphasis is not closed; write the line without it"))?;
        let patterns = split(list);
        if patterns.is_empty() {
            return Err(mistake(&"it names nothing; write `Plan-Scope: module.app, aws_s3_bucket.logs` on one line"));
        }
        for (position, pattern) in patterns.into_iter().enumerate() {
            targets.push(pattern.parse().map_err(|why| mistake(&format!("pattern {}: {why}", position + 1)))?);
        }
    }
    if targets.is_empty() {
        terminal::note(format_args!("note: {name} has no `Plan-Scope:` line, so it declares no scope"));
    }
    Ok(targets)
}

/// A template's example in an HTML comment is unseen by reviewers and must not count. Lines keep their numbers.
fn without_comments(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some((before, opened)) = rest.split_once("<!--") {
        let Some((comment, after)) = opened.split_once("-->") else { break };
        kept.push_str(before);
        kept.extend(comment.matches('\n'));
        rest = after;
    }
    kept + rest
}

fn with_markdown_bold(text: &str) -> String {
    ["<b>", "</b>", "<strong>", "</strong>"].iter().fold(text.to_owned(), |text, tag| text.replace(tag, "**"))
}

/// An emphasis that opens before the label and never ends. Its stars could not be told from those of a glob.
struct Unclosed;

/// What follows the label, without the emphasis that began before it, as in `1. **Plan-Scope: module.app**`.
fn declaration(line: &str) -> Option<Result<&str, Unclosed>> {
    let (label, list) = without_block_marks(line).split_once(':')?;
    let inside = label.trim_start_matches(EMPHASIS);
    let opening = &label[..label.len() - inside.len()];
    if !inside.trim_end().trim_end_matches(EMPHASIS).trim().eq_ignore_ascii_case(LABEL) {
        return None;
    }
    let closing: String = opening.chars().rev().collect();
    if label.trim_end().ends_with(&closing) {
        return Some(Ok(list));
    }
    Some(list.strip_prefix(&closing).or_else(|| list.trim_end().strip_suffix(&closing)).ok_or(Unclosed))
}

/// Takes off the marks of headings, lists and task lists. That of a quotation stays, so a quoted line does not count.
fn without_block_marks(line: &str) -> &str {
    let mut rest = line.trim_start();
    while let Some((word, after)) = rest.split_once(char::is_whitespace)
        && is_block_mark(word)
    {
        rest = after.trim_start();
    }
    rest.trim_start_matches(['-', '+'])
}

fn is_block_mark(word: &str) -> bool {
    let number = word.strip_suffix(['.', ')']).unwrap_or_default();
    let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
    let is_bullet = matches!(word, "-" | "+" | "*" | "•");
    let is_checkbox = matches!(word, "[" | "]" | "[x]" | "[X]");
    let is_heading = word.bytes().all(|byte| byte == b'#');
    is_number || is_bullet || is_checkbox || is_heading
}

/// `text` without the bold or the backticks around it. A single star is part of a glob.
fn plain(text: &str) -> &str {
    let text = text.trim();
    let inside = |mark: &str| text.strip_prefix(mark)?.strip_suffix(mark).filter(|inside| !inside.contains(mark));
    let in_bold = inside("**").or_else(|| inside("__")).filter(|inside| !inside.is_empty());
    in_bold.unwrap_or(text).trim_matches('`').trim()
}

/// Splits at the commas that are in neither a quoted key nor a glob's braces.
fn split(list: &str) -> Vec<&str> {
    let mut in_key = false;
    let mut in_braces = false;
    let mut escaped = false;
    let is_separator = |character: char| {
        match character {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = in_key,
            '"' => in_key = !in_key,
            '{' | '}' if !in_key => in_braces = character == '{',
            _ => {}
        }
        character == ',' && !in_key && !in_braces
    };
    let patterns = plain(list).split(is_separator).map(plain);
    patterns.filter(|pattern| !pattern.is_empty()).collect()
}
