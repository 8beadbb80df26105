//! `plangate approvals`, and the `--approvals` flag by which other commands read its file.

use std::path::{Path, PathBuf};

use super::forge::ForgeArgs;
use super::overwrites::Destinations;
use super::policy_source::PolicyArgs;
use super::{Exit, Failure, key, saved_reports, terminal};
use crate::approval::{Approvals, decide, teams_needed};
use crate::forge;
use crate::os::files;
use crate::value::counted;

const LARGEST_FILE: u64 = 256 * files::MIB;

/// Read from a pull request which findings are approved
#[derive(clap::Args)]
#[command(after_help = "Example:
  plangate approvals report.json --policy-ref origin/main --out approvals.json
  plangate comment report.json --approvals approvals.json --status

The token is read as for `comment`. It exits 0 once the file is written, whatever is approved. PLANGATE_RECEIPT_KEY \
signs the file.")]
pub struct Args {
    /// A JSON report from `check`, or `-` for standard input
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// The file to write, for `--approvals`
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Look for the policy from this folder upwards, as `check --chdir` does
    #[arg(long, value_name = "DIR", default_value = ".", hide_default_value = true)]
    chdir: PathBuf,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    forge: ForgeArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let out = args.out.display();
    let policy = args.policy.load_for(Some(&args.chdir))?;
    let mut destinations = Destinations::default();
    destinations.add("--out", [&args.out])?;
    destinations.spare("the report", &args.reports)?;
    destinations.spare_policy(&policy)?;
    let reports = saved_reports::reviews(&args.reports)?;
    let target = args.forge.pull_request()?;
    let forge = args.forge.connect(&target)?;

    let approvals = match forge::facts(forge.as_ref(), teams_needed(&reports, &policy)) {
        Ok(facts) => decide(&reports, &policy, &facts),
        Err(error) => Approvals::unreadable(error),
    };
    if policy.approvers.is_empty() {
        terminal::note("note: the policy has no [[approvers]], so nothing can be approved");
    }
    for problem in &approvals.problems {
        terminal::note(format_args!("warning: {problem}"));
    }
    let summary = format!(
        "Wrote {out}: {} approved, {} not counted.",
        counted(approvals.approved.len(), "finding"),
        counted(approvals.ignored_commands.len(), "command")
    );
    files::write_atomically(&args.out, approvals.into_text(key::if_set().as_ref())?.as_bytes())
        .map_err(|error| Failure::new(format!("cannot write {out}: {error}")))?;
    terminal::note(summary);
    Ok(Exit::Fine)
}

#[derive(clap::Args)]
pub struct ApprovalsFlag {
    /// The file that `plangate approvals` wrote; an approved finding counts like a waived one
    #[arg(long, value_name = "FILE")]
    pub approvals: Option<PathBuf>,
}

impl ApprovalsFlag {
    pub fn read(&self) -> Result<Option<Approvals>, Failure> {
        self.approvals.as_deref().map(read).transpose()
    }
}

pub fn read(path: &Path) -> Result<Approvals, Failure> {
    let cannot = |why: String| Failure::new(format!("cannot use the approvals in {}: {why}", path.display()));
    let text = files::read_text(path, LARGEST_FILE).map_err(|error| cannot(error.to_string()))?;
    Approvals::parse(&text, key::if_set().as_ref()).map_err(|error| cannot(error.to_string()))
}
