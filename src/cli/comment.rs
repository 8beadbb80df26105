//! `plangate comment`: keeps the one review comment on a pull request up to date.

use std::path::PathBuf;
use std::time::Duration;

use super::saved_reports::SavedReports;
use super::{Exit, Failure, output, terminal};
use crate::forge::{self, Marker, Overrides, Platform, PullRequest, Run, Token};
use crate::render::markdown::{DEFAULT_MAX_BYTES, MIN_MAX_BYTES};
use crate::render::{Format, Options};

/// Create or update the review comment on a pull request
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plangate check tfplan --output json=report.json; plangate comment report.json
  plangate comment reports/*.json --platform gitea --api-url https://HOST/api/v1 --repo acme/infra --number 12

The token is read from GITHUB_TOKEN, GITLAB_TOKEN or GITEA_TOKEN. It exits 0 once posted, whatever the verdict.")]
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
    /// The most that the comment may take; the least risky rows are dropped to fit
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_MAX_BYTES, value_parser = output::max_bytes)]
    max_bytes: usize,
    /// How long to wait for each answer
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    #[command(flatten)]
    place: PlaceArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Where to post (in CI, read from the environment)")]
struct PlaceArgs {
    /// The kind of server
    #[arg(long, value_enum)]
    platform: Option<Platform>,
    /// The API's base, such as https://HOST/api/v3 for GitHub Enterprise Server
    #[arg(long, value_name = "URL")]
    api_url: Option<String>,
    /// The repository; on GitLab, the project's path or id
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<String>,
    /// The number of the pull or merge request
    #[arg(long, value_name = "N")]
    number: Option<u64>,
}

pub fn run(args: Args) -> Result<Exit, Failure> {
    let saved = SavedReports::read(&args.reports)?;
    let marker = Marker::new(args.key.as_deref().unwrap_or(saved.default_key()))?;
    let body = body(&saved, &marker, args.max_bytes)?;
    if args.dry_run {
        terminal::print(&marker.before(&body))?;
    } else {
        let PlaceArgs { platform, api_url, repo, number } = args.place;
        let target = PullRequest::find(Overrides { platform, api_url, repository: repo, number })?;
        if let Some(limit) = target.platform.max_comment_bytes().filter(|limit| args.max_bytes > *limit) {
            return Err(Failure::new(format!("{} takes at most {limit} bytes; lower --max-bytes", target.platform)));
        }
        let (token, timeout) = (Token::from_environment(target.platform)?, Duration::from_secs(args.timeout));
        terminal::note(forge::post(&target, token, &marker, &body, timeout, &terminal::note)?);
    }
    match saved.unreadable.is_empty() {
        true => Ok(Exit::Fine),
        false => Err(Failure::new(saved.unreadable.join("\n"))),
    }
}

fn body(saved: &SavedReports, marker: &Marker, max_bytes: usize) -> Result<String, Failure> {
    let footer = footer(&Run::current());
    let frame = marker.before(&footer).len();
    if max_bytes < frame + MIN_MAX_BYTES {
        return Err(Failure::new(format!("this comment needs a --max-bytes of at least {}", frame + MIN_MAX_BYTES)));
    }
    Ok(saved.render(Format::Markdown, Options { max_bytes: max_bytes - frame, ..Options::default() })? + &footer)
}

/// Names the commit, by which a reader can tell a comment that a failed job has left outdated.
fn footer(run: &Run) -> String {
    let commit = run.commit.as_ref().map(|id| format!(" for commit {id}")).unwrap_or_default();
    let log = run.url.as_ref().map(|url| format!(" · [job log]({url})")).unwrap_or_default();
    format!("\n<sub>By plangate {}{commit}{log}</sub>\n", env!("CARGO_PKG_VERSION"))
}
