//! What is folded away: the changes that destroy nothing, and the attribute diffs.

use super::Inline::{Cell, Line};
use super::layout::{Layout, Risk};
use super::verdict::level_icon;
use super::{diff, table_head, table_row};
use crate::policy::Level;
use crate::render::subject::{Changed, Origin, Subject, other_steps};
use crate::review::report::{Detail, Verdict};
use crate::value::counted;

/// A plan that passes and is this short is shown unfolded, as there is nothing else to read.
const OPEN_ROWS: usize = 8;

pub fn other_changes<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let others = subject.changes.iter().copied().filter(|changed| !changed.is_destroy());
    let (mut tag_updates, mut changes): (Vec<_>, Vec<_>) =
        others.partition(|changed| changed.change.tags_only && changed.level < Level::Review);
    if tag_updates.len() == 1 {
        changes.append(&mut tag_updates);
    }
    let mut beside = Vec::new();
    for &origin in &subject.plans {
        beside.extend(other_steps(origin.plan).map(|step| (origin, step)));
    }
    let head = table_head(&["Action", "Resource", "What"]);
    let rows = changes.len() + beside.len();
    let has_destroys = subject.changes.iter().any(Changed::is_destroy);
    let section = if !has_destroys && subject.report.verdict == Verdict::Pass && rows <= OPEN_ROWS {
        layout.page.section(format!("### Changes\n\n{head}"), "")
    } else {
        let noun = if has_destroys { "other change" } else { "change" };
        layout.page.folded(&counted(rows + tag_updates.len(), noun), &head, "")
    };
    for Changed { origin, change, level } in changes {
        layout.offer(section, Risk::Change, move || {
            let what = Cell.prose(change.reason.as_deref().unwrap_or_default());
            let action = format!("{}\u{a0}{}", level_icon(level), change.verb());
            table_row(&[action.trim_start(), &origin.address(Cell, &change.address), &what])
        });
    }
    if let count @ 1.. = tag_updates.len() {
        layout.offer(section, Risk::Change, move || {
            table_row(&["update", &counted(count, "resource"), "only tags change"])
        });
    }
    for (origin, step) in beside {
        layout.offer(section, Risk::Change, move || {
            table_row(&[step.verb, &origin.address(Cell, &step.address), &Cell.prose(step.reason)])
        });
    }
}

pub fn attribute_diffs<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let section = layout.page.folded("Attribute diffs", "", "");
    for &Changed { origin, change, .. } in subject.changes.iter().filter(|changed| !changed.change.details.is_empty()) {
        layout.offer(section, Risk::Detail, move || titled_diff(origin, &change.address, &change.details));
    }
    for &origin in &subject.plans {
        for output in origin.plan.outputs.iter().filter(|output| !output.details.is_empty()) {
            layout.offer(section, Risk::Detail, move || {
                titled_diff(origin, &format!("output.{}", output.name), &output.details)
            });
        }
    }
}

fn titled_diff(origin: Origin<'_>, address: &str, details: &[Detail]) -> String {
    format!("{}\n\n{}\n", origin.address(Line, address), diff::whole(details))
}
