//! Runs a policy's Rego, and finds the change that each result is about.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::{Context, Violation};
use crate::address::{Address, mentions};
use crate::plan::{ChangeId, Plan};
use crate::policy::Level;
use crate::policy::rego::{RULE_PREFIX, Raised};
use crate::value::code;

/// Where an object result says what it is about, the most explicit first.
const ADDRESS_POINTERS: [&str; 8] = [
    "/address",
    "/resource_address",
    "/resource",
    "/resource/address",
    "/details/address",
    "/details/resource",
    "/metadata/address",
    "/metadata/resource",
];

/// The violations of each check, under its id and with its level. An error fails the review.
pub fn check<'r>(cx: &Context<'r, '_>, plan_name: &str) -> Result<Vec<(&'r str, Level, Violation)>, String> {
    let Some(rego) = cx.policy.rego.as_ref().filter(|_| !cx.is_synthetic) else { return Ok(Vec::new()) };
    let json = cx.plan.whole_json().map_err(|error| format!("the plan cannot be given to Rego: {error}"))?;
    let raised = rego.evaluate(plan_name, &json)?;
    // Two objects may differ only in what a report leaves out.
    let mut seen = BTreeSet::new();
    let mut violations = Vec::new();
    for result in raised {
        let check = result.check;
        let change = subject(cx.plan, &result);
        let message = cx.redactor.text_with_values(&result.message).to_string();
        if !seen.insert((&check.id, check.level, change, message.clone())) {
            continue;
        }
        let package = check.id.trim_start_matches(RULE_PREFIX);
        let fix = format!(
            "Change the configuration so that {} in the Rego package {} no longer holds.",
            code(&check.name),
            code(package)
        );
        let violation = Violation { change, ..Violation::plan_wide(message).fix(fix) };
        violations.push((check.id.as_str(), check.level, violation));
    }
    Ok(violations)
}

/// A message that names several objects is about the whole plan: a waiver for one of them must not cover the others.
fn subject(plan: &Plan<'_>, result: &Raised<'_>) -> Option<ChangeId> {
    let stated = ADDRESS_POINTERS.iter().filter_map(|pointer| result.details.pointer(pointer).and_then(Json::as_str));
    if let Some(change) = stated.filter_map(|text| text.parse().ok()).find_map(|address| entry_at(plan, &address)) {
        return Some(change);
    }
    let mut named: BTreeSet<_> = mentions(&result.message).filter_map(|address| entry_at(plan, &address)).collect();
    named.pop_first().filter(|_| named.is_empty())
}

/// That of the live object, or else of a deposed one.
fn entry_at(plan: &Plan<'_>, address: &Address) -> Option<ChangeId> {
    let first = plan.changes.partition_point(|change| change.address < *address);
    plan.changes.get(first).filter(|change| change.address == *address).map(|change| change.id)
}
