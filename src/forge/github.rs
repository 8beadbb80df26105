//! GitHub and GitHub Enterprise.

use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::client::{Client, Repeat};
use super::wire::{self, Note, User};
use super::{Comment, Forge, ForgeError, Proposal, Status};
use crate::approval::{Integrity, Review, ReviewState};
use crate::render::percent_encode;

const TEAM_PERMISSION: &str = "check the team's name, and use the token of an app or an account with the \
    organization's `members: read` permission, which a workflow's own token cannot have";
const STATUS_PERMISSION: &str = "in a workflow, grant `permissions: statuses: write`";
const EDITS_QUERY: &str = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on IssueComment { id lastEditedAt } } }";
const MAX_NODES: usize = 100;

pub struct Github<'a> {
    client: Client<'a>,
    /// The start of the repository's routes.
    repository: String,
}

#[derive(Deserialize)]
struct Pull {
    user: User,
    head: Branch,
}

#[derive(Deserialize)]
struct Branch {
    sha: String,
}

#[derive(Deserialize)]
pub struct PullReview {
    user: Option<User>,
    state: String,
    commit_id: Option<String>,
    body: Option<String>,
    /// Gitea's way to say it.
    #[serde(default)]
    dismissed: bool,
}

impl PullReview {
    pub fn submitted(self) -> Option<Review> {
        let state = match self.state.as_str() {
            "PENDING" => return None,
            "APPROVED" if !self.dismissed => ReviewState::Approves,
            "COMMENTED" | "COMMENT" | "REQUEST_REVIEW" => ReviewState::Comments,
            _ => ReviewState::Withholds,
        };
        Some(Review {
            by: self.user?.name()?,
            state,
            commit: self.commit_id.unwrap_or_default(),
            body: self.body.unwrap_or_default(),
        })
    }
}

impl<'a> Github<'a> {
    pub fn new(client: Client<'a>) -> Self {
        Self { repository: format!("{}/repos/{}", client.base(), client.target.repository), client }
    }

    pub fn pull_url(&self) -> String {
        format!("{}/pulls/{}", self.repository, self.client.target.number)
    }

    /// A team without an organization before it belongs to the repository's owner.
    pub fn organization_and_team<'t>(&'t self, team: &'t str) -> (&'t str, &'t str) {
        let (owner, _) = self.client.target.owner_and_name();
        team.split_once('/').unwrap_or((owner, team))
    }

    fn thread_url(&self) -> String {
        format!("{}/issues/{}/comments", self.repository, self.client.target.number)
    }

    fn comment_url(&self, comment: &Comment) -> String {
        format!("{}/issues/comments/{}", self.repository, comment.id)
    }

    /// GraphQL names the app behind an installation token. Where it will not, the app is Actions itself.
    fn app_account(&self) -> Result<String, ForgeError> {
        let answer = self.client.graphql("query { viewer { login } }", json!({}))?;
        let app = answer.pointer("/viewer/login").and_then(Value::as_str).unwrap_or("github-actions");
        Ok(format!("{}[bot]", app.trim_end_matches("[bot]")))
    }
}

impl Forge for Github<'_> {
    fn client(&self) -> &Client<'_> {
        &self.client
    }

    fn own_account(&self) -> Result<Option<String>, ForgeError> {
        match wire::own_account(&self.client) {
            // A job's token belongs to no user, so it may not ask.
            Err(ForgeError::Refused { status: 403, .. }) => self.app_account().map(Some),
            answer => answer.map(Some),
        }
    }

    fn proposal(&self) -> Result<Proposal, ForgeError> {
        let pull: Pull = self.client.get(&self.pull_url())?;
        Proposal::checked(&self.client, pull.user.name(), pull.head.sha)
    }

    fn comments(&self, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Comment>, ForgeError> {
        wire::comments(&self.client, &format!("{}?per_page=100", self.thread_url()), wanted)
    }

    /// The list's times are whole seconds, which hide an edit within the first.
    fn look_for_edits(&self, comments: &mut [Comment]) -> Result<(), ForgeError> {
        let is_in_doubt = |comment: &&mut Comment| comment.integrity == Integrity::AsWritten && comment.node.is_some();
        let mut in_doubt: Vec<_> = comments.iter_mut().filter(is_in_doubt).collect();
        for batch in in_doubt.chunks_mut(MAX_NODES) {
            let ids: Vec<_> = batch.iter().map(|comment| &comment.node).collect();
            let answer = self.client.graphql(EDITS_QUERY, json!({"ids": ids}))?;
            // The nodes come in the order of the ids.
            for (comment, node) in batch.iter_mut().zip(answer["nodes"].as_array().into_iter().flatten()) {
                if !node["lastEditedAt"].is_null() {
                    comment.integrity = Integrity::Edited;
                }
            }
        }
        Ok(())
    }

    fn create_comment(&self, body: &str) -> Result<Comment, ForgeError> {
        let body = json!({"body": body});
        let reply = self.client.send(&Method::POST, &self.thread_url(), Some(&body), Repeat::Harmful)?;
        self.client.parse::<Note>(&reply).map(Comment::from)
    }

    fn edit_comment(&self, comment: &Comment, body: &str) -> Result<(), ForgeError> {
        self.client.change(&Method::PATCH, &self.comment_url(comment), Some(&json!({"body": body})))
    }

    fn delete_comment(&self, comment: &Comment) -> Result<(), ForgeError> {
        self.client.change(&Method::DELETE, &self.comment_url(comment), None)
    }

    fn reviews(&self) -> Result<Vec<Review>, ForgeError> {
        self.client.list(&format!("{}/reviews?per_page=100", self.pull_url()), PullReview::submitted)
    }

    fn members(&self, team: &str) -> Result<Vec<String>, ForgeError> {
        let team = percent_encode(team);
        let (organization, team) = self.organization_and_team(&team);
        let url = format!("{}/orgs/{organization}/teams/{team}/members?per_page=100", self.client.base());
        self.client.list(&url, User::name).map_err(|error| error.needing(TEAM_PERMISSION))
    }

    fn set_status(&self, commit: &str, status: &Status) -> Result<(), ForgeError> {
        let state = if status.is_success { "success" } else { "failure" };
        let body = json!({
            "context": status.name, "state": state, "description": status.description, "target_url": status.url
        });
        let url = format!("{}/statuses/{commit}", self.repository);
        self.client.change(&Method::POST, &url, Some(&body)).map_err(|error| error.needing(STATUS_PERMISSION))
    }
}
