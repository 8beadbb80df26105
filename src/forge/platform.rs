//! The platforms that can be posted to, and the plain facts in which they differ.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Platform {
    /// github.com and GitHub Enterprise
    Github,
    /// gitlab.com and self-managed GitLab
    Gitlab,
    /// Gitea and Forgejo
    #[value(alias = "forgejo")]
    Gitea,
}

impl Platform {
    /// The longest comment that is sure to be accepted. Gitea documents no limit.
    pub fn max_comment_bytes(self) -> Option<usize> {
        match self {
            Self::Github => Some(65_536),
            Self::Gitlab => Some(1_000_000),
            Self::Gitea => None,
        }
    }

    pub(super) fn public_api(self) -> Option<&'static str> {
        match self {
            Self::Github => Some("https://api.github.com"),
            Self::Gitlab => Some("https://gitlab.com/api/v4"),
            Self::Gitea => None,
        }
    }

    /// What a token must be allowed to do.
    pub(super) fn token_advice(self) -> &'static str {
        match self {
            Self::Github => {
                "in a workflow, grant `permissions: pull-requests: write` and pass `GITHUB_TOKEN: ${{ github.token }}` \
                 in the step's `env`"
            }
            Self::Gitlab => {
                "GITLAB_TOKEN must be a project, group or personal access token with the `api` scope and at least the \
                 Reporter role, in a variable that is not protected; CI_JOB_TOKEN cannot post notes"
            }
            Self::Gitea => "GITEA_TOKEN must be the job's own token, or have the scopes `write:issue` and `read:user`",
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Github => "GitHub",
            Self::Gitlab => "GitLab",
            Self::Gitea => "Gitea",
        })
    }
}
