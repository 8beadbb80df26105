//! A Markdown page that never outgrows its byte limit.
//!
//! Sections are declared in reading order and then filled in order of risk. Once a row does not fit, it and every later
//! row are counted without being rendered, so the cost follows the limit and not the report.

use super::Flavour;
use crate::value::counted;

pub const DEFAULT_MAX_BYTES: usize = 65_536;
/// Holds the longest verdict with its counts, and the note on what was left out.
pub const MIN_MAX_BYTES: usize = 500;

#[derive(Clone, Copy)]
pub struct SectionId(usize);

/// Its opening and closing appear together, and only around at least one row.
struct Section {
    opening: String,
    rows: String,
    closing: String,
}

pub struct Page {
    pub flavour: Flavour,
    head: String,
    sections: Vec<Section>,
    room: usize,
    left_out: usize,
}

impl Page {
    /// `head` is never cut, so it must be short.
    pub fn new(head: String, max_bytes: usize, flavour: Flavour) -> Self {
        let room = max_bytes.saturating_sub(head.len() + left_out_note(usize::MAX).len());
        Self { flavour, head, sections: Vec::new(), room, left_out: 0 }
    }

    /// Adds a section below the others. A blank line goes before it; every piece ends in its own line break.
    pub fn section(&mut self, opening: impl Into<String>, closing: impl Into<String>) -> SectionId {
        self.sections.push(Section { opening: opening.into(), rows: String::new(), closing: closing.into() });
        SectionId(self.sections.len() - 1)
    }

    /// A section that is folded away, or has a small heading where nothing folds. `summary` holds no text from a plan.
    pub fn folded(&mut self, summary: &str, opening: &str, closing: &str) -> SectionId {
        if !self.flavour.has_html() {
            return self.section(format!("#### {summary}\n\n{opening}"), closing);
        }
        self.section(format!("<details><summary>{summary}</summary>\n\n{opening}"), format!("{closing}\n</details>\n"))
    }

    /// Adds a row, which must close all that it opens.
    pub fn add(&mut self, section: SectionId, row: impl FnOnce() -> String) {
        if self.left_out > 0 || !self.try_add(section, &row()) {
            self.left_out += 1;
        }
    }

    /// Adds something that only repeats or explains the rows, if all of them so far have fitted and it does too.
    pub fn add_extra(&mut self, section: SectionId, extra: impl FnOnce() -> String) {
        if self.left_out == 0 {
            self.try_add(section, &extra());
        }
    }

    fn try_add(&mut self, id: SectionId, row: &str) -> bool {
        let Some(section) = self.sections.get_mut(id.0) else { return false };
        let frame = if section.rows.is_empty() { 1 + section.opening.len() + section.closing.len() } else { 0 };
        let Some(room) = self.room.checked_sub(frame + row.len()) else { return false };
        self.room = room;
        section.rows.push_str(row);
        true
    }

    pub fn finish(self) -> String {
        let mut page = self.head;
        if self.left_out > 0 {
            page.push_str(&left_out_note(self.left_out));
        }
        for section in self.sections.iter().filter(|section| !section.rows.is_empty()) {
            page.extend(["\n", &section.opening, &section.rows, &section.closing]);
        }
        page
    }
}

fn left_out_note(rows: usize) -> String {
    format!("\n> {} left out to fit, the least risky first. The JSON report has them all.\n", counted(rows, "row"))
}

/// The first two lines of a table.
pub fn table_head(columns: &[&str]) -> String {
    format!("{}|{}\n", table_row(columns), "---|".repeat(columns.len()))
}

/// Cells must have been escaped for [`super::Inline::Cell`].
pub fn table_row(cells: &[impl AsRef<str>]) -> String {
    cells.iter().flat_map(|cell| ["| ", cell.as_ref(), " "]).chain(["|\n"]).collect()
}
