//! GitLab. Its approvals do not say which commit they were given on, so it has no reviews to offer.

use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::client::{Client, Repeat};
use super::wire::{self, Note, User};
use super::{Comment, Forge, ForgeError, Proposal, Status};
use crate::approval::Integrity;
use crate::render::percent_encode;

const GROUP_PERMISSION: &str = "name the group by its full path, and use a token with the `read_api` or `api` scope \
    whose account may see the group's members; a project access token sees no private group";
const STATUS_PERMISSION: &str = "a status takes a token with the `api` scope and at least the Developer role";
const REPORTER: u32 = 20;
/// Keeps a query well under GitLab's limit on complexity.
const MAX_NOTES_ASKED: usize = 25;

pub struct Gitlab<'a> {
    client: Client<'a>,
    /// The start of the project's routes.
    project: String,
}

#[derive(Deserialize)]
struct MergeRequest {
    author: User,
    sha: String,
}

#[derive(Deserialize)]
struct Member {
    username: String,
    state: Option<String>,
    access_level: Option<u32>,
}

impl Member {
    /// Not a guest, and not blocked.
    fn in_good_standing(self) -> Option<String> {
        let is_active = self.state.is_none_or(|state| state == "active");
        (is_active && self.access_level.is_none_or(|level| level >= REPORTER)).then_some(self.username)
    }
}

impl<'a> Gitlab<'a> {
    pub fn new(client: Client<'a>) -> Self {
        Self { project: format!("{}/projects/{}", client.base(), as_segment(&client.target.repository)), client }
    }

    fn merge_request_url(&self) -> String {
        format!("{}/merge_requests/{}", self.project, self.client.target.number)
    }

    fn notes_url(&self) -> String {
        format!("{}/notes", self.merge_request_url())
    }
}

fn as_segment(path: &str) -> String {
    percent_encode(path).replace('/', "%2F")
}

impl Forge for Gitlab<'_> {
    fn client(&self) -> &Client<'_> {
        &self.client
    }

    fn own_account(&self) -> Result<Option<String>, ForgeError> {
        wire::own_account(&self.client).map(Some)
    }

    fn proposal(&self) -> Result<Proposal, ForgeError> {
        let request: MergeRequest = self.client.get(&self.merge_request_url())?;
        Proposal::checked(&self.client, request.author.name(), request.sha)
    }

    fn comments(&self, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Comment>, ForgeError> {
        // Oldest first, so that a note added meanwhile does not shift the pages.
        wire::comments(&self.client, &format!("{}?per_page=100&order_by=created_at&sort=asc", self.notes_url()), wanted)
    }

    /// A reaction or a resolved thread moves a note's time too. Only GraphQL tells whether anyone edited it.
    fn look_for_edits(&self, comments: &mut [Comment]) -> Result<(), ForgeError> {
        let mut touched: Vec<_> = comments.iter_mut().filter(|note| note.integrity == Integrity::Edited).collect();
        for batch in touched.chunks_mut(MAX_NOTES_ASKED) {
            let field = |id| format!(r#"note{id}: note(id: "gid://gitlab/Note/{id}") {{ lastEditedBy {{ id }} }}"#);
            let fields: Vec<String> = batch.iter().map(|note| field(note.id)).collect();
            let answer = self.client.graphql(&format!("query {{ {} }}", fields.join(" ")), json!({}))?;
            for note in batch {
                if answer.pointer(&format!("/note{}/lastEditedBy", note.id)) == Some(&Value::Null) {
                    note.integrity = Integrity::AsWritten;
                }
            }
        }
        Ok(())
    }

    fn create_comment(&self, body: &str) -> Result<Comment, ForgeError> {
        let body = json!({"body": body});
        let reply = self.client.send(&Method::POST, &self.notes_url(), Some(&body), Repeat::Harmful)?;
        self.client.parse::<Note>(&reply).map(Comment::from)
    }

    fn edit_comment(&self, comment: &Comment, body: &str) -> Result<(), ForgeError> {
        self.client.change(&Method::PUT, &format!("{}/{}", self.notes_url(), comment.id), Some(&json!({"body": body})))
    }

    fn delete_comment(&self, comment: &Comment) -> Result<(), ForgeError> {
        self.client.change(&Method::DELETE, &format!("{}/{}", self.notes_url(), comment.id), None)
    }

    /// Direct members only: those whom a subgroup inherits are usually the whole company.
    fn members(&self, team: &str) -> Result<Vec<String>, ForgeError> {
        let url = format!("{}/groups/{}/members?per_page=100", self.client.base(), as_segment(team));
        self.client.list(&url, Member::in_good_standing).map_err(|error| error.needing(GROUP_PERMISSION))
    }

    fn set_status(&self, commit: &str, status: &Status) -> Result<(), ForgeError> {
        let state = if status.is_success { "success" } else { "failed" };
        let body = json!({
            "name": status.name, "state": state, "description": status.description, "target_url": status.url
        });
        let url = format!("{}/statuses/{commit}", self.project);
        self.client.change(&Method::POST, &url, Some(&body)).map_err(|error| error.needing(STATUS_PERMISSION))
    }
}
