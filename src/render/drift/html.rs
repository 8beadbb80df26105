//! The `html` format of a drift report.

use super::outline::{self, Item, Root};
use crate::drift::report::{DriftReport, Verdict};
use crate::policy::Level;
use crate::render::html::{Headline, Html, Row, Tone, badge, bullets, page, searchable_list, section};

/// The list of all items has the rest.
const MOST_RISKS_SPELT_OUT: usize = 30;
const NEXT_STEPS: &str = "<p>To keep an outside change, copy it into the code. To undo it, or to catch up with the code, \
    review a plan of that root and apply it.</p>";

pub fn render(report: &DriftReport) -> String {
    let tone = match report.verdict {
        Verdict::Clean => Tone::Good,
        Verdict::Drift => Tone::Warning,
        Verdict::Error => Tone::Bad,
    };
    let headline = Headline { tone, verdict: outline::meaning(report), facts: outline::counts(report) };
    let roots = outline::worst_first(report);
    let next_steps = report.counted().next().map(|_| Html::literal(NEXT_STEPS));
    let resolved = report.resolved.iter().map(|past| Html::prose(&outline::resolved(past)));
    let sections = [
        section("Could not be checked", failures(report)),
        section("What to do", next_steps.unwrap_or_default()),
        section("Risks", risky_items(&roots)),
        section("More than one owner", conflicts(report)),
        section("Roots", bullets(roots.iter().map(root_line))),
        section("Resolved", bullets(resolved)),
        section("All items", searchable_list(roots.iter().flat_map(rows).collect())),
    ];
    page(headline, sections)
}

fn failures(report: &DriftReport) -> Html {
    let of_roots = report.plans.iter().filter_map(|root| {
        let error = root.error.as_ref()?;
        Some(Html::code(&root.name).then(Html::literal(": ")).then(Html::prose(error)))
    });
    bullets(report.errors.iter().map(|error| Html::prose(error)).chain(of_roots))
}

fn risky_items(roots: &[Root<'_>]) -> Html {
    let mut risky = Vec::new();
    for root in roots {
        risky.extend(root.items.iter().filter_map(|item| Some((item.level()?, root, item))));
    }
    risky.sort_by_key(|(level, ..)| std::cmp::Reverse(*level));

    let mut content = Html::default();
    for &(level, root, item) in risky.iter().take(MOST_RISKS_SPELT_OUT) {
        let object = Html::code(item.address).then(Html::literal(" in ")).then(Html::code(&root.report.name));
        let heading = object.then(Html::text(&format!(": {}", item.label))).within("h3");
        let article = heading.then(Html::prose(&item.note).within("p")).then(particulars(item));
        content.push(article.with_class("article", Tone::of(level).class()));
    }
    if let more @ 1.. = risky.len().saturating_sub(MOST_RISKS_SPELT_OUT) {
        content.push(Html::text(&format!("The list of all items has {more} more.")).within("p"));
    }
    content
}

/// An item's risks and edits.
fn particulars(item: &Item<'_>) -> Html {
    let risks = item.risks.iter().map(|risk| {
        let rule = badge(Tone::of(risk.level), risk.level.name()).then(Html::text(&risk.rule).within("strong"));
        rule.then(Html::literal(" ")).then(Html::prose(&outline::risk(risk, item)))
    });
    let edits = item.edits.iter().map(|edit| {
        Html::prose(&outline::edit(edit, item)).then(Html::diff(edit.lines.iter().map(ToString::to_string)))
    });
    bullets(risks.chain(edits))
}

fn conflicts(report: &DriftReport) -> Html {
    let list = bullets(report.conflicts.iter().map(|conflict| Html::prose(&outline::conflict(conflict))));
    if list.is_empty() { list } else { list.then(Html::prose(outline::CONFLICT_FIX).within("p")) }
}

fn root_line(root: &Root<'_>) -> Html {
    let warnings = bullets(root.report.warnings.iter().map(|warning| Html::prose(warning)));
    Html::code(&root.report.name).then(Html::text(&format!(": {}", root.counts()))).then(warnings)
}

fn rows<'r>(root: &'r Root<'_>) -> impl Iterator<Item = Row<'r>> {
    root.items.iter().map(|item| Row {
        plan: &root.report.name,
        action: item.label,
        level: item.level().unwrap_or(Level::Off),
        address: item.address.to_string(),
        note: &item.note,
        more: particulars(item),
    })
}
