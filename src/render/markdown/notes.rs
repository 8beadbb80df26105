//! Notes on what falls outside the pull request's scope, on what was changed outside the engine, and on hidden values.

use super::Inline::Line;
use super::layout::{Layout, Risk};
use crate::render::subject::{Origin, Subject};
use crate::review::report::Drifted;
use crate::rules::analysis::scope::ScopeKind;
use crate::value::{counted, listed};

const OPEN_DRIFT: usize = 5;
const NAMED_CHANGES: usize = 3;

pub fn scope_and_drift<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let scope = scope(subject);
    let mut drift = Vec::new();
    for &origin in &subject.plans {
        drift.extend(origin.plan.drift.iter().map(|drifted| (origin, drifted)));
    }
    drift.sort_by_key(|(_, drifted)| !drifted.reverted);
    let heading = if scope.is_empty() {
        "Drift"
    } else if drift.is_empty() {
        "Scope"
    } else {
        "Scope and drift"
    };
    let open = layout.page.section(format!("### {heading}\n\n"), "");
    let more = layout.page.folded(&format!("{} more with drift", drift.len().saturating_sub(OPEN_DRIFT)), "", "");
    for line in scope {
        layout.offer_guide(open, Risk::Note, move || format!("- {line}\n"));
    }
    for (position, (origin, drifted)) in drift.into_iter().enumerate() {
        layout.offer(if position < OPEN_DRIFT { open } else { more }, Risk::Note, move || drift_note(origin, drifted));
    }
}

pub fn on_reading<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let section = layout.page.section("### Notes\n\n".to_owned(), "");
    for &origin in &subject.plans {
        for note in &origin.plan.notes {
            layout.offer(section, Risk::Note, move || format!("- Note{}: {}\n", origin.suffix(Line), Line.prose(note)));
        }
    }
}

/// Nothing when no scope was declared.
fn scope(subject: &Subject<'_>) -> Vec<String> {
    let of_kind = |kind| subject.changes.iter().filter(move |changed| changed.change.scope == Some(kind));
    let beyond = [
        (ScopeKind::Unexplained, "Outside the scope, and unexplained"),
        (ScopeKind::Drift, "Outside the scope, undoing drift"),
        (ScopeKind::Downstream, "Downstream of the intended change"),
    ];
    let mut lines = Vec::new();
    for (kind, label) in beyond {
        let mut changes = of_kind(kind);
        let first_few = changes.by_ref().take(NAMED_CHANGES);
        let mut names: Vec<_> =
            first_few.map(|changed| changed.origin.address(Line, &changed.change.address)).collect();
        let unnamed = changes.count();
        if unnamed > 0 {
            names.push(format!("{unnamed} more"));
        }
        if !names.is_empty() {
            lines.push(format!("{label}: {}.", listed(names)));
        }
    }
    let within = of_kind(ScopeKind::Target).count();
    if within > 0 {
        lines.push(format!("Within the scope: {}.", counted(within, "change")));
    }
    lines
}

fn drift_note(origin: Origin<'_>, drifted: &Drifted) -> String {
    let what = match drifted.attributes.as_slice() {
        _ if drifted.deleted => "was deleted outside the engine".to_owned(),
        [] => "was changed outside the engine".to_owned(),
        attributes => {
            format!("had {} changed outside the engine", listed(attributes.iter().map(|name| Line.code(name))))
        }
    };
    let outcome = if drifted.reverted { "**This plan undoes that.**" } else { "This plan leaves it so." };
    format!("- {} {what}. {outcome}\n", origin.address(Line, &drifted.address))
}
