//! `plangate comment`: keeps the one review comment on a pull request up to date.

use std::path::PathBuf;

use super::approvals::ApprovalsFlag;
use super::forge::ForgeArgs;
use super::gate::FailOn;
use super::saved_reports::SavedReports;
use super::{Exit, Failure, output, status, terminal};
use crate::forge::{self, Forge, Marker, Platform, Run};
use crate::render::markdown::{DEFAULT_MAX_BYTES, Flavour, MIN_MAX_BYTES};
use crate::render::{Format, Options};
use crate::review::report::Report;

/// Create or update the review comment on a pull request
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plangate check tfplan --output json=report.json; plangate comment report.json
  plangate comment report.json --approvals approvals.json --status
  plangate comment reports/*.json --platform gitea --api-url https://HOST/api/v1 --repo acme/infra --number 12

The token is read from GITHUB_TOKEN, GITLAB_TOKEN, GITEA_TOKEN, AZURE_DEVOPS_TOKEN (or SYSTEM_ACCESSTOKEN) or \
BITBUCKET_TOKEN. It exits 0 once posted, whatever the verdict.")]
pub struct Args {
    /// A JSON report from `check` or `drift`, or `-` for standard input
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// Tells this pipeline's comment from others on the same pull request [default: review, or drift]
    #[arg(long)]
    key: Option<String>,
    /// Print the comment instead of posting it
    #[arg(long)]
    dry_run: bool,
    /// The most that the comment may take; the least risky rows are dropped to fit [default: 65536; 32768 on Bitbucket]
    #[arg(long, value_name = "BYTES", value_parser = output::max_bytes)]
    max_bytes: Option<usize>,
    /// Also set the commit status `plangate`, or `plangate/KEY` with --key, on the pull request's head
    #[arg(long)]
    status: bool,
    /// The verdict from which the status is a failure
    #[arg(long, value_enum, default_value_t, value_name = "VERDICT")]
    fail_on: FailOn,
    #[command(flatten)]
    approvals: ApprovalsFlag,
    #[command(flatten)]
    forge: ForgeArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let saved = SavedReports::read(&args.reports)?.settled_by(&args.approvals)?;
    if args.status && saved.review().is_none() {
        return Err(Failure::new("only a report of `check` can set a status; leave --status out"));
    }
    let platform = args.forge.platform();
    let flavour = platform.map(Platform::flavour).unwrap_or_default();
    let limit = platform.and_then(Platform::max_comment_bytes);
    let max_bytes = args.max_bytes.unwrap_or(DEFAULT_MAX_BYTES.min(limit.unwrap_or(usize::MAX)));
    let marker = Marker::new(args.key.as_deref().unwrap_or(saved.default_key()), flavour)?;
    let body = body(&saved, &marker, max_bytes, flavour)?;
    let mut failures = saved.unreadable.clone();
    if args.dry_run {
        terminal::print(&marker.before(&body))?;
    } else {
        let target = args.forge.pull_request()?;
        if let Some(limit) = limit.filter(|limit| max_bytes > *limit) {
            return Err(Failure::new(format!("{} takes at most {limit} bytes; lower --max-bytes", target.platform)));
        }
        let forge = args.forge.connect(&target)?;
        let mut url = None;
        match forge::post(forge.as_ref(), &marker, &body) {
            Ok(posted) => {
                terminal::note(&posted);
                url = posted.url;
            }
            Err(error) => failures.push(error.to_string()),
        }
        // Even without the comment, or a withdrawn approval would leave the status green.
        if let Some(report) = saved.review().filter(|_| args.status)
            && let Err(error) = set_status(forge.as_ref(), report, args, url)
        {
            failures.push(format!("cannot set the status: {error}"));
        }
    }
    if failures.is_empty() { Ok(Exit::Fine) } else { Err(Failure::new(failures.join("\n"))) }
}

fn set_status(forge: &dyn Forge, report: &Report, args: &Args, url: Option<String>) -> Result<(), Failure> {
    let head = forge.proposal()?.head;
    let status = status::status(report, &head, args.fail_on, args.key.as_deref(), url.or_else(|| Run::current().url));
    forge.set_status(&head, &status)?;
    let state = if status.is_success { "success" } else { "failure" };
    terminal::note(format_args!(
        "Set the status {} of commit {head:.12} to {state} ({})",
        status.name, status.description
    ));
    Ok(())
}

fn body(saved: &SavedReports, marker: &Marker, max_bytes: usize, flavour: Flavour) -> Result<String, Failure> {
    let mut run = Run::current();
    // A job that a comment starts posts the report of an earlier one.
    if let Some(reviewed) = saved.review().and_then(|report| status::commit_id(report.commit.as_ref()?).ok()) {
        run.commit = Some(reviewed.to_string());
    }
    let footer = format!("\n{}\n", flavour.aside(&footer(&run)));
    let frame = marker.before(&footer).len();
    if max_bytes < frame + MIN_MAX_BYTES {
        return Err(Failure::new(format!("this comment needs a --max-bytes of at least {}", frame + MIN_MAX_BYTES)));
    }
    let options = Options { max_bytes: max_bytes - frame, flavour, ..Options::default() };
    Ok(saved.render(Format::Markdown, options)? + &footer)
}

/// Names the commit, by which a reader can tell a comment that a failed job has left outdated.
fn footer(run: &Run) -> String {
    let commit = run.commit.as_ref().map(|id| format!(" for commit {id}")).unwrap_or_default();
    let log = run.url.as_ref().map(|url| format!(" · [job log]({url})")).unwrap_or_default();
    format!("By plangate {}{commit}{log}", env!("CARGO_PKG_VERSION"))
}
