//! A plan's changes as a table, most risky first, and their attribute diffs.

use std::cmp::Reverse;

use super::page::{BOLD, GREEN, Page, RED, YELLOW};
use crate::render::subject::other_steps;
use crate::review::report::{Detail, Drifted, PlanReport};
use crate::value::{counted, listed};

pub fn render(page: &mut Page, plan: &PlanReport) {
    let (tag_updates, mut changes): (Vec<_>, Vec<_>) = plan.changes.iter().partition(|change| change.tags_only);
    changes.sort_by_key(|change| Reverse(change.action));
    let mut rows = Vec::new();
    for change in &changes {
        rows.push(row(change.verb(), &change.address, change.reason.as_deref().unwrap_or("")));
    }
    match tag_updates.as_slice() {
        [] => {}
        [only] => rows.push(row("update", &only.address, "only tags change")),
        many => rows.push(row("update", &counted(many.len(), "resource"), "only tags change")),
    }
    rows.extend(other_steps(plan).map(|step| row(step.verb, &step.address, step.reason)));
    rows.extend(plan.drift.iter().filter(|drifted| !drifted.reverted).map(drift_row));
    page.table(["Action", "Address", "Why"], rows);

    let diffs = changes.iter().chain(&tag_updates).map(|change| (change.address.to_string(), &change.details));
    let output_diffs = plan.outputs.iter().map(|output| (format!("output.{}", output.name), &output.details));
    for (address, details) in diffs.chain(output_diffs).filter(|(_, details)| !details.is_empty()) {
        page.gap();
        page.paragraph(0, page.paint(BOLD, address));
        for found in details {
            detail(page, found);
        }
    }
}

fn row(action: &str, address: &str, reason: &str) -> [String; 3] {
    // Backticks are clutter in a table, but where a doubled one sets a name off, the name holds some of its own.
    let reason = if reason.contains("``") { reason.to_owned() } else { reason.replace('`', "") };
    [action.to_owned(), address.to_owned(), reason]
}

fn drift_row(drifted: &Drifted) -> [String; 3] {
    if drifted.deleted {
        return row("drift", &drifted.address, "deleted outside the engine");
    }
    row("drift", &drifted.address, &format!("{} changed outside, and kept", listed(&drifted.attributes)))
}

pub fn detail(page: &mut Page, detail: &Detail) {
    let (sign, values) = match (&detail.before, &detail.after) {
        (Some(before), Some(after)) => (page.paint(YELLOW, "~"), format!(" {before} → {after}")),
        (None, Some(after)) => (page.paint(GREEN, "+"), format!(" {after}")),
        (Some(before), None) => (page.paint(RED, "-"), format!(" {before}")),
        (None, None) => (page.paint(YELLOW, "~"), String::new()),
    };
    let forces = if detail.forces_replacement { page.paint(RED, " # forces replacement") } else { String::new() };
    page.paragraph(2, format_args!("{sign} {}:{values}{forces}", detail.path));
    for line in &detail.lines {
        page.paragraph(6, line);
    }
}
