//! `unknown-action`: the plan does something that this version does not understand.

use super::{Context, Rule, Violation};
use crate::plan::Action;
use crate::value::code;

pub static RULE: Rule = Rule {
    summary: "holds an action that plangate does not know",
    detail: "Engines have added actions before, and a new one may destroy. No level, waiver or `--fail-on` lets such \
             a plan exit 0.",
    remedy: "Upgrade plangate. If the JSON was edited, write it again with `show -json`.",
    question: "Which engine and version planned {}, and what does its action do?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let mut violations = Vec::new();
    for change in cx.plan.changes.iter().filter(|change| change.action == Action::Unknown) {
        violations.push(Violation::on(change, "Its action is not one that plangate knows."));
    }
    for output in cx.plan.outputs.iter().filter(|output| output.action == Action::Unknown) {
        violations.push(outside_the_changes(format!("output.{}", output.name)));
    }
    for deferred in cx.plan.deferred.iter().filter(|deferred| deferred.change.action == Action::Unknown) {
        violations.push(outside_the_changes(deferred.change.address.to_string()));
    }
    violations
}

fn outside_the_changes(address: String) -> Violation {
    Violation::plan_wide(format!("The action on {} is not one that plangate knows.", code(address)))
}
