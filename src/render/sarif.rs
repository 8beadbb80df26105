//! The `sarif` format: SARIF 2.1.0, within what GitHub code scanning accepts.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::percent_encode;
use super::problems::{NOT_REVIEWED, Problem, problems};
use crate::policy::{Level, RuleId};
use crate::review::report::{Report, Verdict};
use crate::rules;
use crate::value::counted;

/// GitHub refuses a run with more.
const MAX_RESULTS: usize = 25_000;
const MAX_DESCRIPTION_CHARS: usize = 1024;

pub fn render(report: &Report) -> String {
    let all = problems(report);
    let (kept, dropped) = all.split_at_checked(MAX_RESULTS).unwrap_or((&all, &[]));
    let rules: BTreeSet<_> = kept.iter().map(Problem::rule).collect();
    let errors = all.iter().filter(|problem| problem.finding.is_none());
    let mut notifications: Vec<_> =
        errors.map(|error| json!({"level": "error", "message": message(&error.description())})).collect();
    if !dropped.is_empty() {
        let text = format!("{} left out, the least risky first.", counted(dropped.len(), "result"));
        notifications.push(json!({"level": "warning", "message": message(&text)}));
    }
    let driver = json!({
        "name": "plangate",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules.into_iter().map(rule).collect::<Value>(),
    });
    let mut run = json!({
        "tool": {"driver": driver},
        "invocations": [{
            "executionSuccessful": report.verdict != Verdict::Error,
            "toolExecutionNotifications": notifications,
        }],
        "properties": {"verdict": report.verdict},
    });
    let mut log = json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0"});
    // Set apart because `json!` would copy every result.
    run["results"] = kept.iter().map(result).collect();
    log["runs"] = Value::Array(vec![run]);
    super::json::render(&log)
}

fn rule(id: &str) -> Value {
    let (short, full, help) = match RuleId::from_name(id).map(rules::rule) {
        Some(rule) => (format!("The plan {}", rule.summary), rule.detail, rule.remedy),
        None if id == NOT_REVIEWED => (
            "A plan could not be reviewed".to_owned(),
            "What was not understood never passes.",
            "Correct what the message names, and run the gate again.",
        ),
        None => (
            format!("The plan breaks the rule {id}"),
            "A custom rule of the policy.",
            "See its entry in plangate.toml.",
        ),
    };
    let text = |text: &str| message(&text.chars().take(MAX_DESCRIPTION_CHARS).collect::<String>());
    json!({"id": id, "shortDescription": text(&short), "fullDescription": text(full), "help": text(help)})
}

fn result(problem: &Problem<'_>) -> Value {
    let (file, line) = problem.file_and_line();
    let mut location = json!({
        "physicalLocation": {"artifactLocation": {"uri": percent_encode(file)}, "region": {"startLine": line}},
    });
    if let Some(address) = problem.address() {
        location["logicalLocations"] = json!([{"fullyQualifiedName": address, "kind": "resource"}]);
    }
    let level = match problem.level() {
        // GitHub does not read suppressions, so a waived block must not stay an error.
        _ if problem.is_excused() => "note",
        Level::Block => "error",
        Level::Review => "warning",
        Level::Notice | Level::Off => "note",
    };
    let mut result = json!({
        "ruleId": problem.rule(),
        "level": level,
        "message": message(&problem.description()),
        "locations": [location],
        "partialFingerprints": {"plangateFinding/v1": problem.identity()},
    });
    // GitHub's upload hashes the source line itself, and warns of any other value. Without a file it cannot.
    if problem.finding.is_none_or(|finding| finding.location.is_none()) {
        result["partialFingerprints"]["primaryLocationLineHash"] = json!(problem.identity());
    }
    if let Some(finding) = problem.finding.filter(|finding| !finding.is_open()) {
        let justification = finding.waiver_reason.as_deref().map(str::to_owned).or_else(|| finding.excuse());
        result["suppressions"] = json!([{"kind": "external", "status": "accepted", "justification": justification}]);
    }
    result
}

/// Even in plain text, SARIF reads `{0}` as a placeholder and `[text](target)` as a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}
