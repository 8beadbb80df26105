//! For GitHub Actions: the `github` format, which is annotations, and a step's outputs.

use super::defuse_log_commands;
use super::markdown::shortened;
use super::problems::{Problem, problems};
use crate::policy::Level;
use crate::review::report::Report;

/// GitHub silently drops a step's further annotations of one level.
const MAX_PER_LEVEL: usize = 10;
const MAX_MESSAGE_CHARS: usize = 4000;

pub fn annotations(report: &Report) -> String {
    let problems = problems(report);
    let mut lines = String::new();
    for (level, command) in [(Level::Block, "error"), (Level::Review, "warning"), (Level::Notice, "notice")] {
        let open: Vec<_> =
            problems.iter().filter(|problem| problem.level() == level && !problem.is_excused()).collect();
        let shown = if open.len() > MAX_PER_LEVEL { MAX_PER_LEVEL - 1 } else { open.len() };
        lines.extend(open.iter().take(shown).map(|problem| annotation(command, problem)));
        if let more @ 1.. = open.len() - shown {
            lines.push_str(&format!("::{command} title=plangate::{more} more at this level are in the full report.\n"));
        }
    }
    lines
}

fn annotation(command: &str, problem: &Problem<'_>) -> String {
    let location =
        problem.location().map(|location| format!("file={},line={},", property(&location.file), location.line));
    let title = property(&format!("plangate {}", problem.rule()));
    let message = data(&shortened(&problem.description(), MAX_MESSAGE_CHARS));
    format!("::{command} {}title={title}::{message}\n", location.unwrap_or_default())
}

/// A report's text has no line breaks, but the runner would make one of `%0A`.
fn data(text: &str) -> String {
    defuse_log_commands(text.replace('%', "%25"))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Lines for `$GITHUB_OUTPUT`. They hold no text from a plan, so a workflow may use them anywhere.
pub fn step_outputs(report: &Report) -> String {
    let total = report.total();
    let findings = || report.plans.iter().flat_map(|plan| &plan.findings).filter(|finding| finding.is_open());
    let open = |level| findings().filter(|finding| finding.level == level).count();
    let counts = [
        ("create", total.create),
        ("update", total.update),
        ("replace", total.replace),
        ("delete", total.delete),
        ("forget", total.forget),
        ("move", total.moved),
        ("import", total.import),
        ("block-findings", open(Level::Block)),
        ("review-findings", open(Level::Review)),
    ];
    let counts = counts.map(|(name, count)| format!("{name}={count}\n")).concat();
    format!("verdict={}\nhas-changes={}\n{counts}", report.verdict.name(), report.has_changes())
}
