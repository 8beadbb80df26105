//! `partial-plan`: the plan does not show everything that is pending.

use std::collections::HashSet;

use super::{Context, Rule, Violation};
use crate::address::Address;
use crate::formats::saved_plan::SavedPlan;
use crate::plan::{Action, Plan};
use crate::value::{code, counted, listed};

pub static RULE: Rule = Rule {
    summary: "is targeted or has deferrals",
    detail: "What was left out may be the dangerous part. A saved plan names its targets. The JSON of OpenTofu, and \
             of Terraform before 1.8, does not mark a targeted plan: there the rule notices objects of the state that \
             the plan has no entry for, and cannot see a target that leaves out only new objects.",
    remedy: "Review a plan made without `-target` or `-exclude` as well.",
    question: "What does {} leave out, and when will that be applied?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let plan = cx.plan;
    let deferred_changes = plan.deferred.iter().map(|deferred| code(&deferred.change.address));
    let deferred_actions = plan.invocations.iter().filter(|found| found.deferred).map(|found| code(&found.address));
    let deferred: Vec<_> = deferred_changes.chain(deferred_actions).collect();
    if !deferred.is_empty() {
        let message =
            format!("The engine put off {} to a later plan: {}.", counted(deferred.len(), "change"), listed(deferred));
        return vec![Violation::plan_wide(message).fix("Review the next plan too, once this one is applied.")];
    }
    if plan.errored || plan.complete == Some(true) {
        return Vec::new();
    }
    let missing = left_out(plan);
    let message = if let Some(arguments) = plan.saved.and_then(narrowing_arguments) {
        format!("The plan was made with {arguments}{}.", missing_clause(&missing))
    } else if !missing.is_empty() {
        format!("The plan was made with `-target` or `-exclude`{}.", missing_clause(&missing))
    } else if plan.complete == Some(false) {
        "The plan is incomplete: it was made with `-target`.".to_owned()
    } else {
        return Vec::new();
    };
    vec![Violation::plan_wide(message)]
}

fn missing_clause(missing: &[Address]) -> String {
    if missing.is_empty() {
        return String::new();
    }
    let objects = counted(missing.len(), "object");
    format!(", and says nothing of {objects} in the state: {}", listed(missing.iter().map(code)))
}

/// The `-target` and `-exclude` arguments, if there were any.
fn narrowing_arguments(saved: &SavedPlan) -> Option<String> {
    let targets = saved.targets.iter().map(|target| code(format!("-target={target}")));
    let excludes = saved.excludes.iter().map(|exclude| code(format!("-exclude={exclude}")));
    let arguments: Vec<_> = targets.chain(excludes).collect();
    (!arguments.is_empty()).then(|| listed(arguments))
}

/// A full plan has an entry, if only a no-op, for every object. A refresh-only plan has none at all.
fn left_out(plan: &Plan<'_>) -> Vec<Address> {
    let objects = || plan.state.managed().filter(|object| !object.is_deposed());
    let entries = plan.managed().filter(|change| change.action != Action::Create && change.deposed.is_none());
    if plan.changes.is_empty() || objects().count() <= entries.count() {
        return Vec::new();
    }
    let listed: HashSet<_> = plan.managed().flat_map(|change| change.addresses()).collect();
    let mut missing: Vec<_> =
        objects().filter_map(|object| object.address()).filter(|address| !listed.contains(address)).collect();
    missing.sort();
    missing
}
