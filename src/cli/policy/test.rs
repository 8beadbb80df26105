//! `plangate policy test`: reviews a folder of plans and compares the findings with those expected, and runs the
//! tests that are written in Rego.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::address::PatternSet;
use crate::cli::policy_source::PolicyArgs;
use crate::cli::{Exit, Failure, terminal};
use crate::os::clock::today;
use crate::os::files;
use crate::plan::LARGEST_PLAN;
use crate::plan::read_plans;
use crate::policy::expectation::{Expectation, ExpectedFinding};
use crate::policy::rego::{Disk, Files, TestResult, is_module};
use crate::policy::{LARGEST_FILE, Level, Policy};
use crate::render::defuse_log_commands;
use crate::review::report::{Finding, PlanReport};
use crate::review::{conclude, review_plan};
use crate::rules::analysis::scope::Intent;
use crate::value::{counted, inert};

/// `NAME/plan.json` with `NAME/expect.json`, or `NAME.json` with `NAME.expect.json`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Case {
    name: String,
    plan: PathBuf,
    expectation: PathBuf,
}

/// A test's name, and how its result differs from the expected one.
type Outcome = (String, Result<Vec<String>, Failure>);

pub fn run(folder: &Path, mut source: PolicyArgs) -> Result<Exit, Failure> {
    let files = Disk.list(folder).ok().flatten().unwrap_or_default();
    if files.iter().any(|name| !name.starts_with('.') && is_module(Path::new(name))) {
        source.rego.push(folder.to_owned());
    }
    let mut exits = Vec::new();
    let mut lines = Vec::new();
    for (name, differences) in outcomes(folder, &source.load()?)? {
        let (exit, word, details) = match differences {
            Ok(differences) if differences.is_empty() => (Exit::Fine, "ok", differences),
            Ok(differences) => (Exit::Refused, "FAIL", differences),
            Err(failure) => (Exit::Failed, "ERROR", failure.to_string().lines().map(str::to_owned).collect()),
        };
        exits.push(exit);
        lines.push(format!("{word:6}{name}"));
        lines.extend(details.iter().map(|detail| format!("      {detail}")));
    }
    lines.extend([String::new(), summary(&exits)]);
    let text = lines.iter().map(|line| format!("{}\n", inert(line))).collect();
    terminal::print(&defuse_log_commands(text))?;
    Ok(exits.into_iter().max().unwrap_or(Exit::Failed))
}

fn summary(exits: &[Exit]) -> String {
    let count = |wanted| exits.iter().filter(|exit| **exit == wanted).count();
    let broken = match count(Exit::Failed) {
        0 => String::new(),
        broken => format!(", {broken} could not run"),
    };
    format!("{}: {} passed, {} failed{broken}.", counted(exits.len(), "test"), count(Exit::Fine), count(Exit::Refused))
}

fn outcomes(folder: &Path, policy: &Policy) -> Result<Vec<Outcome>, Failure> {
    let in_rego: Vec<_> = policy.rego.iter().flat_map(|rego| rego.run_tests(&Disk)).map(of_rego_test).collect();
    let mut cases = find_cases(folder)?;
    // Then the plans are there for the Rego tests to read.
    if !in_rego.is_empty() && !cases.iter().any(|case| case.expectation.exists()) {
        cases.clear();
    }
    if cases.is_empty() && in_rego.is_empty() {
        return Err(Failure::new(format!(
            "{} holds no tests; a test is NAME/plan.json with NAME/expect.json beside it, such as \
             {{\"version\": 1, \"verdict\": \"pass\", \"findings\": []}}, or a `test_` rule in Rego",
            folder.display()
        )));
    }
    Ok(cases.iter().map(|case| (case.name.clone(), case.differences(policy))).chain(in_rego).collect())
}

fn of_rego_test(TestResult { name, origin, passed }: TestResult) -> Outcome {
    let differences =
        passed.map(|passed| if passed { Vec::new() } else { vec![format!("{origin}: it does not hold")] });
    (name, differences.map_err(|mistake| Failure::new(mistake.to_string())))
}

/// Either half of a pair makes a case, so that a missing half is an error and not a test that never runs.
fn find_cases(folder: &Path) -> Result<BTreeSet<Case>, Failure> {
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let mut cases = BTreeSet::new();
    for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_shown) {
        let path = entry.map_err(|error| Failure::new(format!("cannot read the tests: {error}")))?.into_path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let (named, plan, expectation) = match file.strip_suffix(".expect.json").or(file.strip_suffix(".json")) {
            Some("plan" | "expect") if !path.with_file_name("plan.expect.json").exists() => {
                (path.with_file_name(""), "plan.json".into(), "expect.json".into())
            }
            Some(stem) if file.ends_with(".expect.json") || is_plan(&path) => {
                (path.with_file_name(stem), format!("{stem}.json"), format!("{stem}.expect.json"))
            }
            _ => continue,
        };
        let inside = named.strip_prefix(folder).ok().filter(|inside| !inside.as_os_str().is_empty());
        let name = inside.or(named.file_name().map(Path::new)).unwrap_or(Path::new(".")).to_string_lossy();
        cases.insert(Case {
            name: name.replace(std::path::MAIN_SEPARATOR, "/"),
            plan: path.with_file_name(plan),
            expectation: path.with_file_name(expectation),
        });
    }
    Ok(cases)
}

fn is_plan(path: &Path) -> bool {
    files::read_text(path, LARGEST_PLAN).is_ok_and(|text| read_plans(&text).iter().any(Result::is_ok))
}

fn read(path: &Path, limit: u64) -> Result<String, Failure> {
    files::read_text(path, limit).map_err(|error| Failure::new(format!("cannot read {}: {error}", path.display())))
}

impl Case {
    fn differences(&self, policy: &Policy) -> Result<Vec<String>, Failure> {
        let text = read(&self.expectation, LARGEST_FILE)?;
        let expected = Expectation::parse(&self.expectation.to_string_lossy(), &text, policy)?;
        let text = read(&self.plan, LARGEST_PLAN)?;
        let Ok([plan]) = <[_; 1]>::try_from(read_plans(&text)) else {
            return Err(Failure::new(format!("{} must hold exactly one plan", self.plan.display())));
        };
        let intent = Intent { targets: Arc::new(PatternSet::new(expected.targets.clone())), ..Intent::default() };
        let reviewed = review_plan(expected.name.as_ref().unwrap_or(&self.name), &plan?, policy, &intent, false);
        let report = conclude(vec![reviewed], policy, &intent.targets, today()).plans.pop().unwrap_or_default();
        match &report.error {
            Some(error) => Err(Failure::new(&**error)),
            None => Ok(compare(&expected, &report)),
        }
    }
}

fn compare(expected: &Expectation, report: &PlanReport) -> Vec<String> {
    let mut by_subject: HashMap<_, Vec<usize>> = HashMap::new();
    for (position, found) in report.findings.iter().enumerate() {
        by_subject.entry((&*found.rule, found.address.as_deref())).or_default().push(position);
    }
    let matching = |wanted: &ExpectedFinding| -> Vec<usize> {
        let fits =
            |found: &Finding| found.waived == wanted.waived && wanted.level.is_none_or(|level| level == found.level);
        let same_subject = by_subject.get(&(wanted.rule.as_str(), wanted.address.as_deref())).into_iter().flatten();
        same_subject.copied().filter(|&position| fits(&report.findings[position])).collect()
    };
    let required = || expected.findings.iter().flatten();
    let listed: BTreeSet<_> = required().flat_map(matching).collect();
    let optional: BTreeSet<_> = expected.may.iter().flat_map(matching).collect();
    let mut differences = Vec::new();

    let mut without_optional = Vec::new();
    let mut unlisted = Vec::new();
    for (position, found) in report.findings.iter().enumerate() {
        if found.waived || found.level < Level::Review {
            continue;
        }
        if listed.contains(&position) {
            without_optional.push(found);
        } else if !optional.contains(&position) {
            without_optional.push(found);
            unlisted.push(found);
        }
    }
    let actual = verdict(report.findings.iter().filter(|found| !found.waived));
    let acceptable = [actual, verdict(without_optional.into_iter())];
    if let Some(wanted) = expected.verdict.as_deref().filter(|wanted| !acceptable.contains(wanted)) {
        differences.push(format!("verdict: expected {wanted}, got {actual}"));
    }
    for wanted in required().filter(|wanted| matching(wanted).is_empty()) {
        let level = wanted.level.map(|level| format!("{} ", level.name())).unwrap_or_default();
        let waived = if wanted.waived { "waived " } else { "" };
        differences.push(format!("missing: {waived}{level}{}", subject(&wanted.rule, wanted.address.as_deref())));
    }
    // Where only the verdict is expected, the findings explain a wrong one.
    if expected.findings.is_some() || !differences.is_empty() {
        let label = if expected.findings.is_some() { "unexpected" } else { "found" };
        for found in unlisted {
            let subject = subject(&found.rule, found.address.as_deref());
            differences.push(format!("{label}: {} {subject}: {}", found.level.name(), found.message));
        }
    }
    differences
}

fn verdict<'f>(open: impl Iterator<Item = &'f Finding>) -> &'static str {
    open.map(|found| found.level).max().filter(|worst| *worst >= Level::Review).map_or("pass", Level::name)
}

fn subject(rule: &str, address: Option<&str>) -> String {
    format!("{rule} on {}", address.unwrap_or("the whole plan"))
}
