//! Reads saved JSON reports, trusting none of their text or their verdicts, and merges them into one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::cli::gate::FailOn;
use crate::cli::{Exit, Failure};
use crate::policy::Level;
use crate::render::{Format, Options, render};
use crate::review::report::{PlanReport, Report, Verdict};
use crate::value::{Text, json_error};
use crate::{encoding, files};

const MAX_REPORT_BYTES: u64 = 1024 * files::MIB;
const HOW_TO_MAKE_ONE: &str = "make one with `plangate check PLAN --output json=FILE`";

pub struct Saved {
    report: Report,
    /// Why each file that could not be read could not. The merged report says so too.
    pub unreadable: Vec<String>,
}

impl Saved {
    /// One unreadable file does not hide the others, but there must be something to show.
    pub fn read(paths: &[PathBuf]) -> Result<Self, Failure> {
        let (mut plans, mut unreadable) = (Vec::new(), Vec::new());
        for path in paths {
            let file = path.display().to_string();
            let found = read_file(path).map(|report| plans_of(report, &file)).unwrap_or_else(|why| {
                unreadable.push(format!("cannot read {file}: {why}"));
                vec![PlanReport::failed(&file, why)]
            });
            plans.extend(found.into_iter().map(|plan| (path.as_path(), plan)));
        }
        if unreadable.len() == paths.len() {
            return Err(Failure::new(unreadable.join("\n")));
        }
        Ok(Self { report: Report::new(told_apart(plans)), unreadable })
    }

    pub fn render(&self, format: Format, options: Options) -> Result<String, Failure> {
        Ok(render(&self.report, format, options))
    }

    pub fn exit(&self, fail_on: FailOn, detailed: bool) -> Exit {
        fail_on.exit(&self.report, detailed)
    }

    pub fn default_key(&self) -> &'static str {
        "review"
    }
}

/// Enough of a file to tell what it is.
#[derive(Deserialize)]
struct Header {
    format_version: Option<String>,
    kind: Option<String>,
    plans: Option<IgnoredAny>,
    planned_values: Option<IgnoredAny>,
}

fn read_file(path: &Path) -> Result<Report, String> {
    let bytes = match path == Path::new("-") {
        true => files::read_stream(std::io::stdin().lock(), 0, MAX_REPORT_BYTES),
        false => files::read(path, MAX_REPORT_BYTES),
    };
    let text = encoding::decode(bytes.map_err(|error| error.to_string())?);
    let text = text.map_err(|_| format!("it is not a JSON report; {HOW_TO_MAKE_ONE}"))?;
    let header: Header = parse(&text)?;
    match header.format_version.as_deref().and_then(|version| version.split('.').next()) {
        _ if header.planned_values.is_some() => Err(format!("it is a plan, not a report; {HOW_TO_MAKE_ONE}")),
        Some("1") if header.plans.is_some() => parse(&text),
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
        let worst = plan.findings.iter().filter(|finding| !finding.waived).map(|finding| finding.level).max();
        plan.verdict = plan.verdict.max(match worst {
            _ if plan.error.is_some() => Verdict::Error,
            Some(Level::Block) => Verdict::Block,
            Some(Level::Review) => Verdict::Review,
            _ => Verdict::Pass,
        });
        plan.has_changes |= plan.summary.counts().next().is_some();
    }
    if plans.iter().all(|plan| plan.verdict < verdict) {
        plans.push(PlanReport::failed(file, "no plan in this report accounts for its verdict; run `check` again"));
    }
    plans
}

/// The jobs of a matrix all call their plan `tfplan`, so a name that several files use gets the file's too.
fn told_apart(plans: Vec<(&Path, PlanReport)>) -> Vec<PlanReport> {
    let mut only_file = HashMap::new();
    for (file, plan) in &plans {
        let known = only_file.entry(plan.name.clone()).or_insert(Some(*file));
        *known = known.filter(|first| first == file);
    }
    let rename = |(file, mut plan): (&Path, PlanReport)| {
        if only_file.get(&plan.name) == Some(&None) {
            plan.name = Text::plain(format_args!("{} ({})", plan.name, file.display()));
        }
        plan
    };
    plans.into_iter().map(rename).collect()
}
