//! Decides which rows get onto a page that cannot hold them all.

use super::Flavour;
use super::page::{Page, SectionId};
use crate::policy::Level;

/// Guides may take one part in this many of the page ahead of their turn.
const GUIDES_SHARE: usize = 8;

/// From the rows that are kept longest to those that are dropped first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    Error,
    /// One of the first few blocking findings, or the destroys that they are about.
    LeadingBlock,
    Block,
    Review,
    Remedy,
    Destroy,
    Note,
    Change,
    Detail,
}

impl Risk {
    /// That of a row with an open finding at `level`; `otherwise` below a review.
    pub fn of(level: Level, is_leading: bool, otherwise: Self) -> Self {
        match level {
            Level::Block if is_leading => Self::LeadingBlock,
            Level::Block => Self::Block,
            Level::Review => Self::Review,
            Level::Notice | Level::Off => otherwise,
        }
    }
}

struct Row<'a> {
    section: SectionId,
    risk: Risk,
    is_guide: bool,
    render: Box<dyn Fn() -> String + 'a>,
}

pub struct Layout<'a> {
    pub page: Page,
    rows: Vec<Row<'a>>,
    room_for_guides: usize,
}

impl<'a> Layout<'a> {
    pub fn new(head: String, max_bytes: usize, flavour: Flavour) -> Self {
        Self { page: Page::new(head, max_bytes, flavour), rows: Vec::new(), room_for_guides: max_bytes / GUIDES_SHARE }
    }

    /// Within a section, rows must be offered from the most risky down.
    pub fn offer(&mut self, section: SectionId, risk: Risk, render: impl Fn() -> String + 'a) {
        self.rows.push(Row { section, risk, is_guide: false, render: Box::new(render) });
    }

    /// Offers one of the few rows that help most when there are too many findings to show, such as a question.
    pub fn offer_guide(&mut self, section: SectionId, risk: Risk, render: impl Fn() -> String + 'a) {
        self.rows.push(Row { section, risk, is_guide: true, render: Box::new(render) });
    }

    pub fn finish(mut self) -> String {
        let mut room = Some(self.room_for_guides);
        for guide in self.rows.iter_mut().filter(|row| row.is_guide) {
            room = room.and_then(|room| room.checked_sub((guide.render)().len()));
            if room.is_some() {
                guide.risk = guide.risk.min(Risk::LeadingBlock);
            }
        }
        self.rows.sort_by_key(|row| (row.risk, row.is_guide));
        for row in self.rows {
            self.page.add(row.section, row.render);
        }
        self.page.finish()
    }
}
