//! The top of the page: the verdict, what to do about it, and each plan's own verdict.

use std::collections::BTreeSet;

use super::{Headline, Html, Tone, badge, bullets, section};
use crate::policy::Level;
use crate::render::subject::Subject;
use crate::review::codes::{COMMAND, REASON_PLACEHOLDER};
use crate::review::report::{Skipped, Summary, Verdict};
use crate::value::{code, counted, listed};

pub fn headline(subject: &Subject<'_>) -> Headline {
    let report = subject.report;
    let plans = match report.plans.as_slice() {
        [only] => code(&only.name),
        all => counted(all.len(), "plan"),
    };
    let facts = [counts(&report.total()), subject.finding_counts(), Some(plans), Skipped::summary(&report.skipped)];
    let facts: Vec<String> = facts.into_iter().flatten().collect();
    Headline { tone: tone(report.verdict), verdict: subject.meaning(), facts: facts.join(" · ") }
}

fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Pass => Tone::Good,
        Verdict::Review => Tone::Warning,
        Verdict::Block | Verdict::Error => Tone::Bad,
    }
}

fn counts(summary: &Summary) -> Option<String> {
    let counts: Vec<_> = summary.counts().map(|(count, action)| format!("{count} to {action}")).collect();
    (!counts.is_empty()).then(|| counts.join(", "))
}

pub fn errors(subject: &Subject<'_>) -> Html {
    let failed = subject.report.plans.iter().filter(|plan| plan.verdict == Verdict::Error);
    let reasons = failed.map(|plan| {
        let why = plan.error.as_deref().unwrap_or("no reason was recorded");
        Html::code(&plan.name).then(Html::literal(": ")).then(Html::prose(why))
    });
    section("Could not be reviewed", bullets(reasons))
}

pub fn next_steps(subject: &Subject<'_>) -> Html {
    if subject.objections().next().is_none() {
        return Html::default();
    }
    let mut steps = Html::literal("<p>Read the problems below. If one is a mistake, make its fix and plan again.</p>");
    let quorums = subject.objections().flat_map(|found| &found.finding.approvers);
    let approvers: BTreeSet<_> = quorums.flat_map(|quorum| &quorum.who).collect();
    if let Some(approval_code) = subject.report.approval_code.as_ref().filter(|_| !approvers.is_empty()) {
        let approvers = listed(approvers.into_iter().map(code));
        let advice = format!("If all of it is meant, an approver ({approvers}) posts this on the pull request:");
        steps.push(Html::prose(&advice).within("p"));
        steps.push(Html::snippet(&[format!("{COMMAND} {approval_code} {REASON_PLACEHOLDER}")]));
    } else if subject.open_findings(Level::Block).any(|found| !found.finding.suggested_waiver.is_empty()) {
        steps.push(Html::literal("<p>If a block is meant, merge its waiver first. Each block has one to paste.</p>"));
    }
    section("What to do", steps)
}

pub fn plans(subject: &Subject<'_>) -> Html {
    if subject.report.plans.len() == 1 || subject.plans.is_empty() {
        return Html::default();
    }
    let mut table = Html::literal("<tr><th>Plan</th><th>Verdict</th><th>Changes</th></tr>");
    for plan in subject.plans.iter().map(|origin| origin.plan) {
        let changes = counts(&plan.summary).unwrap_or_else(|| "none".to_owned());
        let cells = [Html::code(&plan.name), badge(tone(plan.verdict), plan.verdict.name()), Html::text(&changes)];
        table.push(cells.into_iter().map(|cell| cell.within("td")).collect::<Html>().within("tr"));
    }
    let mut content = table.within("table");
    if let unchanged @ 1.. = subject.report.plans.len() - subject.plans.len() {
        content.push(Html::text(&format!("And {} with no changes.", counted(unchanged, "plan"))).within("p"));
    }
    section("Plans", content)
}
