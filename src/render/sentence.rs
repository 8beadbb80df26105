//! Pieces of wording that Markdown and HTML share.

use crate::review::report::Detail;

/// The text before the first span, the span's content, and the text after it. An unclosed run is no span.
pub fn split_at_code(text: &str) -> Option<(&str, &str, &str)> {
    let (before, from_opening) = text.split_at_checked(text.find('`')?)?;
    let inside = from_opening.trim_start_matches('`');
    let delimiter = from_opening.strip_suffix(inside)?;
    let (content, after) = inside.split_once(delimiter)?;
    let unpadded = content.strip_prefix(' ').and_then(|content| content.strip_suffix(' '));
    Some((before, unpadded.filter(|_| delimiter.len() > 1).unwrap_or(content), after))
}

pub fn capitalised(verb: &str) -> String {
    let (first, rest) = verb.split_at_checked(1).unwrap_or_default();
    first.to_uppercase() + rest
}

/// One difference, as lines that start with `-` and `+`.
pub fn diff_lines(detail: &Detail) -> Vec<String> {
    let path = &detail.path;
    let before = detail.before.iter().map(|value| format!("- {path} = {value}"));
    let after = detail.after.iter().map(|value| format!("+ {path} = {value}"));
    let mut lines: Vec<_> = before.chain(after).collect();
    if lines.is_empty() {
        lines.push(format!("! {path}"));
    }
    if let Some(last) = lines.last_mut().filter(|_| detail.forces_replacement) {
        last.push_str(" # forces replacement");
    }
    lines.extend(detail.lines.iter().map(ToString::to_string));
    lines
}
