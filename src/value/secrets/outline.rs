//! The keys and values of a text that is laid out like YAML.
//!
//! Templates and cut-off files are no valid YAML and hold secrets all the same, so this goes by indentation alone.

use super::KeyContext;
use super::names::{LONGEST_NAME, is_secret_name};

pub struct Line<'t> {
    /// Its own key or, for a member of a list and a line of a block, the key above it.
    pub key: &'t str,
    pub value: &'t str,
    pub place: KeyContext,
    /// It is the data of a Kubernetes Secret, or the `value` beside a secret's `name`.
    pub is_secret: bool,
}

#[derive(Clone, Copy, Default)]
struct Parent<'t> {
    indent: usize,
    key: &'t str,
    place: KeyContext,
    is_secret: bool,
    /// What follows is one text, as after `key: |`.
    is_block: bool,
}

/// The lines that have a value. A text of one line has none.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut found = Vec::new();
    if memchr::memchr(b'\n', text.trim_end().as_bytes()).is_some() {
        text.split("\n---").for_each(|document| add_document(document, &mut found));
    }
    found
}

fn add_document<'t>(document: &'t str, found: &mut Vec<Line<'t>>) {
    let is_secret_manifest = document.lines().any(|line| entry(line.trim()) == Some(("kind", "Secret")));
    let mut parents: Vec<Parent<'_>> = Vec::new();
    let mut follows_secret_name = false;
    for line in document.lines().filter(|line| !line.trim().is_empty()) {
        let content = line.trim_start_matches([' ', '\t', '-']);
        let indent = line.len() - content.len();
        while parents.pop_if(|parent| parent.indent >= indent).is_some() {}
        let parent = parents.last().copied().unwrap_or_default();
        let content = content.trim_end();
        let is_in_secret_block = parent.is_block && (parent.is_secret || parent.place.hides_text(content));
        let Some((key, value)) = entry(content).filter(|_| !is_in_secret_block) else {
            let value = if parent.is_block { line.trim() } else { unquoted(content) };
            found.push(Line { key: parent.key, value, place: parent.place, is_secret: parent.is_secret });
            continue;
        };
        let is_secret = parent.is_secret
            || is_secret_manifest && matches!(key, "data" | "stringData")
            || follows_secret_name && key.eq_ignore_ascii_case("value");
        follows_secret_name = key.eq_ignore_ascii_case("name") && is_secret_name(value);
        let (place, is_block) = (parent.place.enter(key), value.starts_with(['|', '>']) && value.len() <= 3);
        parents.push(Parent { indent, key, place, is_secret, is_block });
        if !is_block && !matches!(value, "" | "{}" | "[]") {
            found.push(Line { key, value, place, is_secret });
        }
    }
}

fn entry(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(": ").or_else(|| Some((line.strip_suffix(':')?, &line[line.len()..])))?;
    let is_key = key.len() <= LONGEST_NAME && !key.contains([' ', '=']);
    is_key.then(|| (unquoted(key), unquoted(value.trim())))
}

fn unquoted(text: &str) -> &str {
    let between = |quote: char| text.strip_prefix(quote)?.strip_suffix(quote);
    between('"').or_else(|| between('\'')).unwrap_or(text)
}
