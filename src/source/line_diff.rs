//! The line at which the text of an argument departs from what it was.

use std::collections::HashMap;

use super::places::SourceLine;
use crate::config::Span;

pub struct LineDiff {
    old: Lines,
    new: Lines,
    span: Span,
}

/// The lines that are neither blank nor comments.
#[derive(Default)]
struct Lines {
    all: Vec<Line>,
    /// The position of the first line that sets each key.
    by_key: HashMap<String, usize>,
}

struct Line {
    /// From the first line of its span.
    offset: usize,
    /// Without spaces, since aligning the `=` of the lines around an edit is no edit to them.
    text: String,
}

impl Lines {
    fn of(span: &Span) -> Self {
        let mut lines = Self::default();
        for (offset, line) in span.text().lines().enumerate() {
            let text: String = line.split_whitespace().collect();
            if text.is_empty() || text.starts_with(['#', '/']) {
                continue;
            }
            if let Some((key, _)) = text.split_once(['=', ':']) {
                lines.by_key.entry(key.trim_matches('"').to_owned()).or_insert(lines.all.len());
            }
            lines.all.push(Line { offset, text });
        }
        lines
    }
}

impl LineDiff {
    pub fn new(old: Option<&Span>, new: &Span) -> Self {
        Self { old: old.map(Lines::of).unwrap_or_default(), new: Lines::of(new), span: new.clone() }
    }

    /// Looks from the line that sets `entry`, if there is one.
    pub fn first_edited(&self, entry: Option<&str>) -> SourceLine {
        let start_in = |lines: &Lines| lines.by_key.get(entry?).copied();
        let new_start = start_in(&self.new);
        let old_start = new_start.and(start_in(&self.old));
        let old = &self.old.all[old_start.unwrap_or(0)..];
        let new = &self.new.all[new_start.unwrap_or(0)..];
        let unchanged = old.iter().zip(new).take_while(|(old, new)| old.text == new.text).count();
        let offset = new.get(unchanged).or(new.first()).map_or(0, |line| line.offset);
        SourceLine { line: self.span.line() + offset, ..SourceLine::from(&self.span) }
    }
}
