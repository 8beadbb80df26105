//! `out-of-scope`: the plan touches more than the pull request says.

use super::analysis::scope::{Measure, ScopeKind, Standing};
use super::{Context, Rule, Violation};
use crate::plan::{Action, Change, Reason};
use crate::value::{AttrPath, code};

pub static RULE: Rule = Rule {
    summary: "changes something outside the declared target",
    detail: "Runs only when a scope is declared with `--target` or `--scope-from`, or taken from the edited sources with \
             `--since`. Each finding gives its cause: downstream of the target, drift, or unexplained. Under `--since`, \
             what follows from an edit is in scope. Moves, imports and reads that change no object are never findings.",
    remedy: "Apply the other change on its own, or widen the scope.",
    question: "Did you expect this pull request to change {}?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let mut violations = Vec::new();
    for change in cx.plan.changed() {
        if let Some(standing) = cx.scope.standing(change)
            && standing.is_out_of_scope()
        {
            violations.push(violation(cx, change, standing));
        }
    }
    violations
}

fn violation(cx: &Context<'_, '_>, change: &Change<'_>, standing: &Standing) -> Violation {
    let action = match change.action {
        Action::Create => "creation",
        Action::Update => "update",
        Action::Replace(_) => "replacement",
        Action::Delete => "deletion",
        _ => "change",
    };
    let opening = match standing.measure {
        Measure::Targets => format!("This {action} is outside the declared scope"),
        Measure::Edits => format!("No edit explains this {action}"),
    };
    let follows = standing.follows.map(|id| code(&cx.plan.change(id).address));
    let (cause, fix) = match (standing.kind, follows) {
        (ScopeKind::Downstream, Some(target)) => (
            format!("it is downstream of the change to {target}"),
            "If that is intended, add this address to the scope; otherwise change the target so that it does not spread.",
        ),
        (ScopeKind::Drift, drifted) => (
            drifted.map_or_else(
                || "it undoes drift, a change made outside the engine".to_owned(),
                |drifted| format!("it follows from drift, a change made to {drifted} outside the engine"),
            ),
            "Put the outside change into the configuration to keep it, or undo it in an apply of its own.",
        ),
        _ => unexplained(cx, change, standing),
    };
    let mut violation = Violation::on(change, format!("{opening}: {cause}.")).fix(fix);
    if violation.attribute.is_none() {
        violation.attribute = first_edited_attribute(change);
    }
    violation
}

fn first_edited_attribute(change: &Change<'_>) -> Option<AttrPath> {
    for (name, old, new) in change.changed_attributes() {
        let is_first_value = old.is_null() && change.action.creates();
        if !new.is_unknown() && !is_first_value {
            return Some(AttrPath::attribute(name));
        }
    }
    None
}

fn unexplained(cx: &Context<'_, '_>, change: &Change<'_>, standing: &Standing) -> (String, &'static str) {
    let root = cx.causes.root_of(change);
    let subject =
        if root.id == change.id { "it".to_owned() } else { format!("it follows from {}, which", code(&root.address)) };
    match (root.reason.filter(|_| root.action.replaces()), &standing.suspect) {
        (Some(Reason::Tainted), _) => (
            format!("{subject} is tainted"),
            "Replace it in an apply of its own, or run `terraform untaint` if the object is healthy.",
        ),
        (Some(Reason::Requested), _) => {
            (format!("{subject} is replaced on request"), "Plan again without `-replace`, and replace it on its own.")
        }
        (_, Some(suspect)) => (
            format!("the likely cause is a change of provider ({suspect})"),
            "Read the provider's upgrade notes, and apply the change of provider on its own.",
        ),
        _ if cx.intent.is_behind => (
            format!("{subject} may undo an edit that the base branch has and this branch lacks"),
            "Update the branch from its base, and plan again.",
        ),
        _ => (
            format!("{subject} has no known cause, and may have been merged earlier and never applied"),
            "Plan the base branch: if the change shows there too, apply it first. Otherwise declare it.",
        ),
    }
}
