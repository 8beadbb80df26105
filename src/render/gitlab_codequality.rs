//! The `gitlab-codequality` format: the open findings, for a merge request's Code Quality widget.

use serde_json::{Value, json};

use super::problems::{Problem, problems};
use crate::policy::Level;
use crate::review::report::Report;

pub fn render(report: &Report) -> String {
    let problems = problems(report);
    super::json::render(&problems.iter().filter(|problem| !problem.is_excused()).map(entry).collect::<Value>())
}

fn entry(problem: &Problem<'_>) -> Value {
    let (path, line) = problem.file_and_line();
    let severity = match problem.level() {
        Level::Block => "blocker",
        Level::Review => "major",
        Level::Notice | Level::Off => "info",
    };
    json!({
        "check_name": problem.rule(),
        "description": problem.description(),
        "fingerprint": problem.identity(),
        "severity": severity,
        "location": {"path": path, "lines": {"begin": line}},
    })
}
