//! Talks to the forge that hosts a pull request: keeps one comment up to date, reads approvals, and sets a status.
//!
//! Each forge is one file that implements [`Forge`]. The rest works through that trait and knows nothing of reports.

mod azure_devops;
mod bitbucket_cloud;
mod bitbucket_data_center;
mod client;
mod environment;
mod error;
mod facts;
mod gitea;
mod github;
mod gitlab;
mod platform;
mod reply;
mod sticky;
mod token;
mod wire;

pub use client::Client;
pub use environment::{Overrides, PullRequest, Run, running_on};
pub use error::ForgeError;
pub use facts::facts;
pub use platform::Platform;
pub use sticky::{Marker, post};
pub use token::Token;

use crate::approval::{Integrity, Review};

/// What plangate needs of a forge, about one pull request.
pub trait Forge {
    fn client(&self) -> &Client<'_>;

    /// The account under which this token's comments appear. `None` for an app's token that may not ask.
    fn own_account(&self) -> Result<Option<String>, ForgeError>;

    fn proposal(&self) -> Result<Proposal, ForgeError>;

    /// People's comments whose text is wanted, oldest first.
    fn comments(&self, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Comment>, ForgeError>;

    /// Corrects their `integrity`, on a forge that knows more about edits than its list of comments shows.
    fn look_for_edits(&self, _comments: &mut [Comment]) -> Result<(), ForgeError> {
        Ok(())
    }

    fn create_comment(&self, body: &str) -> Result<Comment, ForgeError>;

    fn edit_comment(&self, comment: &Comment, body: &str) -> Result<(), ForgeError>;

    fn delete_comment(&self, comment: &Comment) -> Result<(), ForgeError>;

    /// Oldest first. None on a forge that does not say which commit a review was given on.
    fn reviews(&self) -> Result<Vec<Review>, ForgeError> {
        Ok(Vec::new())
    }

    /// The accounts in a team, which is named as in the policy.
    fn members(&self, team: &str) -> Result<Vec<String>, ForgeError>;

    fn set_status(&self, commit: &str, status: &Status) -> Result<(), ForgeError>;
}

pub fn connect<'a>(client: Client<'a>) -> Box<dyn Forge + 'a> {
    match client.target.platform {
        Platform::Github => Box::new(github::Github::new(client)),
        Platform::Gitlab => Box::new(gitlab::Gitlab::new(client)),
        Platform::Gitea => Box::new(gitea::Gitea::new(client)),
        Platform::AzureDevops => Box::new(azure_devops::AzureDevops::new(client)),
        Platform::Bitbucket if client.target.api.path().contains(bitbucket_data_center::API_PATH) => {
            Box::new(bitbucket_data_center::BitbucketDataCenter::new(client))
        }
        Platform::Bitbucket => Box::new(bitbucket_cloud::BitbucketCloud::new(client)),
    }
}

/// Who proposes which commit.
pub struct Proposal {
    pub author: String,
    /// Hexadecimal digits only.
    pub head: String,
}

impl Proposal {
    /// The head becomes part of a URL. Without a known author, the author could approve.
    fn checked(client: &Client<'_>, author: Option<String>, head: String) -> Result<Self, ForgeError> {
        let is_commit = !head.is_empty() && head.bytes().all(|byte| byte.is_ascii_hexdigit());
        match author {
            Some(author) if is_commit => Ok(Self { author, head }),
            _ => Err(client.unexpected("a pull request without an author or a head")),
        }
    }
}

#[derive(Default)]
pub struct Comment {
    pub id: u64,
    /// Its id in the forge's GraphQL API.
    pub node: Option<String>,
    /// Its thread, on a forge that numbers the comments of each anew.
    pub thread: Option<u64>,
    /// On a forge that takes a change only to the newest version.
    pub version: Option<u64>,
    /// `None` once the account is deleted.
    pub author: Option<String>,
    /// Set on a forge where an app cannot ask for its own account.
    pub is_by_app: bool,
    pub body: String,
    pub integrity: Integrity,
    pub url: Option<String>,
}

impl Comment {
    fn is_by(&self, account: &str) -> bool {
        self.author.as_ref().is_some_and(|author| author.eq_ignore_ascii_case(account))
    }

    /// Whether it may be by the token whose [`Forge::own_account`] this is.
    fn may_be_by(&self, own_account: Option<&str>) -> bool {
        own_account.map_or(self.is_by_app, |account| self.is_by(account))
    }

    /// Pages that shift while they are read may repeat a comment.
    fn oldest_first(mut comments: Vec<Self>) -> Vec<Self> {
        comments.sort_by_key(|comment| comment.id);
        comments.dedup_by_key(|comment| comment.id);
        comments
    }
}

/// A commit status, which a branch's protection can require.
pub struct Status {
    pub name: String,
    pub is_success: bool,
    /// GitHub takes 140 characters at most.
    pub description: String,
    pub url: Option<String>,
}
