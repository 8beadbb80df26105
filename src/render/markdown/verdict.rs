//! The top of the page: the verdict with its counts, what could not be reviewed, and each plan's own verdict.

use super::layout::{Layout, Risk};
use super::{Inline, shortened, table_head, table_row};
use crate::policy::Level;
use crate::render::subject::Subject;
use crate::review::report::{PlanReport, Skipped, Summary, Verdict};
use crate::value::counted;

const OPEN_PLANS: usize = 10;
/// From this limit up, the headline has room for a plan's name however it is escaped.
const ROOM_FOR_A_NAME: usize = 1500;
const MAX_NAME_CHARS: usize = 80;

pub fn icon(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "✅",
        Verdict::Review => "⚠️",
        Verdict::Block => "🛑",
        Verdict::Error => "❌",
    }
}

/// Empty below a review.
pub fn level_icon(level: Level) -> &'static str {
    match level {
        Level::Block => icon(Verdict::Block),
        Level::Review => icon(Verdict::Review),
        Level::Notice | Level::Off => "",
    }
}

pub fn headline(subject: &Subject<'_>, max_bytes: usize) -> String {
    let report = subject.report;
    let name = |plan: &PlanReport| Inline::Line.code(&shortened(&plan.name, MAX_NAME_CHARS));
    let plans = match (report.plans.len(), report.plans.len() - subject.plans.len()) {
        (1, _) => report.plans.first().filter(|_| max_bytes >= ROOM_FOR_A_NAME).map(name),
        (all, 0) => Some(counted(all, "plan")),
        (all, unchanged) => Some(format!("{}, {unchanged} with no changes", counted(all, "plan"))),
    };
    let facts = [
        Some(counts(&report.total(), report.verdict, report.has_changes())),
        subject.finding_counts(),
        plans,
        Skipped::summary(&report.skipped),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    format!("## {} {}\n\n{}\n", icon(report.verdict), subject.meaning(), facts.join(" · "))
}

fn counts(summary: &Summary, verdict: Verdict, has_changes: bool) -> String {
    let count = |(count, action)| match action {
        "delete" | "replace" => format!("**{count} to {action}**"),
        _ => format!("{count} to {action}"),
    };
    let counts: Vec<_> = summary.counts().map(count).collect();
    match verdict {
        _ if !counts.is_empty() => counts.join(", "),
        Verdict::Error => "Not reviewed".into(),
        _ if has_changes => "No resource changes".into(),
        _ => "Nothing to apply".into(),
    }
}

pub fn errors<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let section = layout.page.section("### Could not be reviewed\n\n", "");
    for plan in subject.report.plans.iter().filter(|plan| plan.verdict == Verdict::Error) {
        layout.offer(section, Risk::Error, || {
            let why = plan.error.as_deref().unwrap_or("no reason was recorded");
            format!("- {}: {}\n", Inline::Line.code(&plan.name), Inline::Line.prose(why))
        });
    }
}

pub fn plans<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    if subject.report.plans.len() == 1 {
        return;
    }
    let head = table_head(&["Plan", "Verdict", "Changes"]);
    let open = layout.page.section(&head, "");
    let more = layout.page.folded(&counted(subject.plans.len().saturating_sub(OPEN_PLANS), "more plan"), &head, "");
    for (position, origin) in subject.plans.iter().enumerate() {
        let plan = origin.plan;
        let row = move || {
            let verdict = format!("{} {}", icon(plan.verdict), plan.verdict.name());
            table_row(&[Inline::Cell.code(&plan.name), verdict, counts(&plan.summary, plan.verdict, plan.has_changes)])
        };
        if position < OPEN_PLANS {
            layout.offer_guide(open, Risk::Note, row);
        } else {
            layout.offer(more, Risk::Note, row);
        }
    }
}
