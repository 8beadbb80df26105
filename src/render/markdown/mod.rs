//! The `markdown` format, which is also the pull-request comment.
//!
//! Each part of the page is a file that offers its rows, with their risk, to a [`Layout`].

mod approvals;
mod cascade;
mod destroys;
mod diff;
mod escape;
mod findings;
mod flavour;
mod layout;
mod notes;
mod objections;
mod origin;
mod page;
mod policy;
mod questions;
mod rest;
mod verdict;

pub use escape::{Inline, fenced, shortened};
pub use flavour::Flavour;
pub use page::{DEFAULT_MAX_BYTES, MIN_MAX_BYTES, Page, SectionId, table_head, table_row};

use super::subject::Subject;
use crate::review::report::Report;
use layout::Layout;

pub fn render(report: &Report, max_bytes: usize, flavour: Flavour) -> String {
    let subject = Subject::of(report);
    let mut layout = Layout::new(verdict::headline(&subject, max_bytes), max_bytes, flavour);
    verdict::errors(&mut layout, &subject);
    verdict::plans(&mut layout, &subject);
    let graph = flavour.has_diagrams().then(|| cascade::Graph::of(&subject));
    objections::by_root_cause(&mut layout, &subject, graph.as_ref().is_some_and(cascade::Graph::is_whole));
    findings::suggested_blocks(&mut layout, &subject);
    policy::notes(&mut layout, &subject);
    approvals::sections(&mut layout, &subject);
    destroys::table(&mut layout, &subject);
    if let Some(graph) = graph {
        graph.offer(&mut layout);
    }
    findings::waived(&mut layout, &subject);
    notes::scope_and_drift(&mut layout, &subject);
    notes::on_reading(&mut layout, &subject);
    questions::for_the_author(&mut layout, &subject);
    rest::other_changes(&mut layout, &subject);
    rest::attribute_diffs(&mut layout, &subject);
    findings::notices(&mut layout, &subject);
    findings::suggested_waivers(&mut layout, &subject);
    layout.finish()
}
