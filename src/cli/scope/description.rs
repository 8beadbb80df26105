//! Reads `Plan-Scope: pattern, pattern` lines from a pull-request description or a commit message.

use std::path::Path;

use crate::address::Pattern;
use crate::cli::{Failure, terminal};
use crate::os::files::{self, MIB};

const LABEL: &str = "plan-scope";
const LARGEST_DESCRIPTION: u64 = 16 * MIB;

pub fn targets(file: &Path) -> Result<Vec<Pattern>, Failure> {
    let name = file.display();
    let text = files::read_text(file, LARGEST_DESCRIPTION)
        .map_err(|error| Failure::new(format!("cannot read --scope-from {name}: {error}")))?;
    let mut targets = Vec::new();
    for (index, line) in without_comments(&text).lines().enumerate() {
        let Some(list) = declaration(line) else { continue };
        let mistake = |why: &dyn std::fmt::Display| Failure::new(format!("{name}:{}: Plan-Scope: {why}", index + 1));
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
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, opened)) = rest.split_once("<!--") {
        let Some((comment, after)) = opened.split_once("-->") else { break };
        kept.push_str(before);
        kept.extend(comment.matches('\n'));
        rest = after;
    }
    kept + rest
}

/// What follows the label, which may be indented, in a list item or bold, as in `- **Plan-Scope:** module.app`.
fn declaration(line: &str) -> Option<&str> {
    let (label, list) = line.split_once(':')?;
    let is_label = label.trim_matches([' ', '\t', '-', '+', '*', '`']).eq_ignore_ascii_case(LABEL);
    let is_left_bold = label.contains("**") && !label.ends_with("**");
    is_label.then(|| list.strip_prefix("**").filter(|_| is_left_bold).unwrap_or(list))
}

/// Splits at the commas that are in neither a quoted key nor a glob's braces.
fn split(list: &str) -> Vec<&str> {
    let (mut in_key, mut in_braces, mut escaped) = (false, false, false);
    let is_separator = |c: char| {
        match c {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = in_key,
            '"' => in_key = !in_key,
            '{' | '}' if !in_key => in_braces = c == '{',
            _ => {}
        }
        c == ',' && !in_key && !in_braces
    };
    let patterns = list.split(is_separator).map(|pattern| pattern.trim().trim_matches('`').trim());
    patterns.filter(|pattern| !pattern.is_empty()).collect()
}
