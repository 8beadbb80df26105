//! The `junit` format: a suite for each plan and a case for each finding.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::problems::{Problem, problems_of};
use crate::policy::Level;
use crate::review::report::{PlanReport, Report};

pub fn render(report: &Report) -> String {
    let mut junit = quick_junit::Report::new("plangate");
    junit.add_test_suites(report.plans.iter().map(suite));
    xml(&junit)
}

pub(super) fn xml(junit: &quick_junit::Report) -> String {
    // Writing to memory cannot fail. XML has no way to hold these two characters, and quick-junit lets them through.
    junit.to_string().unwrap_or_default().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn suite(plan: &PlanReport) -> TestSuite {
    let mut cases: Vec<_> = problems_of(plan).map(|problem| case(&problem)).collect();
    // Some CI systems take a file without cases for a broken one.
    if cases.is_empty() {
        cases.push(TestCase::new("no findings", TestCaseStatus::success()));
    }
    let mut suite = TestSuite::new(&*plan.name);
    for mut case in cases {
        case.set_classname(&*plan.name);
        suite.add_test_case(case);
    }
    suite
}

fn case(problem: &Problem<'_>) -> TestCase {
    let mut status = match problem.level() {
        _ if problem.finding.is_none() => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ if problem.is_excused() => TestCaseStatus::skipped(),
        Level::Block | Level::Review => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Level::Notice | Level::Off => TestCaseStatus::success(),
    };
    let is_success = matches!(status, TestCaseStatus::Success { .. });
    let description = problem.description();
    status.set_type(problem.finding.map_or("error", |finding| finding.level.name()));
    status.set_message(problem.finding.map_or(&*description, |finding| &finding.message));
    status.set_description(&*description);
    let name = match problem.address() {
        Some(address) => format!("{}: {address}", problem.rule()),
        None => problem.rule().to_owned(),
    };
    let mut case = TestCase::new(name, status);
    if is_success {
        case.set_system_out(description);
    }
    if let Some(location) = problem.location() {
        case.extra.insert("file".into(), (&*location.file).into());
        case.extra.insert("line".into(), location.line.to_string().into());
    }
    case
}
