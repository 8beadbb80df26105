//! `plangate drift`: the scheduled job.

use std::path::{Path, PathBuf};

use super::inputs::{InputArgs, Outcome};
use super::output::OutputArgs;
use super::policy_source::PolicyArgs;
use super::roots::{Root, RunArgs};
use super::{Exit, Failure};
use crate::drift::report::{RootReport, Verdict};
use crate::drift::{self, Baseline, DriftReport};
use crate::external::planner::{Planned, Purpose};
use crate::os::clock::today;
use crate::os::files;
use crate::plan::LARGEST_PLAN;
use crate::render::drift::{check_format, render};

/// Find outside changes, unapplied code and objects with two owners
#[derive(clap::Args)]
#[command(after_help = "Examples:
  terraform show -json tfplan | plangate drift -
  plangate drift --run envs --jobs 8 --baseline last.json --output json=next.json

Formats: table, markdown, html, json and junit.
Exit codes: 0 clean, 2 drift (with --baseline, new drift), 1 a root failed.")]
pub struct Args {
    /// A plan as for `check`; with --run, a folder to search for root modules
    #[arg(required = true, value_name = "PLAN|DIR")]
    paths: Vec<PathBuf>,
    /// The last run's JSON report: mark items new, known or resolved, and exit 2 only for new ones
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
    /// Compare only the state with the real objects, so that every outside change counts
    #[arg(long, requires = "run", help_heading = "Running the engine")]
    refresh_only: bool,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    for (format, _) in &args.output.outputs {
        check_format(*format)?;
    }
    check_format(args.output.format)?;
    let policy = args.policy.load_for(args.input.chdir.as_deref())?;
    // The baseline is left out: a nightly job replaces it with the new report.
    let destinations = args.output.destinations()?;
    destinations.spare_policy(&policy)?;
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?.unwrap_or_default();
    let today = today();
    let report = if args.run.run {
        let purpose = if args.refresh_only { Purpose::RefreshOnly } else { Purpose::Drift };
        let runner = args.run.runner(args.input.engine.as_deref(), purpose)?;
        let mut selection = args.run.selection.find(&args.paths, &args.input, &runner, None)?;
        selection.roots.retain(|root| args.run.selection.is_in_shard(&root.name));
        let examine = |root: &Root, planned: Planned<'_, '_>| {
            Ok(drift::examine(&root.name, planned.plan, Some(&root.folder), &policy, &baseline, today))
        };
        let roots = reports(runner.plan_all(&selection.roots, examine, |root: &RootReport| root.verdict.name())?);
        let report = drift::conclude(roots, selection.shard, selection.errors, &baseline, today);
        DriftReport { skipped: selection.skipped, ..report }
    } else {
        let examine =
            |name: &str, plan: &crate::plan::Plan<'_>| drift::examine(name, plan, None, &policy, &baseline, today);
        let batch = args.input.each_plan(&args.paths, &policy, |found| Ok(examine(found.name, found.plan)));
        destinations.spare("the plan", args.paths.iter().chain(&batch.files))?;
        let report = drift::conclude(reports(batch.outcomes), None, Vec::new(), &baseline, today);
        DriftReport { skipped: batch.skipped, ..report }
    };
    args.output.write(|format, options| Ok(render(&report, format, options)?))?;
    Ok(exit(&report))
}

fn reports(outcomes: Vec<Outcome<RootReport>>) -> Vec<RootReport> {
    outcomes.into_iter().map(|(name, root)| root.unwrap_or_else(|error| RootReport::failed(&name, error))).collect()
}

/// The exit code of a run, or of merged reports.
pub fn exit(report: &DriftReport) -> Exit {
    match report.verdict {
        Verdict::Error => Exit::Failed,
        _ if report.has_new_drift() => Exit::Changes,
        _ => Exit::Fine,
    }
}

fn read_baseline(path: &Path) -> Result<Baseline, Failure> {
    let failure = |why: String| Failure::new(format!("--baseline {}: {why}", path.display()));
    let text = files::read_text(path, LARGEST_PLAN)
        .map_err(|error| failure(format!("cannot read it: {error}; on the first run, leave `--baseline` out")))?;
    drift::read(&text).map(Baseline::after).map_err(|error| failure(error.to_string()))
}
