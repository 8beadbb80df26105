//! A report as the flat list that CI systems take: plans that could not be reviewed, then findings, worst first.

use std::cmp::Reverse;
use std::collections::HashMap;

use sha2::{Digest, Sha256};

use crate::policy::Level;
use crate::review::report::{Finding, Location, PlanReport, Report, Verdict};

/// Stands in for a rule's id on a plan that could not be reviewed.
pub const NOT_REVIEWED: &str = "not-reviewed";

pub struct Problem<'a> {
    pub plan: &'a PlanReport,
    /// Absent when the plan could not be reviewed.
    pub finding: Option<&'a Finding>,
    /// Counts the earlier problems with the same plan name, rule and address.
    occurrence: usize,
}

pub fn problems(report: &Report) -> Vec<Problem<'_>> {
    let mut problems: Vec<_> = report.plans.iter().flat_map(problems_of).collect();
    let mut seen = HashMap::new();
    for problem in &mut problems {
        let count = seen.entry((&problem.plan.name, problem.rule(), problem.address())).or_insert(0);
        problem.occurrence = *count;
        *count += 1;
    }
    problems.sort_by_key(|problem| (problem.is_excused(), problem.finding.is_some(), Reverse(problem.level())));
    problems
}

pub fn problems_of(plan: &PlanReport) -> impl Iterator<Item = Problem<'_>> {
    let not_reviewed = (plan.verdict == Verdict::Error).then_some(Problem { plan, finding: None, occurrence: 0 });
    let findings = plan.findings.iter().map(move |finding| Problem { plan, finding: Some(finding), occurrence: 0 });
    not_reviewed.into_iter().chain(findings)
}

impl<'a> Problem<'a> {
    pub fn rule(&self) -> &'a str {
        self.finding.map_or(NOT_REVIEWED, |finding| &finding.rule)
    }

    pub fn level(&self) -> Level {
        self.finding.map_or(Level::Block, |finding| finding.level)
    }

    /// Whether it is waived or approved.
    pub fn is_excused(&self) -> bool {
        self.finding.is_some_and(|finding| !finding.is_open())
    }

    pub fn address(&self) -> Option<&'a str> {
        self.finding?.address.as_deref()
    }

    pub fn location(&self) -> Option<&'a Location> {
        self.finding?.location.as_ref()
    }

    /// For formats that drop a result without a place: the plan's name stands in where the sources were not at hand.
    pub fn file_and_line(&self) -> (&'a str, usize) {
        let (file, line) = match self.location() {
            Some(location) => (&location.file, location.line.max(1)),
            None => (&self.plan.name, 1),
        };
        let relative = file.trim_start_matches('/');
        (if relative.is_empty() { "plan" } else { relative }, line)
    }

    /// One line that stands on its own: where, what and the fix.
    pub fn description(&self) -> String {
        let name = &self.plan.name;
        let Some(finding) = self.finding else {
            return format!(
                "error: {name} could not be reviewed: {}",
                self.plan.error.as_deref().unwrap_or("no reason")
            );
        };
        let place = self.address().map_or_else(|| name.to_string(), |address| format!("{address} in {name}"));
        match finding.excuse() {
            Some(excuse) => format!("{place}: {} {excuse}", finding.message),
            _ if finding.fix.is_empty() => format!("{place}: {}", finding.message),
            _ => format!("{place}: {} Fix: {}", finding.message, finding.fix),
        }
    }

    /// Stays the same from run to run while lines move and wording changes, and differs between any two problems.
    pub fn identity(&self) -> String {
        let address = self.address().unwrap_or_default();
        let parts = format!("{}\n{}\n{address}\n{}", self.plan.name, self.rule(), self.occurrence);
        hex::encode(Sha256::digest(parts))
    }
}
