//! The platforms that can be posted to, and the plain facts in which they differ.

use std::fmt;

use crate::render::markdown::Flavour;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Platform {
    /// github.com and GitHub Enterprise
    Github,
    /// gitlab.com and self-managed GitLab
    Gitlab,
    /// Gitea and Forgejo
    #[value(alias = "forgejo")]
    Gitea,
    /// Azure DevOps Services and Server
    AzureDevops,
    /// Bitbucket Cloud, or Data Center when --api-url ends in /rest/api/latest
    Bitbucket,
}

impl Platform {
    /// The longest comment that is sure to be accepted. Gitea documents no limit.
    pub fn max_comment_bytes(self) -> Option<usize> {
        match self {
            Self::Github => Some(65_536),
            Self::Gitlab => Some(1_000_000),
            Self::Gitea => None,
            Self::AzureDevops => Some(150_000),
            Self::Bitbucket => Some(32_768),
        }
    }

    pub fn flavour(self) -> Flavour {
        match self {
            Self::Github | Self::Gitlab | Self::Gitea => Flavour::Full,
            Self::AzureDevops => Flavour::WithoutDiagrams,
            Self::Bitbucket => Flavour::Plain,
        }
    }

    pub(super) fn public_api(self) -> Option<&'static str> {
        match self {
            Self::Github => Some("https://api.github.com"),
            Self::Gitlab => Some("https://gitlab.com/api/v4"),
            Self::Bitbucket => Some("https://api.bitbucket.org/2.0"),
            Self::Gitea | Self::AzureDevops => None,
        }
    }

    /// What `--api-url` looks like for a server of one's own.
    pub(super) fn api_form(self) -> &'static str {
        match self {
            Self::Github => "https://HOST/api/v3",
            Self::Gitlab => "https://HOST/api/v4",
            Self::Gitea => "https://HOST/api/v1",
            Self::AzureDevops => "https://dev.azure.com/ORGANIZATION",
            Self::Bitbucket => "https://HOST/rest/api/latest",
        }
    }

    /// What `--repo` looks like.
    pub(super) fn repository_form(self) -> &'static str {
        match self {
            Self::Github | Self::Gitea => "OWNER/NAME",
            Self::Gitlab => "GROUP/NAME, or the project's id",
            Self::AzureDevops => "PROJECT/NAME",
            Self::Bitbucket => "WORKSPACE/NAME, or PROJECT/NAME on Data Center",
        }
    }

    /// How a job comes to know its pull request.
    pub(super) fn trigger_advice(self) -> &'static str {
        match self {
            Self::Github | Self::Gitea => "run it on the `pull_request` event",
            Self::Gitlab => "run it in a merge request pipeline",
            Self::AzureDevops => "run it from a build validation policy",
            Self::Bitbucket => "run it in a `pull-requests` pipeline",
        }
    }

    /// Whether a good token that lacks a permission is answered like a bad one.
    pub(super) fn answers_401_for_permissions(self) -> bool {
        matches!(self, Self::AzureDevops | Self::Bitbucket)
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
            Self::AzureDevops => {
                "in a pipeline, pass `SYSTEM_ACCESSTOKEN: $(System.AccessToken)` in the step's `env` and allow the \
                 build service `Contribute to pull requests`; a personal token needs the scope `Code (read & write)`"
            }
            Self::Bitbucket => {
                "BITBUCKET_TOKEN must be an access token that may read the repository and its pull requests, or \
                 `EMAIL:TOKEN` for a person's API token on Bitbucket Cloud"
            }
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Github => "GitHub",
            Self::Gitlab => "GitLab",
            Self::Gitea => "Gitea",
            Self::AzureDevops => "Azure DevOps",
            Self::Bitbucket => "Bitbucket",
        })
    }
}
