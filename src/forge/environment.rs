//! Works out which pull request to talk to from the CI job's environment.

use std::path::Path;

use serde_json::Value;
use ureq::http::Uri;

use super::{ForgeError, Platform};
use crate::os::files;
use crate::value::json_error;

/// What the command line says, which wins over the environment.
pub struct Overrides {
    pub platform: Option<Platform>,
    pub api_url: Option<String>,
    pub repository: Option<String>,
    pub number: Option<u64>,
}

pub struct PullRequest {
    pub platform: Platform,
    /// With a scheme and a host, and without credentials or a query.
    pub api: Uri,
    pub repository: String,
    pub number: u64,
    pub(super) from_fork: bool,
}

impl PullRequest {
    pub fn find(given: Overrides) -> Result<Self, ForgeError> {
        let platform = given.platform.or_else(running_on).ok_or(ForgeError::NoPlatform)?;
        // One platform's variables say nothing about a pull request on another.
        let job = if running_on().is_none_or(|host| host == platform) { Job::of(platform) } else { Job::default() };
        let api = given.api_url.or(job.api_url).or_else(|| platform.public_api().map(str::to_owned));
        let repository = given.repository.or(job.repository).ok_or(ForgeError::NoRepository(platform))?;
        if !is_repository(platform, &repository) {
            return Err(ForgeError::BadRepository { name: repository, platform });
        }
        Ok(Self {
            platform,
            api: parse_api(&api.ok_or(ForgeError::NoApiUrl(platform))?)?,
            repository,
            number: given.number.or(job.number).ok_or(job.event_problem.unwrap_or(ForgeError::NoNumber(platform)))?,
            from_fork: job.from_fork,
        })
    }

    /// The two parts of the repository's path, on a platform where it has two.
    pub(super) fn owner_and_name(&self) -> (&str, &str) {
        self.repository.split_once('/').unwrap_or_default()
    }

    pub fn host(&self) -> String {
        self.api.authority().map(ToString::to_string).unwrap_or_default()
    }
}

/// What a job's variables say about its pull request.
#[derive(Default)]
struct Job {
    api_url: Option<String>,
    repository: Option<String>,
    number: Option<u64>,
    from_fork: bool,
    event_problem: Option<ForgeError>,
}

impl Job {
    fn of(platform: Platform) -> Self {
        match platform {
            Platform::Github | Platform::Gitea => Self::actions(platform),
            Platform::Gitlab => Self {
                api_url: variable("CI_API_V4_URL"),
                // In a fork's pipeline CI_PROJECT_ID is the fork, which does not have the merge request.
                repository: variable("CI_MERGE_REQUEST_PROJECT_ID").or_else(|| variable("CI_PROJECT_ID")),
                number: number_in("CI_MERGE_REQUEST_IID"),
                ..Self::default()
            },
            Platform::AzureDevops => {
                let repository = variable("SYSTEM_TEAMPROJECTID").zip(variable("BUILD_REPOSITORY_ID"));
                Self {
                    api_url: azure_collection(),
                    repository: repository.map(|(project, repository)| format!("{project}/{repository}")),
                    number: number_in("SYSTEM_PULLREQUEST_PULLREQUESTID"),
                    ..Self::default()
                }
            }
            Platform::Bitbucket => Self {
                repository: variable("BITBUCKET_REPO_FULL_NAME"),
                number: number_in("BITBUCKET_PR_ID"),
                ..Self::default()
            },
        }
    }

    fn actions(platform: Platform) -> Self {
        let (event, event_problem) = match event() {
            Ok(event) => (event, None),
            Err(problem) => (Value::Null, Some(problem)),
        };
        let in_event = ["/pull_request/number", "/issue/number", "/workflow_run/pull_requests/0/number"];
        let side = |name: &str| event.pointer(&format!("/pull_request/{name}/repo/full_name"));
        let gitea_api = || Some(format!("{}/api/v1", variable("GITHUB_SERVER_URL")?.trim_end_matches('/')));
        Self {
            api_url: variable("GITHUB_API_URL").or_else(|| gitea_api().filter(|_| platform == Platform::Gitea)),
            repository: variable("GITHUB_REPOSITORY"),
            number: in_event.iter().find_map(|path| event.pointer(path)?.as_u64()).or_else(number_in_github_ref),
            from_fork: side("head") != side("base"),
            event_problem,
        }
    }
}

/// The job that is posting, so that a reader can tell which commit a comment is about.
pub struct Run {
    /// Bitbucket may shorten it.
    pub commit: Option<String>,
    pub url: Option<String>,
}

impl Run {
    pub fn current() -> Self {
        let (commit, url) = match running_on() {
            Some(Platform::Github) => (head_in_event(), github_run_page()),
            Some(Platform::Gitea) => (head_in_event(), None),
            Some(Platform::Gitlab) => {
                let source = variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA");
                (source.or_else(|| variable("CI_COMMIT_SHA")), variable("CI_JOB_URL"))
            }
            Some(Platform::AzureDevops) => (variable("SYSTEM_PULLREQUEST_SOURCECOMMITID"), azure_build_page()),
            Some(Platform::Bitbucket) => (variable("BITBUCKET_COMMIT"), bitbucket_build_page()),
            None => (None, None),
        };
        let commit = commit.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        Self { commit, url: url.filter(|url| is_plain_url(url)) }
    }
}

fn is_plain_url(url: &str) -> bool {
    url.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":/._-?=%".contains(&byte))
}

/// On a pull request GITHUB_SHA is a merge commit that nobody pushed.
fn head_in_event() -> Option<String> {
    let event = event().ok()?;
    event.pointer("/pull_request/head/sha")?.as_str().map(str::to_owned)
}

/// The ref of a pull request is `refs/pull/NUMBER/merge`.
fn number_in_github_ref() -> Option<u64> {
    let reference = variable("GITHUB_REF")?;
    let number = reference.strip_prefix("refs/pull/")?.split('/').next()?;
    number.parse().ok()
}

fn github_run_page() -> Option<String> {
    let server = variable("GITHUB_SERVER_URL")?;
    let repository = variable("GITHUB_REPOSITORY")?;
    Some(format!("{server}/{repository}/actions/runs/{}", variable("GITHUB_RUN_ID")?))
}

/// On a server of one's own, a collection's name may hold spaces.
fn azure_collection() -> Option<String> {
    variable("SYSTEM_COLLECTIONURI").map(|url| url.trim_end_matches('/').replace(' ', "%20"))
}

fn azure_build_page() -> Option<String> {
    let project = variable("SYSTEM_TEAMPROJECTID")?;
    let build = variable("BUILD_BUILDID")?;
    Some(format!("{}/{project}/_build/results?buildId={build}", azure_collection()?))
}

fn bitbucket_build_page() -> Option<String> {
    let repository = variable("BITBUCKET_REPO_FULL_NAME")?;
    let build = variable("BITBUCKET_BUILD_NUMBER")?;
    Some(format!("https://bitbucket.org/{repository}/pipelines/results/{build}"))
}

/// The platform whose job this is.
pub fn running_on() -> Option<Platform> {
    let is_on = |name| variable(name).is_some_and(|value| value.eq_ignore_ascii_case("true"));
    // Gitea and Forgejo set GITHUB_ACTIONS too; their older runners give themselves away only by the API's path.
    let gitea_api = variable("GITHUB_API_URL").is_some_and(|url| url.trim_end_matches('/').ends_with("/api/v1"));
    if is_on("GITEA_ACTIONS") || is_on("FORGEJO_ACTIONS") || gitea_api {
        Some(Platform::Gitea)
    } else if is_on("GITHUB_ACTIONS") {
        Some(Platform::Github)
    } else if is_on("GITLAB_CI") {
        Some(Platform::Gitlab)
    } else if is_on("TF_BUILD") {
        // Azure Pipelines also builds repositories that other forges host.
        variable("BUILD_REPOSITORY_PROVIDER").is_none_or(|host| host == "TfsGit").then_some(Platform::AzureDevops)
    } else {
        variable("BITBUCKET_BUILD_NUMBER").map(|_| Platform::Bitbucket)
    }
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn number_in(name: &str) -> Option<u64> {
    variable(name)?.parse().ok()
}

/// The webhook payload that started the workflow, or null outside one.
fn event() -> Result<Value, ForgeError> {
    let Some(path) = variable("GITHUB_EVENT_PATH") else { return Ok(Value::Null) };
    let text = files::read_text(Path::new(&path), 32 * files::MIB);
    let text = text.map_err(|error| ForgeError::BadEvent(error.to_string()))?;
    serde_json::from_str(&text).map_err(|error| ForgeError::BadEvent(json_error(&error)))
}

fn parse_api(url: &str) -> Result<Uri, ForgeError> {
    let is_plain = |uri: &Uri| {
        matches!(uri.scheme_str(), Some("http" | "https"))
            && uri.authority().is_some_and(|authority| !authority.as_str().contains('@'))
            && uri.query().is_none()
    };
    url.parse().ok().filter(is_plain).ok_or(ForgeError::BadApiUrl)
}

fn is_repository(platform: Platform, name: &str) -> bool {
    let is_allowed = |character: char| match platform {
        // Its names are free text, and are encoded for a URL.
        Platform::AzureDevops => !character.is_control(),
        // A personal project on Data Center is `~USER`.
        Platform::Bitbucket if character == '~' => true,
        _ => character.is_ascii_alphanumeric() || "._-".contains(character),
    };
    let is_part = |part: &str| !matches!(part, "" | "." | "..") && part.chars().all(is_allowed);
    name.split('/').all(is_part) && (platform == Platform::Gitlab || name.split('/').count() == 2)
}
