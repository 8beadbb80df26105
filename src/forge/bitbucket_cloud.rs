//! Bitbucket Cloud. An approval does not say which commit it was given on, so it has no reviews to offer.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};
use sha1::{Digest, Sha1};
use ureq::http::Method;

use super::client::{Client, Page, Repeat};
use super::{Comment, Forge, ForgeError, Proposal, Status};
use crate::approval::Integrity;

const REPOSITORY_PERMISSION: &str = "give the token the scope `repository` (`read:repository:bitbucket`)";
const MAX_STATUS_KEY_CHARS: usize = 40;
/// A comment that was never edited has two times that are some milliseconds apart.
const TIME_TO_SAVE: SignedDuration = SignedDuration::from_secs(1);

pub struct BitbucketCloud<'a> {
    client: Client<'a>,
    /// The start of the repository's routes.
    repository: String,
}

/// Only the id tells who it is: anyone can take any nickname.
#[derive(Deserialize)]
struct Account {
    account_id: Option<String>,
    uuid: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl Account {
    fn id(self) -> Option<String> {
        self.account_id.filter(|id| !id.is_empty()).or(self.uuid)
    }

    fn is_app(&self) -> bool {
        self.kind.as_deref().is_some_and(|kind| kind != "user")
    }
}

#[derive(Deserialize)]
struct Pull {
    author: Account,
    source: Source,
}

#[derive(Deserialize)]
struct Source {
    branch: Branch,
    /// With a shortened hash.
    commit: Commit,
}

#[derive(Deserialize)]
struct Branch {
    name: String,
}

#[derive(Deserialize)]
struct Commit {
    hash: String,
}

#[derive(Deserialize)]
struct CommentPage {
    values: Vec<PullComment>,
    next: Option<String>,
}

#[derive(Deserialize)]
struct PullComment {
    id: u64,
    content: Content,
    user: Option<Account>,
    created_on: Option<Timestamp>,
    updated_on: Option<Timestamp>,
    #[serde(default)]
    links: Value,
    #[serde(default)]
    deleted: bool,
    /// A draft.
    #[serde(default)]
    pending: bool,
}

#[derive(Deserialize)]
struct Content {
    raw: Option<String>,
}

impl PullComment {
    fn is_wanted(&self, wanted: &dyn Fn(&str) -> bool) -> bool {
        !self.deleted && !self.pending && self.content.raw.as_deref().is_some_and(wanted)
    }
}

impl From<PullComment> for Comment {
    fn from(comment: PullComment) -> Self {
        let integrity = match comment.created_on.zip(comment.updated_on) {
            Some((created, updated)) if updated.duration_since(created) < TIME_TO_SAVE => Integrity::AsWritten,
            Some(_) => Integrity::Edited,
            None => Integrity::Unknown,
        };
        Self {
            id: comment.id,
            is_by_app: comment.user.as_ref().is_some_and(Account::is_app),
            author: comment.user.and_then(Account::id),
            body: comment.content.raw.unwrap_or_default(),
            integrity,
            url: comment.links["html"]["href"].as_str().map(str::to_owned),
            ..Self::default()
        }
    }
}

impl<'a> BitbucketCloud<'a> {
    pub fn new(client: Client<'a>) -> Self {
        Self { repository: format!("{}/repositories/{}", client.base(), client.target.repository), client }
    }

    fn pull_url(&self) -> String {
        format!("{}/pullrequests/{}", self.repository, self.client.target.number)
    }

    fn comment_url(&self, comment: &Comment) -> String {
        format!("{}/comments/{}", self.pull_url(), comment.id)
    }

    fn pull_page(&self) -> String {
        format!("https://bitbucket.org/{}/pull-requests/{}", self.client.target.repository, self.client.target.number)
    }
}

/// A name that is too long is hashed, since two that were cut short could overwrite each other.
fn status_key(name: &str) -> String {
    if name.chars().count() <= MAX_STATUS_KEY_CHARS { name.to_owned() } else { hex::encode(Sha1::digest(name)) }
}

impl Forge for BitbucketCloud<'_> {
    fn client(&self) -> &Client<'_> {
        &self.client
    }

    fn own_account(&self) -> Result<Option<String>, ForgeError> {
        match self.client.get::<Account>(&format!("{}/user", self.client.base())) {
            // An access token belongs to no user, so it may not ask.
            Err(ForgeError::Refused { status: 403, .. }) => Ok(None),
            answer => answer.map(Account::id),
        }
    }

    fn proposal(&self) -> Result<Proposal, ForgeError> {
        let pull: Pull = self.client.get(&self.pull_url())?;
        let shortened = Proposal::checked(&self.client, pull.author.id(), pull.source.commit.hash)?;
        let head = self.client.get::<Commit>(&format!("{}/commit/{}", self.repository, shortened.head));
        let head = head.map_err(|error| error.needing(REPOSITORY_PERMISSION))?.hash;
        // The route takes the name of a branch or a tag as well.
        if !head.starts_with(&shortened.head) {
            return Err(self.client.unexpected("another commit than the one asked for"));
        }
        Proposal::checked(&self.client, Some(shortened.author), head)
    }

    fn comments(&self, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Comment>, ForgeError> {
        let found = self.client.pages(&format!("{}/comments?pagelen=100", self.pull_url()), |reply| {
            let CommentPage { values, next } = self.client.parse(reply)?;
            let kept = values.into_iter().filter(|comment| comment.is_wanted(wanted));
            Ok(Page { items: kept.map(Comment::from).collect(), next })
        });
        found.map(Comment::oldest_first)
    }

    fn create_comment(&self, body: &str) -> Result<Comment, ForgeError> {
        let url = format!("{}/comments", self.pull_url());
        let body = json!({"content": {"raw": body}});
        let reply = self.client.send(&Method::POST, &url, Some(&body), Repeat::Harmful)?;
        self.client.parse::<PullComment>(&reply).map(Comment::from)
    }

    fn edit_comment(&self, comment: &Comment, body: &str) -> Result<(), ForgeError> {
        self.client.change(&Method::PUT, &self.comment_url(comment), Some(&json!({"content": {"raw": body}})))
    }

    fn delete_comment(&self, comment: &Comment) -> Result<(), ForgeError> {
        self.client.change(&Method::DELETE, &self.comment_url(comment), None)
    }

    fn members(&self, _team: &str) -> Result<Vec<String>, ForgeError> {
        Err(ForgeError::NoTeams)
    }

    /// The branch's name is what makes it a status of the pull request.
    fn set_status(&self, commit: &str, status: &Status) -> Result<(), ForgeError> {
        let pull: Pull = self.client.get(&self.pull_url())?;
        let state = if status.is_success { "SUCCESSFUL" } else { "FAILED" };
        let body = json!({
            "key": status_key(&status.name), "name": status.name, "state": state, "description": status.description,
            "url": status.url.clone().unwrap_or_else(|| self.pull_page()), "refname": pull.source.branch.name
        });
        let url = format!("{}/commit/{commit}/statuses/build", self.repository);
        self.client.change(&Method::POST, &url, Some(&body)).map_err(|error| error.needing(REPOSITORY_PERMISSION))
    }
}
