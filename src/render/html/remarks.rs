//! What does not decide the verdict: excused findings, notices, and notes on the policy and on drift.

use super::problems::{address, in_plan, statement};
use super::{Html, bullets, section};
use crate::policy::Level;
use crate::render::subject::{Origin, Subject};
use crate::review::report::Drifted;
use crate::value::{code, listed};

const OPEN_ROWS: usize = 10;

pub fn excused(subject: &Subject<'_>) -> Html {
    let with_excuse = subject.findings.iter().filter_map(|&found| {
        let excuse = found.finding.excuse()?;
        Some(statement(found).then(Html::prose(&excuse).within("p")))
    });
    section("Waived or approved", first_few(with_excuse.collect()))
}

pub fn notes(subject: &Subject<'_>) -> Html {
    let report = subject.report;
    let mut notes: Vec<Html> = report.approval_problems.iter().map(|problem| Html::prose(problem)).collect();
    for command in &report.ignored_commands {
        notes.push(Html::prose(&format!("The command by {} did not count: {}", code(&command.by), command.why)));
    }
    for &origin in &subject.plans {
        let silenced = origin.plan.silenced.iter().map(|block| block.sentence());
        for sentence in silenced.chain(origin.plan.notes.iter().map(ToString::to_string)) {
            notes.push(Html::literal("Note").then(in_plan(origin)).then(Html::prose(&format!(": {sentence}"))));
        }
    }
    notes.extend(subject.open_findings(Level::Notice).map(statement));
    for &origin in &subject.plans {
        notes.extend(origin.plan.drift.iter().map(|drifted| drift_note(origin, drifted)));
    }
    section("Notes", first_few(notes))
}

fn drift_note(origin: Origin<'_>, drifted: &Drifted) -> Html {
    let what = match drifted.attributes.as_slice() {
        _ if drifted.deleted => "was deleted".to_owned(),
        [] => "was changed".to_owned(),
        attributes => format!("had {} changed", listed(attributes.iter().map(code))),
    };
    let outcome = if drifted.reverted { "undoes that" } else { "leaves it so" };
    address(origin, &drifted.address).then(Html::prose(&format!(" {what} outside the engine. This plan {outcome}.")))
}

fn first_few(mut items: Vec<Html>) -> Html {
    let rest = items.split_off(items.len().min(OPEN_ROWS));
    let summary = Html::text(&format!("{} more", rest.len()));
    bullets(items).then(bullets(rest).folded(summary))
}
