//! The `junit` format: a suite for each root and a case for each item. Only what sets the exit code fails.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::outline::{self, Item, Root};
use crate::drift::report::{Conflict, DriftReport, RootReport};
use crate::render::junit::xml;

pub fn render(report: &DriftReport) -> String {
    let errors = report.errors.iter().map(|error| case("run", error_status(), error, ""));
    let suites = [suite("(run)", errors), suite("(conflicts)", report.conflicts.iter().map(conflict))];
    let mut junit = quick_junit::Report::new("plangate drift");
    junit.add_test_suites(suites.into_iter().flatten().chain(report.plans.iter().filter_map(root)));
    // Some CI systems take a file without cases for a broken one, and a shard may be empty.
    if junit.tests == 0 {
        junit.add_test_suites(passing_suite("(run)", "no roots"));
    }
    xml(&junit)
}

fn root(report: &RootReport) -> Option<TestSuite> {
    let root = Root::of(report);
    let error = report.error.iter().map(|error| case("plan", error_status(), error, ""));
    let warnings = report.warnings.iter().map(|warning| case("warning", TestCaseStatus::skipped(), warning, ""));
    let cases = error.chain(warnings).chain(root.items.iter().map(item));
    suite(&report.name, cases).or_else(|| passing_suite(&report.name, "no drift"))
}

fn passing_suite(name: &str, case: &str) -> Option<TestSuite> {
    suite(name, std::iter::once(TestCase::new(case, TestCaseStatus::success())))
}

fn suite(name: &str, cases: impl Iterator<Item = TestCase>) -> Option<TestSuite> {
    let mut suite = TestSuite::new(name);
    for mut case in cases {
        case.set_classname(name);
        suite.add_test_case(case);
    }
    (suite.tests > 0).then_some(suite)
}

fn item(item: &Item<'_>) -> TestCase {
    let status = drift_status(item.seen.is_new() && !item.is_tolerated);
    let message = if item.note.is_empty() { item.label } else { &item.note };
    case(&format!("{}: {}", item.label, item.address), status, message, &outline::details(item).join("\n"))
}

fn conflict(conflict: &Conflict) -> TestCase {
    let name = conflict.owners.first().map(|owner| format!("{}: {}", owner.plan, owner.address)).unwrap_or_default();
    case(&name, drift_status(conflict.seen.is_new()), &outline::conflict(conflict), outline::CONFLICT_FIX)
}

fn drift_status(fails: bool) -> TestCaseStatus {
    if fails { TestCaseStatus::non_success(NonSuccessKind::Failure) } else { TestCaseStatus::skipped() }
}

fn error_status() -> TestCaseStatus {
    TestCaseStatus::non_success(NonSuccessKind::Error)
}

fn case(name: &str, mut status: TestCaseStatus, message: &str, more: &str) -> TestCase {
    status.set_message(message).set_description(format!("{message}\n{more}").trim_end());
    TestCase::new(name, status)
}
