//! The `html` format: one page that makes no request, for a report that is too large for a comment.

mod cascade;
mod changes;
mod list;
mod markup;
mod page;
mod problems;
mod remarks;
mod verdict;

pub(super) use list::{Row, searchable_list};
pub(super) use markup::Html;
pub(super) use page::{Headline, Tone, badge, bullets, page, section};

use super::subject::Subject;
use crate::review::report::Report;

pub fn render(report: &Report) -> String {
    let subject = Subject::of(report);
    let sections = [
        verdict::errors(&subject),
        verdict::next_steps(&subject),
        verdict::plans(&subject),
        problems::by_root_cause(&subject),
        problems::suggested_blocks(&subject),
        remarks::excused(&subject),
        remarks::notes(&subject),
        changes::all(&subject),
    ];
    page(verdict::headline(&subject), sections)
}
