//! Reads saved JSON reports, trusting none of their text or their verdicts, and merges them into one.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::approvals::ApprovalsFlag;
use super::gate::FailOn;
use super::{Exit, Failure};
use crate::drift::{self, DriftReport};
use crate::os::{encoding, files};
use crate::render::{self, Format, Options};
use crate::review::report::{IgnoredCommand, PlanReport, Report, Skipped};
use crate::value::{Redactor, Text, json_error};

const MAX_REPORT_BYTES: u64 = 1024 * files::MIB;
const HOW_TO_MAKE_ONE: &str = "make one with `plangate check PLAN --output json=FILE`";

pub struct SavedReports {
    merged: AnyReport,
    /// Why each file that could not be read could not. The merged report says so too.
    pub unreadable: Vec<String>,
}

enum AnyReport {
    Review(Report),
    Drift(Box<DriftReport>),
}

impl SavedReports {
    /// One unreadable file does not hide the others, but there must be something to show.
    pub fn read(paths: &[PathBuf]) -> Result<Self, Failure> {
        let mut plans = Vec::new();
        let mut drifts = Vec::new();
        let mut unreadable = Vec::new();
        let mut skipped = Vec::new();
        let mut has_review = false;
        let mut approval_notes = ApprovalNotes::default();
        for path in paths {
            let file = path.display().to_string();
            match read_file(path) {
                Ok(AnyReport::Review(mut report)) => {
                    has_review = true;
                    skipped.append(&mut report.skipped);
                    approval_notes.add(&report);
                    plans.extend(plans_of(report, &file).into_iter().map(|plan| (path.as_path(), plan)));
                }
                Ok(AnyReport::Drift(report)) => drifts.push(*report),
                Err(why) => {
                    unreadable.push(format!("cannot read {file}: {why}"));
                    plans.push((path, PlanReport::failed(&file, why)));
                }
            }
        }
        if has_review && !drifts.is_empty() {
            return Err(Failure::new("reports of `check` and of `drift` cannot be merged; give one kind at a time"));
        }
        let merged = if has_review {
            let mut plans = told_apart(plans);
            let skipped = Skipped::merge(skipped, &mut plans);
            AnyReport::Review(approval_notes.onto(Report { skipped, ..Report::new(plans) }))
        } else if let Some(first) = drifts.first_mut() {
            first.errors.extend(unreadable.iter().map(Redactor::without_plan));
            AnyReport::Drift(Box::new(drift::merge(drifts)))
        } else {
            return Err(Failure::new(unreadable.join("\n")));
        };
        Ok(Self { merged, unreadable })
    }

    pub fn settled_by(mut self, flag: &ApprovalsFlag) -> Result<Self, Failure> {
        let Some(approvals) = flag.read()? else { return Ok(self) };
        let AnyReport::Review(report) = &mut self.merged else {
            return Err(Failure::new("drift cannot be approved; leave --approvals out"));
        };
        approvals.settle(report);
        Ok(self)
    }

    /// `None` for drift.
    pub fn review(&self) -> Option<&Report> {
        if let AnyReport::Review(report) = &self.merged { Some(report) } else { None }
    }

    pub fn render(&self, format: Format, options: Options) -> Result<String, Failure> {
        Ok(match &self.merged {
            AnyReport::Review(report) => render::render(report, format, options),
            AnyReport::Drift(report) => render::drift::render(report, format, options)?,
        })
    }

    pub fn exit(&self, fail_on: FailOn, detailed: bool) -> Exit {
        match &self.merged {
            AnyReport::Review(report) => fail_on.exit(report, detailed),
            AnyReport::Drift(report) => super::drift::exit(report),
        }
    }

    /// Keeps a drift comment from replacing the review.
    pub fn default_key(&self) -> &'static str {
        match self.merged {
            AnyReport::Review(_) => "review",
            AnyReport::Drift(_) => "drift",
        }
    }
}

/// The reports of `check`, each as it was written. Every one must be readable.
pub fn reviews(paths: &[PathBuf]) -> Result<Vec<Report>, Failure> {
    let review = |path: &PathBuf| match read_file(path) {
        Ok(AnyReport::Review(report)) => Ok(report),
        Ok(AnyReport::Drift(_)) => {
            Err(Failure::new(format!("{} is a report of drift; {HOW_TO_MAKE_ONE}", path.display())))
        }
        Err(why) => Err(Failure::new(format!("cannot read {}: {why}", path.display()))),
    };
    paths.iter().map(review).collect()
}

/// What the merged reports say about their pull request.
#[derive(Default)]
struct ApprovalNotes {
    commits: HashSet<Option<Text>>,
    ignored_commands: Vec<IgnoredCommand>,
    problems: Vec<Text>,
}

impl ApprovalNotes {
    fn add(&mut self, report: &Report) {
        self.commits.insert(report.commit.clone());
        self.ignored_commands.extend_from_slice(&report.ignored_commands);
        self.problems.extend_from_slice(&report.approval_problems);
    }

    fn onto(self, report: Report) -> Report {
        let is_one_commit = self.commits.len() == 1;
        let commit = self.commits.into_iter().flatten().next().filter(|_| is_one_commit);
        Report {
            commit,
            ignored_commands: distinct(self.ignored_commands),
            approval_problems: distinct(self.problems),
            ..report
        }
    }
}

fn distinct<T: Clone + Eq + std::hash::Hash>(mut items: Vec<T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
    items
}

/// Enough of a file to tell what it is.
#[derive(Deserialize)]
struct Header {
    format_version: Option<String>,
    kind: Option<String>,
    plans: Option<IgnoredAny>,
    planned_values: Option<IgnoredAny>,
}

fn read_file(path: &Path) -> Result<AnyReport, String> {
    let bytes = if path == Path::new("-") {
        files::read_stream(std::io::stdin().lock(), 0, MAX_REPORT_BYTES)
    } else {
        files::read(path, MAX_REPORT_BYTES)
    };
    let text = encoding::decode(bytes.map_err(|error| error.to_string())?);
    let text = text.map_err(|_| format!("it is not a JSON report; {HOW_TO_MAKE_ONE}"))?;
    let header: Header = parse(&text)?;
    match header.format_version.as_deref().and_then(|version| version.split('.').next()) {
        _ if header.planned_values.is_some() => Err(format!("it is a plan, not a report; {HOW_TO_MAKE_ONE}")),
        _ if header.kind.as_deref() == Some("drift") => {
            drift::read(&text).map(|report| AnyReport::Drift(Box::new(report))).map_err(|error| error.to_string())
        }
        Some("1") if header.plans.is_some() => parse(&text).map(AnyReport::Review),
        Some("0" | "1") | None => Err(format!("it is not a report; {HOW_TO_MAKE_ONE}")),
        Some(_) => Err("its format is newer than this plangate knows; use the version that wrote it".to_owned()),
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text)
        .map_err(|error| format!("it is not a whole report ({}); {HOW_TO_MAKE_ONE}", json_error(&error)))
}

/// A file's plans, with no verdict better than its own contents bear out.
fn plans_of(Report { verdict, mut plans, .. }: Report, file: &str) -> Vec<PlanReport> {
    for plan in &mut plans {
        plan.verdict = plan.verdict.max(plan.earned_verdict());
        plan.has_changes |= plan.summary.counts().next().is_some();
    }
    if plans.iter().all(|plan| plan.verdict < verdict) {
        plans.push(PlanReport::failed(file, "no plan in this report accounts for its verdict; run `check` again"));
    }
    plans
}

/// The jobs of a matrix all call their plan `tfplan`, so a name that several files use gets the file's too.
fn told_apart(mut plans: Vec<(&Path, PlanReport)>) -> Vec<PlanReport> {
    let mut files_by_name: HashMap<Text, HashSet<&Path>> = HashMap::new();
    for (file, plan) in &plans {
        files_by_name.entry(plan.name.clone()).or_default().insert(*file);
    }
    for (file, plan) in &mut plans {
        if files_by_name.get(&plan.name).is_some_and(|files| files.len() > 1) {
            plan.name = Redactor::without_plan(format_args!("{} ({})", plan.name, file.display()));
        }
    }
    plans.into_iter().map(|(_, plan)| plan).collect()
}
