//! `plangate report`: merges JSON reports and renders them again.

use std::path::PathBuf;

use super::approvals::ApprovalsFlag;
use super::gate::FailOn;
use super::output::OutputArgs;
use super::saved_reports::SavedReports;
use super::{Exit, Failure};

/// Merge JSON reports and render them in any format
#[derive(clap::Args)]
#[command(after_help = "Example:
  plangate report reports/*.json --format markdown --output sarif=plangate.sarif

It exits as one `check` or `drift` over all the plans would have.")]
pub struct Args {
    /// A JSON report from `check` or `drift`, or `-` for standard input
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// The verdict from which to exit 3
    #[arg(long, value_enum, default_value_t, value_name = "VERDICT")]
    fail_on: FailOn,
    /// Exit 2 when changes are pending and allowed
    #[arg(long)]
    detailed_exitcode: bool,
    #[command(flatten)]
    approvals: ApprovalsFlag,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let destinations = args.output.destinations()?;
    destinations.spare("the report", &args.reports)?;
    destinations.spare("the approvals", &args.approvals.approvals)?;
    let saved = SavedReports::read(&args.reports)?.settled_by(&args.approvals)?;
    args.output.write(|format, options| saved.render(format, options))?;
    Ok(saved.exit(args.fail_on, args.detailed_exitcode))
}
