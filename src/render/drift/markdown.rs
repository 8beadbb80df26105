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
    let sections = Sections::declare(&mut page, report, &roots);
    let items = items_worst_first(&roots, &sections.roots);
    let (risky, plain) = items.split_at(items.partition_point(|placed| placed.item.level().is_some()));
    let mut failed = roots.iter().filter_map(|root| Some((&root.report.name, root.report.error.as_ref()?)));

    // Rows are added from the most needed to the least, since the page drops all after the first that does not fit.
    for error in &report.errors {
        page.add(sections.run_errors, || bullet("❌", error));
    }
    if report.plans.len() > 1 {
        for root in roots.iter().take(OPEN_ROOTS) {
            page.add_extra(sections.overview, || overview_row(root));
        }
    }
    for (root, &section) in roots.iter().zip(&sections.roots) {
        for warning in &root.report.warnings {
            page.add(section, || bullet("⚠️", warning));
        }
    }
    add_items(&mut page, risky);
    for (name, error) in failed.by_ref().take(ERRORS_BEFORE_DRIFT) {
        page.add(sections.failures, || failure(name, error));
    }
    for conflict in &report.conflicts {
        page.add(sections.conflicts, || bullet("🛑", &outline::conflict(conflict)));
    }
    add_items(&mut page, plain);
    for (name, error) in failed {
        page.add(sections.failures, || failure(name, error));
    }
    for past in &report.resolved {
        page.add(sections.resolved, || bullet("✅", &outline::resolved(past)));
    }
    for root in roots.iter().skip(OPEN_ROOTS) {
        page.add_extra(sections.more_roots, || overview_row(root));
    }
    page.finish()
}

struct Sections {
    run_errors: SectionId,
    overview: SectionId,
    more_roots: SectionId,
    /// One for each root, in the same order.
    roots: Vec<SectionId>,
    conflicts: SectionId,
    failures: SectionId,
    resolved: SectionId,
}

impl Sections {
    /// In reading order: the roots with a block come before the conflicts and the failures, and the others after them.
    fn declare(page: &mut Page, report: &DriftReport, roots: &[Root<'_>]) -> Self {
        let head = table_head(&["Root", "State", "Found"]);
        let run_errors = page.section("", "");
        let overview = page.section(&head, "");
        let more_roots = page.folded(&counted(roots.len().saturating_sub(OPEN_ROOTS), "more root"), &head, "");
        let (urgent, others) = roots.split_at(roots.partition_point(|root| root.level() == Some(Level::Block)));
        let mut roots: Vec<_> = urgent.iter().map(|root| root_section(page, root)).collect();
        let conflicts = page.section("### More than one owner\n\n", format!("\n{}\n", outline::CONFLICT_FIX));
        let failures = page.section("### Could not be checked\n\n", "");
        roots.extend(others.iter().map(|root| root_section(page, root)));
        let resolved = page.folded(&format!("{} resolved", report.resolved.len()), "", "");
        Self { run_errors, overview, more_roots, roots, conflicts, failures, resolved }
    }
}

fn root_section(page: &mut Page, root: &Root<'_>) -> SectionId {
    page.section(format!("### {}\n\n", Inline::Line.code(&root.report.name)), "")
}

struct PlacedItem<'r> {
    item: &'r Item<'r>,
    section: SectionId,
    position_in_root: usize,
}

/// Among equal risks the roots take turns, so that one large root does not crowd the others out.
fn items_worst_first<'r>(roots: &'r [Root<'r>], sections: &[SectionId]) -> Vec<PlacedItem<'r>> {
    let mut items = Vec::new();
    for (root, &section) in roots.iter().zip(sections) {
        for (position_in_root, item) in root.items.iter().enumerate() {
            items.push(PlacedItem { item, section, position_in_root });
        }
    }
    items.sort_by_key(|placed| (Reverse(placed.item.weight()), placed.position_in_root));
    items
}

fn add_items(page: &mut Page, items: &[PlacedItem<'_>]) {
    let flavour = page.flavour;
    for placed in items {
        page.add(placed.section, || item(placed.item, flavour));
    }
}

fn failure(root: &str, error: &str) -> String {
    format!("- {}: {}\n", Inline::Line.code(root), Inline::Line.prose(error))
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
        let rule = Inline::Line.code(&risk.rule);
        let message = Inline::Line.prose(&outline::risk(risk, item));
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
