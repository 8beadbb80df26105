//! The `table` format: the counts, then the roots worst first.

use anstyle::Style;

use super::outline::{self, Item, Root};
use crate::drift::report::{DriftReport, Verdict};
use crate::policy::Level;
use crate::render::Options;
use crate::render::table::page::{BOLD, CYAN, DIM, GREEN, Page, RED, YELLOW};

pub fn render(report: &DriftReport, options: Options) -> String {
    let mut page = Page::new(options);
    page.paragraph(0, format_args!("{} {}", verdict(&page, report.verdict), outline::counts(report)));
    for error in &report.errors {
        page.paragraph(2, format_args!("{} {error}", page.paint(RED, "error:")));
    }
    let roots = outline::worst_first(report);
    let (urgent, others): (Vec<_>, Vec<_>) = roots.iter().partition(|root| root.level() == Some(Level::Block));
    for found in urgent {
        root(&mut page, found);
    }
    if !report.conflicts.is_empty() {
        page.gap();
        page.paragraph(0, format_args!("{} more than one owner", page.paint(RED, "CONFLICT")));
        for conflict in &report.conflicts {
            page.paragraph(2, outline::conflict(conflict));
        }
        page.paragraph(2, outline::CONFLICT_FIX);
    }
    for found in others {
        root(&mut page, found);
    }
    if !report.resolved.is_empty() {
        page.gap();
        page.paragraph(0, format_args!("{} since the baseline", page.paint(GREEN, "RESOLVED")));
        for past in &report.resolved {
            page.paragraph(2, outline::resolved(past));
        }
    }
    page.finish()
}

fn verdict(page: &Page, verdict: Verdict) -> String {
    let style = match verdict {
        Verdict::Clean => GREEN,
        Verdict::Drift => YELLOW,
        Verdict::Error => RED,
    };
    page.paint(style, verdict.name().to_uppercase())
}

fn root(page: &mut Page, root: &Root<'_>) {
    let report = root.report;
    page.gap();
    let name = page.paint(BOLD, &report.name);
    page.paragraph(0, format_args!("{} {name}: {}", verdict(page, report.verdict), root.counts()));
    if let Some(error) = &report.error {
        page.paragraph(2, error);
    }
    for warning in &report.warnings {
        page.paragraph(2, format_args!("{} {warning}", page.paint(YELLOW, "warning:")));
    }
    for item in &root.items {
        let note = if item.note.is_empty() { String::new() } else { format!(": {}", item.note) };
        let label = page.paint(style(item), item.label);
        let address = page.paint(BOLD, item.address);
        page.paragraph(2, format_args!("{label} {address}{note}"));
        for line in outline::details(item) {
            page.paragraph(4, line);
        }
    }
}

fn style(item: &Item<'_>) -> Style {
    match item.level() {
        Some(Level::Block) => RED,
        Some(_) => YELLOW,
        None if item.is_tolerated => DIM,
        None => CYAN,
    }
}
