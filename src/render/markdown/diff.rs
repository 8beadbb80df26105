//! Old and new values as a `diff` block.

use super::{fenced, shortened};
use crate::render::sentence::diff_lines;
use crate::review::report::Detail;
use crate::value::counted;

const BRIEF_LINES: usize = 12;
const BRIEF_LINE_CHARS: usize = 300;

pub fn whole(details: &[Detail]) -> String {
    block(details.iter().flat_map(diff_lines))
}

/// Short enough to stand under every finding.
pub fn brief(details: &[Detail]) -> String {
    let mut all = details.iter().flat_map(diff_lines);
    let mut shown: Vec<_> = all.by_ref().take(BRIEF_LINES).map(|line| shortened(&line, BRIEF_LINE_CHARS)).collect();
    if let more @ 1.. = all.count() {
        shown.push(format!("# and {}", counted(more, "more line")));
    }
    block(shown)
}

fn block(lines: impl IntoIterator<Item = String>) -> String {
    format!("```diff\n{}```\n", fenced(lines))
}
