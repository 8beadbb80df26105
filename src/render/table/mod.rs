//! The `table` format: the verdict, then the findings worst first, then the changes.

mod changes;
pub mod page;

use std::cmp::Reverse;
use std::collections::HashMap;

use anstyle::Style;

use super::Options;
use crate::policy::Level;
use crate::review::report::{Finding, PlanReport, Report, Skipped, Summary, Verdict};
use crate::value::{Text, counted};
use page::{BOLD, CYAN, DIM, GREEN, Page, RED, YELLOW};

/// A destroy plan would otherwise be mostly waivers; the JSON report has them all.
const MOST_WAIVERS_OFFERED: usize = 3;
const MOST_SILENCED_SHOWN: usize = 10;

pub fn render(report: &Report, options: Options) -> String {
    let mut page = Page::new(options);
    let (unchanged, mut shown): (Vec<_>, Vec<_>) = report.plans.iter().partition(|plan| plan.is_unchanged());
    let subject = match report.plans.as_slice() {
        [plan] => plan.name.to_string(),
        plans => counted(plans.len(), "plan"),
    };
    headline(&mut page, report.verdict, &subject, &report.total(), report.has_changes());
    shown.sort_by_key(|plan| Reverse(plan.verdict));
    for plan in shown {
        if report.plans.len() > 1 {
            page.gap();
            headline(&mut page, plan.verdict, &plan.name, &plan.summary, plan.has_changes);
        }
        page.gap();
        plan_body(&mut page, plan);
    }
    if report.plans.len() > 1 && !unchanged.is_empty() {
        page.gap();
        page.paragraph(0, format_args!("{} with no changes.", counted(unchanged.len(), "plan")));
    }
    if let Some(skipped) = Skipped::summary(&report.skipped) {
        page.gap();
        page.paragraph(0, format_args!("This run {skipped}. `--format json` lists what was skipped."));
    }
    page.finish()
}

fn headline(page: &mut Page, verdict: Verdict, subject: &str, summary: &Summary, has_changes: bool) {
    let style = match verdict {
        Verdict::Pass => GREEN,
        Verdict::Review => YELLOW,
        Verdict::Block | Verdict::Error => RED,
    };
    let counts: Vec<_> = summary.counts().map(|(count, action)| format!("{count} to {action}")).collect();
    let counts = match verdict {
        _ if !counts.is_empty() => counts.join(", "),
        Verdict::Error => "not reviewed".into(),
        _ if has_changes => "no resource changes".into(),
        _ => "no changes".into(),
    };
    let verdict = page.paint(style, verdict.name().to_uppercase());
    page.paragraph(0, format_args!("{verdict} {}: {counts}", page.paint(BOLD, subject)));
}

fn plan_body(page: &mut Page, plan: &PlanReport) {
    if let Some(error) = &plan.error {
        return page.paragraph(2, error);
    }
    let mut chains: HashMap<_, _> =
        plan.changes.iter().filter_map(|change| Some((&change.address, change.chain.as_ref()?))).collect();
    let mut offered = 0;
    for found in &plan.findings {
        finding(page, found, found.address.as_ref().and_then(|address| chains.remove(address)));
        let has_offer = found.is_open() && !found.suggested_waiver.is_empty();
        offered += usize::from(has_offer);
        if has_offer && offered <= MOST_WAIVERS_OFFERED {
            snippet(page, 2, "If it is meant, add this to plangate.toml:", &found.suggested_waiver);
        }
        page.gap();
    }
    if offered > MOST_WAIVERS_OFFERED {
        page.paragraph(0, "The waivers for the other blocking findings are in `--format json`.");
        page.gap();
    }
    silenced(page, plan);
    snippet(page, 0, "Add this to the root module (`--output moved=FILE` writes it):", &plan.suggested_blocks);
    page.gap();
    changes::render(page, plan);
    for note in &plan.notes {
        page.gap();
        page.paragraph(0, format_args!("Note: {note}"));
    }
}

fn silenced(page: &mut Page, plan: &PlanReport) {
    for block in plan.silenced.iter().take(MOST_SILENCED_SHOWN) {
        page.paragraph(0, format_args!("{} {}", page.paint(DIM, "silenced"), block.sentence()));
    }
    if let more @ 1.. = plan.silenced.len().saturating_sub(MOST_SILENCED_SHOWN) {
        page.paragraph(0, format_args!("The policy silences {}; see `--format json`.", counted(more, "more block")));
    }
    page.gap();
}

fn finding(page: &mut Page, finding: &Finding, chain: Option<&Text>) {
    let (style, label): (Style, _) = match finding.level {
        _ if finding.waived => (DIM, "waived"),
        _ if finding.approved.is_some() => (DIM, "approved"),
        Level::Block => (RED, "block"),
        Level::Review => (YELLOW, "review"),
        level => (CYAN, level.name()),
    };
    let address = finding.address.as_ref().map(|address| page.paint(BOLD, address)).unwrap_or_default();
    page.paragraph(0, format_args!("{} {address}", page.paint(style, format_args!("{label}[{}]", finding.rule))));
    if let Some(location) = &finding.location {
        page.paragraph(2, page.paint(DIM, format_args!("at {}:{}", location.file, location.line)));
    }
    page.paragraph(2, &finding.message);
    if let Some(chain) = chain {
        page.paragraph(2, format_args!("Cause: {chain}"));
    }
    match finding.excuse() {
        Some(excuse) => page.paragraph(2, excuse),
        None if finding.fix.is_empty() => {}
        None => {
            page.paragraph(2, format_args!("Fix: {}", finding.fix));
            for line in &finding.snippet {
                page.verbatim(4, line);
            }
        }
    }
}

fn snippet(page: &mut Page, indent: usize, introduction: &str, lines: &[Text]) {
    if !lines.is_empty() {
        page.paragraph(indent, introduction);
        for line in lines {
            page.verbatim(indent + 2, line);
        }
    }
}
