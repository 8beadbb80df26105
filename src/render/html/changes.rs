//! Every change of every plan, with its diff.

use super::{Html, Row, searchable_list, section};
use crate::policy::Level;
use crate::render::sentence::diff_lines;
use crate::render::subject::{Changed, OtherStep, Subject, other_steps};
use crate::review::report::PlanReport;
use crate::value::code;

pub fn all(subject: &Subject<'_>) -> Html {
    let mut rows: Vec<_> = subject.changes.iter().copied().map(resource).collect();
    for origin in &subject.plans {
        rows.extend(other_steps(origin.plan).map(|step| other_step(origin.plan, step)));
    }
    section("All changes", searchable_list(rows))
}

fn resource(Changed { origin, change, level }: Changed<'_>) -> Row<'_> {
    let facts = [
        change.previous_address.as_ref().map(|previous| format!("Moved from {}.", code(previous))),
        change.deposed.as_ref().map(|key| format!("This is the deposed object {}.", code(key))),
        change.import.then(|| "It is imported first.".to_owned()),
        change.chain.as_ref().map(|chain| format!("Cause: {chain}")),
    ];
    let facts: Html = facts.into_iter().flatten().map(|fact| Html::prose(&fact).within("p")).collect();
    // A report that was saved without `--details` has only the values behind its findings.
    let differences = if change.details.is_empty() { &change.evidence } else { &change.details };
    Row {
        plan: &origin.plan.name,
        action: change.verb(),
        level,
        address: change.address.to_string(),
        note: change.reason.as_deref().unwrap_or_default(),
        more: facts.then(Html::diff(differences.iter().flat_map(diff_lines))),
    }
}

fn other_step<'a>(plan: &'a PlanReport, step: OtherStep<'a>) -> Row<'a> {
    let more = Html::diff(step.details.iter().flat_map(diff_lines));
    Row { plan: &plan.name, action: step.verb, level: Level::Off, address: step.address, note: step.reason, more }
}
