//! The flags that say which pull request to talk to.

use std::time::Duration;

use super::{Failure, terminal};
use crate::forge::{self, Client, Forge, Overrides, Platform, PullRequest, Token};

#[derive(clap::Args)]
#[command(next_help_heading = "The pull request (in CI, read from the environment)")]
pub struct ForgeArgs {
    /// The kind of server
    #[arg(long, value_enum)]
    platform: Option<Platform>,
    /// The API's base, such as https://HOST/api/v3 for GitHub Enterprise Server
    #[arg(long, value_name = "URL")]
    api_url: Option<String>,
    /// The repository; on GitLab, the project's path or id; on Azure DevOps, PROJECT/NAME
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<String>,
    /// The number of the pull or merge request
    #[arg(long, value_name = "N")]
    number: Option<u64>,
    /// How long to wait for each answer
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
}

impl ForgeArgs {
    pub fn platform(&self) -> Option<Platform> {
        self.platform.or_else(forge::running_on)
    }

    pub fn pull_request(&self) -> Result<PullRequest, Failure> {
        let given = Overrides {
            platform: self.platform,
            api_url: self.api_url.clone(),
            repository: self.repo.clone(),
            number: self.number,
        };
        Ok(PullRequest::find(given)?)
    }

    pub fn connect<'a>(&self, target: &'a PullRequest) -> Result<Box<dyn Forge + 'a>, Failure> {
        let token = Token::from_environment(target.platform)?;
        Ok(forge::connect(Client::new(target, token, Duration::from_secs(self.timeout), &terminal::note)))
    }
}
