//! Talks to the forge that hosts a pull request: keeps one comment up to date, reads approvals, and sets a status.
//!
//! Each forge is one file that implements [`Forge`]. The rest works through that trait and knows nothing of reports.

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
mod wire;

pub use client::Client;
pub use environment::{Overrides, PullRequest, Run, Token};
pub use error::ForgeError;
pub use facts::facts;
pub use platform::Platform;
pub use sticky::{Marker, post};

use crate::approval::{Integrity, Review};

/// What plangate needs of a forge, about one pull request.
pub trait Forge {
    fn client(&self) -> &Client<'_>;

    /// The account under which this token's comments appear.
    fn own_account(&self) -> Result<String, ForgeError>;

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
    }
}

/// Who proposes which commit.
pub struct Proposal {
    pub author: String,
    /// Hexadecimal digits only.
    pub head: String,
}

pub struct Comment {
    pub id: u64,
    /// Its id in the forge's GraphQL API.
    pub node: Option<String>,
    /// `None` once the account is deleted.
    pub author: Option<String>,
    pub body: String,
    pub integrity: Integrity,
    pub url: Option<String>,
}

impl Comment {
    fn is_by(&self, account: &str) -> bool {
        self.author.as_ref().is_some_and(|author| author.eq_ignore_ascii_case(account))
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
