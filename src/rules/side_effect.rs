//! `side-effect`: the apply runs something whose effect the plan cannot show.

use std::collections::BTreeSet;

use super::{Context, Rule, Violation};
use crate::formats::saved_plan::Provisioner;
use crate::plan::{Change, Invocation};
use crate::value::{code, listed};

pub static RULE: Rule = Rule {
    summary: "runs provisioners or provider actions",
    detail: "Their effects are not in the plan. A JSON plan does not say when a provisioner runs, so every create and \
             destroy of a block that has one is listed. A saved plan does, and also shows those of `removed` blocks.",
    remedy: "Read the commands in the configuration.",
    question: "What do the commands that {} runs do, and can they safely run twice?",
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
    let kinds = provisioner_kinds(cx, change);
    let message = || format!("The apply may run its {} provisioner.", listed(kinds.iter().map(code)));
    (!kinds.is_empty()).then(|| Violation::on(change, message()))
}

fn provisioner_kinds(cx: &Context<'_, '_>, change: &Change<'_>) -> BTreeSet<String> {
    if let Some(saved) = cx.plan.saved {
        let runs = |found: &Provisioner| {
            if found.runs_on_destroy { change.action.destroys() } else { change.action.creates() }
        };
        return saved.provisioners(&change.address).into_iter().filter(runs).map(|found| found.kind).collect();
    }
    let block = cx.plan.configuration.resource(&change.address);
    let recorded = block.map(|block| block.meta_arguments().provisioners.open()).unwrap_or_default();
    recorded.items().iter().filter_map(|found| Some(found.get("type").as_str()?.to_owned())).collect()
}

fn invocation(invocation: &Invocation<'_>) -> Violation {
    Violation::plan_wide(format!("The apply invokes {}, {}.", code(&invocation.address), invocation.cause()))
}
