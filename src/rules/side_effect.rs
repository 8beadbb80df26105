//! `side-effect`: the apply runs something whose effect the plan cannot show.

use std::collections::BTreeSet;

use super::{Context, Rule, Violation};
use crate::plan::{Change, Invocation};
use crate::value::{code, listed};

pub static RULE: Rule = Rule {
    summary: "runs provisioners or provider actions",
    detail: "Their effects are not in the plan. The plan does not say when a provisioner runs, so every create and \
             destroy of a block that has one is listed.",
    remedy: "Read the commands in the configuration.",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let provisioned = cx.plan.changed().filter_map(|change| provisioners(cx, change));
    provisioned.chain(cx.plan.invocations.iter().filter(|found| !found.deferred).map(invocation)).collect()
}

fn provisioners(cx: &Context<'_, '_>, change: &Change<'_>) -> Option<Violation> {
    // No provisioner runs for a deposed object.
    if change.deposed.is_some() || !(change.action.creates() || change.action.destroys()) {
        return None;
    }
    let provisioners = cx.plan.configuration.resource(&change.address)?.provisioners.open();
    let kinds: BTreeSet<_> = provisioners.items().iter().filter_map(|found| found.get("type").as_str()).collect();
    let message = || format!("The apply may run its {} provisioner.", listed(kinds.iter().map(code)));
    (!kinds.is_empty()).then(|| Violation::on(change, message()))
}

fn invocation(invocation: &Invocation<'_>) -> Violation {
    Violation::plan_wide(format!("The apply invokes {}, {}.", code(&invocation.address), invocation.cause()))
}
