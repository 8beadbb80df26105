//! `unknown-action`: the plan does something that this version does not understand.

use super::{Context, Rule, Violation};
use crate::plan::Action;
use crate::value::code;

pub static RULE: Rule = Rule {
    summary: "holds an action that plangate does not know",
    detail: "Engines have added actions before, and a new one may destroy. No level, waiver or `--fail-on` lets such \
             a plan exit 0.",
    remedy: "Upgrade plangate. If the JSON was edited, write it again with `show -json`.",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let plan = cx.plan;
    let changes = plan.changes.iter().filter(|change| change.action == Action::Unknown);
    let outputs = plan.outputs.iter().filter(|output| output.action == Action::Unknown);
    let deferred = plan.deferred.iter().filter(|deferred| deferred.change.action == Action::Unknown);
    let elsewhere = (outputs.map(|output| format!("output.{}", output.name)))
        .chain(deferred.map(|deferred| deferred.change.address.to_string()))
        .map(|what| Violation::plan_wide(format!("The action on {} is not one that plangate knows.", code(what))));
    changes.map(|change| Violation::on(change, "Its action is not one that plangate knows.")).chain(elsewhere).collect()
}
