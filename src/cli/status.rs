//! The commit that a report is about, and the commit status that follows from the report.

use std::path::Path;

use super::Exit;
use super::gate::FailOn;
use crate::external::git;
use crate::forge::{Run, Status};
use crate::review::report::{Report, Verdict};
use crate::value::{Redactor, Text, counted};

/// The pull request's head in CI, where the checkout is often a merge commit that nobody pushed. Elsewhere `HEAD`.
pub fn commit_under_review(dir: &Path) -> Option<Text> {
    let checked_out = || {
        // Most runs outside a repository are quick ones, which starting git would slow.
        let is_in_repository = dir.canonicalize().ok()?.ancestors().any(|folder| folder.join(".git").exists());
        if is_in_repository { git::commit(dir, "HEAD").ok() } else { None }
    };
    let in_full = |id: String| if commit_id(&id).is_ok() { id } else { git::commit(dir, &id).unwrap_or(id) };
    Run::current().commit.map(in_full).or_else(checked_out).map(Redactor::without_plan)
}

pub fn commit_id(text: &str) -> Result<Text, &'static str> {
    let is_whole = [40, 64].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if !is_whole {
        return Err("write the whole id, as `git rev-parse` prints it");
    }
    Ok(Redactor::without_plan(text.to_ascii_lowercase()))
}

/// The status for the pull request's `head`. It holds no text from a plan.
pub fn status(report: &Report, head: &str, fail_on: FailOn, key: Option<&str>, url: Option<String>) -> Status {
    let name = key.map_or_else(|| "plangate".to_owned(), |key| format!("plangate/{key}"));
    let (is_success, description) = match report.commit.as_deref() {
        Some(commit) if commit == head => (fail_on.exit(report, false) == Exit::Fine, outcome(report)),
        Some(_) => (false, "The report is of another commit than the head. Run the gate again.".to_owned()),
        None => (false, "The reports do not name one commit. Run the gate again, with --commit.".to_owned()),
    };
    Status { name, is_success, description, url }
}

fn outcome(report: &Report) -> String {
    let open = report.findings().filter(|finding| finding.is_objection()).count();
    let approved = report.findings().filter(|finding| finding.approved.is_some()).count();
    match report.verdict {
        Verdict::Error => "error: a plan could not be reviewed".to_owned(),
        verdict => format!("{}: {}, {approved} approved", verdict.name(), counted(open, "open finding")),
    }
}
