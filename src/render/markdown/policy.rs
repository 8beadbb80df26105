//! What the reader should know of the policy: a harmless edit to it, and the default blocks that it silences.

use super::Inline::Line;
use super::layout::{Layout, Risk};
use crate::policy::Level;
use crate::render::subject::{Origin, Subject, is_about_an_edit};
use crate::review::report::Silenced;

const OPEN_ROWS: usize = 5;

pub fn notes<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let open = layout.page.section("### Policy\n\n", "");
    for found in subject.open_findings(Level::Notice).filter(is_about_an_edit) {
        layout.offer_guide(open, Risk::Note, move || format!("- {}\n", Line.prose(&found.finding.message)));
    }

    let mut silenced = Vec::new();
    for &origin in &subject.plans {
        silenced.extend(origin.plan.silenced.iter().map(|block| (origin, block)));
    }
    let more = layout.page.folded(&format!("{} more silenced", silenced.len().saturating_sub(OPEN_ROWS)), "", "");
    for (position, (origin, block)) in silenced.into_iter().enumerate() {
        let section = if position < OPEN_ROWS { open } else { more };
        layout.offer(section, Risk::Destroy, move || silenced_row(origin, block));
    }
}

fn silenced_row(origin: Origin<'_>, block: &Silenced) -> String {
    format!("- **Silenced**{}: {}\n", origin.suffix(Line), Line.prose(&block.sentence()))
}
