//! Why a forge could not be reached, read or written to. No variant can hold the token.

use super::Platform;
use super::client::{BAD_OR_WEAK_TOKEN, FORK_ADVICE};

#[derive(Debug, thiserror::Error)]
pub enum ForgeError {
    #[error(
        "cannot tell where to post: this is not a job of GitHub, GitLab, Gitea, Forgejo, Azure Repos or Bitbucket; give \
         --platform, --repo and --number, or print the comment with --dry-run"
    )]
    NoPlatform,
    #[error("cannot tell which {} server to post to; give --api-url {}", .0, .0.api_form())]
    NoApiUrl(Platform),
    #[error("the API address must look like https://HOST/PATH, with no user, password or query; correct --api-url")]
    BadApiUrl,
    #[error("cannot tell which repository to post to; give --repo {}", .0.repository_form())]
    NoRepository(Platform),
    #[error("`{name}` is not a repository; give --repo {}", .platform.repository_form())]
    BadRepository { name: String, platform: Platform },
    #[error("this job does not belong to a pull request; {}, or give --number", .0.trigger_advice())]
    NoNumber(Platform),
    #[error("cannot read the event in GITHUB_EVENT_PATH: {0}; give --number instead")]
    BadEvent(String),
    #[error("no token: set {variable} in the environment; {}", .platform.token_advice())]
    NoToken { variable: &'static str, platform: Platform },
    #[error("{0} holds a space or another character that no token has; set it to the token alone")]
    BadToken(&'static str),
    #[error("the key must be 1 to {0} bytes long; correct --key")]
    BadKey(usize),
    #[error("cannot reach {host}: {cause}; check the address, and HTTPS_PROXY and NO_PROXY if there is a proxy")]
    Unreachable { host: String, cause: String },
    #[error(
        "cannot trust {host}: {cause}; for a private certificate authority, add it to the system's store or, on Linux, \
         name its PEM file in SSL_CERT_FILE"
    )]
    Untrusted { host: String, cause: String },
    #[error("{host} did not answer in {seconds} s; run the job again, or raise --timeout")]
    TimedOut { host: String, seconds: u64 },
    #[error(
        "{host} did not answer in {seconds} s and the comment has not appeared. It was not sent again, as it may still \
         arrive; run the job again"
    )]
    Unconfirmed { host: String, seconds: u64 },
    #[error("{host} points to another server, and the token is sent to no other; give the right --api-url")]
    OtherHost { host: String },
    #[error("{host} is limiting requests and asks for a wait of {seconds} s; run the job again later")]
    RateLimited { host: String, seconds: u64 },
    #[error("{host} answered {status} ({said}); {advice}")]
    Refused { host: String, status: u16, said: String, advice: &'static str },
    #[error("{host} did not answer as {platform} does ({problem}); check --platform and --api-url")]
    Unexpected { host: String, platform: Platform, problem: String },
    #[error("the token sees no such team; {advice}")]
    NoSuchTeam { advice: &'static str },
    #[error("Bitbucket Cloud lists the members of no group; name each approver by account id")]
    NoTeams,
}

impl ForgeError {
    /// Names the permission that the refused request takes. A forge answers 404 for what a token may not see.
    pub(super) fn needing(mut self, permission: &'static str) -> Self {
        if let Self::Refused { status, advice, .. } = &mut self
            && (matches!(status, 403 | 404) || *advice == BAD_OR_WEAK_TOKEN)
            && *advice != FORK_ADVICE
        {
            *advice = permission;
        }
        self
    }
}
