//! Bitbucket Data Center, whose API has nothing in common with Bitbucket Cloud's.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use ureq::http::Method;

use super::client::{Client, Page, Repeat};
use super::{Comment, Forge, ForgeError, Proposal, Status};
use crate::approval::{Integrity, Review, ReviewState};
use crate::render::percent_encode;

/// What stands between a server's own address and the API's version.
pub const API_PATH: &str = "/rest/api/";
const GROUP_PERMISSION: &str = "check the group's name, and use the token of a licensed user, who may list users";
const STATUS_PERMISSION: &str = "a status takes a token that may read the repository, and version 7.4 or later";

pub struct BitbucketDataCenter<'a> {
    client: Client<'a>,
    /// The repository's path, under the API and on the site alike.
    repository: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing<T> {
    values: Vec<T>,
    is_last_page: bool,
    next_page_start: Option<u64>,
}

#[derive(Deserialize)]
struct User {
    name: String,
    active: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pull {
    author: Participant,
    from_ref: Branch,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Branch {
    latest_commit: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Participant {
    user: User,
    status: Option<String>,
    last_reviewed_commit: Option<String>,
}

impl Participant {
    fn review(self) -> Option<Review> {
        let approves = self.status.as_deref() == Some("APPROVED");
        let state = if approves { ReviewState::Approves } else { ReviewState::Withholds };
        Some(Review { by: self.user.name, state, commit: self.last_reviewed_commit?, body: String::new() })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Activity {
    comment_action: Option<String>,
    comment: Option<PullComment>,
}

#[derive(Deserialize)]
struct PullComment {
    id: u64,
    /// Starts at 0, and every change raises it.
    version: Option<u64>,
    text: Option<String>,
    author: Option<User>,
    state: Option<String>,
    #[serde(default, rename = "comments")]
    replies: Vec<PullComment>,
}

impl PullComment {
    fn with_replies(self) -> Vec<Self> {
        let mut all = Vec::new();
        let mut waiting = vec![self];
        while let Some(mut comment) = waiting.pop() {
            waiting.append(&mut comment.replies);
            all.push(comment);
        }
        all
    }

    fn is_draft(&self) -> bool {
        self.state.as_deref() == Some("PENDING")
    }
}

impl<'a> BitbucketDataCenter<'a> {
    pub fn new(client: Client<'a>) -> Self {
        let (project, name) = client.target.owner_and_name();
        Self { repository: format!("projects/{project}/repos/{name}"), client }
    }

    fn pull_url(&self) -> String {
        format!("{}/{}/pull-requests/{}", self.client.base(), self.repository, self.client.target.number)
    }

    fn comment_url(&self, comment: &Comment) -> String {
        format!("{}/comments/{}", self.pull_url(), comment.id)
    }

    fn pull_page(&self) -> String {
        let base = self.client.base();
        let site = base.split(API_PATH).next().unwrap_or_default();
        format!("{site}/{}/pull-requests/{}/overview", self.repository, self.client.target.number)
    }

    /// `first` must have a query.
    fn list<T: DeserializeOwned>(&self, first: &str) -> Result<Vec<T>, ForgeError> {
        self.client.pages(first, |reply| {
            let listing: Listing<T> = self.client.parse(reply)?;
            let next = match listing.next_page_start {
                _ if listing.is_last_page => None,
                Some(start) => Some(format!("{first}&start={start}")),
                None => return Err(self.client.unexpected("a page that does not say where the next starts")),
            };
            Ok(Page { items: listing.values, next })
        })
    }

    fn comment(&self, comment: PullComment) -> Comment {
        Comment {
            id: comment.id,
            version: comment.version,
            author: comment.author.map(|author| author.name),
            body: comment.text.unwrap_or_default(),
            integrity: match comment.version {
                Some(0) => Integrity::AsWritten,
                Some(_) => Integrity::Edited,
                None => Integrity::Unknown,
            },
            url: Some(format!("{}?commentId={}", self.pull_page(), comment.id)),
            ..Comment::default()
        }
    }
}

impl Forge for BitbucketDataCenter<'_> {
    fn client(&self) -> &Client<'_> {
        &self.client
    }

    /// No route says who is asking, but a header of every answer does.
    fn own_account(&self) -> Result<Option<String>, ForgeError> {
        let reply = self.client.read(&self.pull_url())?;
        let name = reply.header("x-ausername").ok_or_else(|| self.client.unexpected("no X-AUSERNAME header"))?;
        Ok(Some(percent_decode_str(name).decode_utf8_lossy().into_owned()))
    }

    fn proposal(&self) -> Result<Proposal, ForgeError> {
        let pull: Pull = self.client.get(&self.pull_url())?;
        Proposal::checked(&self.client, Some(pull.author.user.name), pull.from_ref.latest_commit)
    }

    /// The route for comments lists only those on one file. The activities have them all, newest first.
    fn comments(&self, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Comment>, ForgeError> {
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        for activity in self.list::<Activity>(&format!("{}/activities?limit=100", self.pull_url()))? {
            let Some(comment) = activity.comment else { continue };
            if activity.comment_action.as_deref() == Some("DELETED") {
                seen.insert(comment.id);
                continue;
            }
            for comment in comment.with_replies() {
                if seen.insert(comment.id) && !comment.is_draft() && comment.text.as_deref().is_some_and(wanted) {
                    found.push(self.comment(comment));
                }
            }
        }
        Ok(Comment::oldest_first(found))
    }

    fn create_comment(&self, body: &str) -> Result<Comment, ForgeError> {
        let url = format!("{}/comments", self.pull_url());
        let body = json!({"text": body});
        let reply = self.client.send(&Method::POST, &url, Some(&body), Repeat::Harmful)?;
        Ok(self.comment(self.client.parse(&reply)?))
    }

    fn edit_comment(&self, comment: &Comment, body: &str) -> Result<(), ForgeError> {
        let url = self.comment_url(comment);
        let edit = |version| self.client.change(&Method::PUT, &url, Some(&json!({"text": body, "version": version})));
        match edit(comment.version) {
            // Another job has edited it since it was listed, or this one has and the answer was lost.
            Err(ForgeError::Refused { status: 409, .. }) => edit(self.client.get::<PullComment>(&url)?.version),
            answer => answer,
        }
    }

    fn delete_comment(&self, comment: &Comment) -> Result<(), ForgeError> {
        let url = format!("{}?version={}", self.comment_url(comment), comment.version.unwrap_or_default());
        self.client.change(&Method::DELETE, &url, None)
    }

    fn reviews(&self) -> Result<Vec<Review>, ForgeError> {
        let participants = self.list(&format!("{}/participants?limit=100", self.pull_url()))?;
        Ok(participants.into_iter().filter_map(Participant::review).collect())
    }

    fn members(&self, team: &str) -> Result<Vec<String>, ForgeError> {
        let url = format!("{}/users?group={}&limit=100", self.client.base(), percent_encode(team));
        let members: Vec<User> = self.list(&url).map_err(|error| error.needing(GROUP_PERMISSION))?;
        // A group that does not exist is answered like an empty one.
        if members.is_empty() {
            return Err(ForgeError::NoSuchTeam { advice: GROUP_PERMISSION });
        }
        Ok(members.into_iter().filter(|user| user.active != Some(false)).map(|user| user.name).collect())
    }

    /// A required build is matched by `parent`.
    fn set_status(&self, commit: &str, status: &Status) -> Result<(), ForgeError> {
        let state = if status.is_success { "SUCCESSFUL" } else { "FAILED" };
        let body = json!({
            "key": status.name, "parent": status.name, "name": status.name, "state": state,
            "description": status.description, "url": status.url.clone().unwrap_or_else(|| self.pull_page())
        });
        let url = format!("{}/{}/commits/{commit}/builds", self.client.base(), self.repository);
        self.client.change(&Method::POST, &url, Some(&body)).map_err(|error| error.needing(STATUS_PERMISSION))
    }
}
