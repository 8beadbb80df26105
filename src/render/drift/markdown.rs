//! The `markdown` format, for an issue's body or a job's summary.

use std::cmp::Reverse;

use super::outline::{self, Item, Root};
use crate::drift::report::{DriftReport, Verdict};
use crate::policy::Level;
use crate::render::markdown::{Flavour, Inline, Page, SectionId, fenced, table_head, table_row};
use crate::value::counted;

/// Further roots are folded away.
const OPEN_ROOTS: usize = 10;
const MOST_EDITS_SHOWN: usize = 10;
/// So that hundreds of roots that fail alike leave room for the drift in the others.
const ERRORS_BEFORE_DRIFT: usize = 10;

pub fn render(report: &DriftReport, max_bytes: usize, flavour: Flavour) -> String {
    let mut page = Page::new(headline(report), max_bytes, flavour);
    let roots = outline::worst_first(report);
    let head = table_head(&["Root", "State", "Found"]);
    let run_errors = page.section("", "");
    let overview = page.section(&head, "");
    let more = page.folded(&counted(roots.len().saturating_sub(OPEN_ROOTS), "more root"), &head, "");
    let section = |page: &mut Page, root: &Root<'_>| {
        page.section(format!("### {}\n\n", Inline::Line.code(&root.report.name)), "")
    };
    let (urgent, others) = roots.split_at(roots.partition_point(|root| root.level() == Some(Level::Block)));
    let mut sections: Vec<_> = urgent.iter().map(|root| section(&mut page, root)).collect();
    let conflicts = page.section("### More than one owner\n\n", format!("\n{}\n", outline::CONFLICT_FIX));
    let failures = page.section("### Could not be checked\n\n", "");
    sections.extend(others.iter().map(|root| section(&mut page, root)));
    let resolved = page.folded(&format!("{} resolved", report.resolved.len()), "", "");

    let mut items: Vec<_> = (roots.iter().zip(&sections))
        .flat_map(|(root, id)| root.items.iter().enumerate().map(|(position, item)| (position, item, *id)))
        .collect();
    // Among equal risks the roots take turns, so that one large root does not crowd the others out.
    items.sort_by_key(|(position, item, _)| (Reverse(item.weight()), *position));
    let (risky, plain) = items.split_at(items.partition_point(|(_, item, _)| item.level().is_some()));
    let add_items = |page: &mut Page, items: &[(usize, &Item<'_>, SectionId)]| {
        items.iter().for_each(|(_, found, id)| page.add(*id, || item(found, flavour)));
    };
    let mut failed = roots.iter().filter_map(|root| Some((&root.report.name, root.report.error.as_ref()?)));
    let failure = |name: &str, error: &str| format!("- {}: {}\n", Inline::Line.code(name), Inline::Line.prose(error));

    report.errors.iter().for_each(|error| page.add(run_errors, || bullet("❌", error)));
    for root in roots.iter().take(OPEN_ROOTS).filter(|_| report.plans.len() > 1) {
        page.add_extra(overview, || overview_row(root));
    }
    for (root, id) in roots.iter().zip(&sections) {
        root.report.warnings.iter().for_each(|warning| page.add(*id, || bullet("⚠️", warning)));
    }
    add_items(&mut page, risky);
    failed.by_ref().take(ERRORS_BEFORE_DRIFT).for_each(|(name, error)| page.add(failures, || failure(name, error)));
    report.conflicts.iter().for_each(|conflict| page.add(conflicts, || bullet("🛑", &outline::conflict(conflict))));
    add_items(&mut page, plain);
    failed.for_each(|(name, error)| page.add(failures, || failure(name, error)));
    report.resolved.iter().for_each(|past| page.add(resolved, || bullet("✅", &outline::resolved(past))));
    roots.iter().skip(OPEN_ROOTS).for_each(|root| page.add_extra(more, || overview_row(root)));
    page.finish()
}

fn headline(report: &DriftReport) -> String {
    let icon = match report.verdict {
        Verdict::Clean => "✅",
        Verdict::Drift => "⚠️",
        Verdict::Error => "❌",
    };
    format!("## {icon} {}\n\n{}\n", outline::meaning(report), outline::counts(report))
}

fn bullet(icon: &str, sentence: &str) -> String {
    format!("- {icon} {}\n", Inline::Line.prose(sentence))
}

fn overview_row(root: &Root<'_>) -> String {
    let state = match (root.report.verdict, root.level()) {
        (Verdict::Error, _) => "❌ failed",
        (Verdict::Clean, None) => "✅ clean",
        (Verdict::Clean, Some(_)) => "⚠️ clean",
        (Verdict::Drift, Some(Level::Block)) => "🛑 drifted",
        (Verdict::Drift, _) => "⚠️ drifted",
    };
    table_row(&[Inline::Cell.code(&root.report.name), state.into(), root.counts()])
}

fn item(item: &Item<'_>, flavour: Flavour) -> String {
    let note = if item.note.is_empty() { String::new() } else { format!(": {}", Inline::Line.prose(&item.note)) };
    let mut lines = format!("- **{}** {}{note}\n", item.label, Inline::Line.code(item.address));
    for risk in item.risks {
        let icon = if risk.level == Level::Block { "🛑" } else { "⚠️" };
        let (rule, message) = (Inline::Line.code(&risk.rule), Inline::Line.prose(&outline::risk(risk, item)));
        lines += &format!("  - {icon} {rule} {message}\n");
    }
    for edit in item.edits.iter().take(MOST_EDITS_SHOWN) {
        lines += &format!("  - {}\n", Inline::Line.prose(&outline::edit(edit, item)));
        if !edit.lines.is_empty() {
            let block = format!("```diff\n{}```\n", fenced(edit.lines.iter().map(|line| &**line)));
            lines += &flavour.under_nested_item(&block);
        }
    }
    if let more @ 1.. = item.edits.len().saturating_sub(MOST_EDITS_SHOWN) {
        lines += &format!("  - and {}\n", counted(more, "more attribute"));
    }
    lines
}
