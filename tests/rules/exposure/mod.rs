//! What the access rules share, on small plans for AWS, Google and Azure.

mod deferred_documents;
mod denials;
mod holes;
mod openings;
mod pending_values;
mod wide_grants;

use crate::support::{Folder, Run, update};
use serde_json::{Value, json};

const RULES: [&str; 6] = [
    "public-ingress",
    "public-access",
    "iam-wildcard",
    "privilege-granted",
    "unknown-security-attribute",
    "required-tags",
];
pub const BLOCKED_INGRESS: &str = "block public-ingress";
pub const BLOCKED_ACCESS: &str = "block public-access";
pub const REVIEWED_INGRESS: &str = "review public-ingress";
pub const REVIEWED_ACCESS: &str = "review public-access";
pub const PRIVILEGE: &str = "review privilege-granted";
pub const WILDCARD: &str = "review iam-wildcard";
pub const UNDECIDED: &str = "review unknown-security-attribute";

/// A plan with these entries, and a block for each address in `expressions`.
pub fn configured(entries: &[Value], expressions: &Value) -> Value {
    let block = |(address, expressions): (&String, &Value)| {
        let (mode, address) =
            address.strip_prefix("data.").map_or(("managed", address.as_str()), |rest| ("data", rest));
        let (type_name, name) = address.split_once('.').unwrap();
        let provider = type_name.split('_').next();
        json!({"mode": mode, "type": type_name, "name": name, "provider_config_key": provider, "expressions": expressions})
    };
    let mut plan = crate::support::plan(entries);
    plan["configuration"]["root_module"]["resources"] = expressions.as_object().unwrap().iter().map(block).collect();
    plan
}

/// The expression for a reference to an attribute of a resource.
pub fn reference(attribute: &str) -> Value {
    json!({"references": [attribute, attribute.rsplit_once('.').unwrap().0]})
}

/// An IAM policy with these statements, as the string that a plan holds.
pub fn policy(statements: &Value) -> String {
    json!({"Version": "2012-10-17", "Statement": statements}).to_string()
}

/// `base` with the entries of `more` laid over it.
pub fn with(base: &Value, more: &Value) -> Value {
    let entries = [base, more].into_iter().flat_map(|object| object.as_object().unwrap().clone());
    Value::Object(entries.collect())
}

/// The findings of the access rules alone.
pub fn access_findings(run: &Run) -> Vec<String> {
    let is_ours = |finding: &String| finding.split(' ').nth(1).is_some_and(|rule| RULES.contains(&rule));
    run.findings().into_iter().filter(is_ours).collect()
}

/// Asserts that the plan's only access finding has this level and rule, and is on its last entry.
#[track_caller]
pub fn raises_on(plan: &Value, finding: &str) -> Run {
    let address = plan["resource_changes"].as_array().unwrap().last().unwrap()["address"].as_str().unwrap();
    let run = Folder::new().check(plan, &[]);
    assert_eq!(access_findings(&run), [format!("{finding} {address}")], "{plan}");
    run
}

#[track_caller]
pub fn raises(entries: &[Value], finding: &str) -> Run {
    raises_on(&crate::support::plan(entries), finding)
}

#[track_caller]
pub fn is_quiet_on(plan: &Value) {
    assert_eq!(access_findings(&Folder::new().check(plan, &[])), [""; 0], "{plan}");
}

#[track_caller]
pub fn is_quiet(entries: &[Value]) {
    is_quiet_on(&crate::support::plan(entries));
}

/// Asserts that going from `closed` to `open` is this finding, and that the way back and staying open are none.
#[track_caller]
pub fn opens(type_name: &str, closed: &Value, open: &Value, finding: &str) -> Run {
    let address = format!("{type_name}.a");
    is_quiet(&[update(&address, open.clone(), closed.clone())]);
    is_quiet(&[update(&address, open.clone(), with(open, &json!({"description": "new"})))]);
    raises(&[update(&address, closed.clone(), open.clone())], finding)
}
