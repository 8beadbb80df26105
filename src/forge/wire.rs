//! The JSON that GitHub, GitLab and Gitea have in common.

use serde::Deserialize;

use super::client::Client;
use super::{Comment, ForgeError, Proposal};
use crate::approval::Integrity;

#[derive(Deserialize)]
pub struct User {
    login: Option<String>,
    /// GitLab's word for it. Gitea sends both.
    username: Option<String>,
}

impl User {
    pub fn name(self) -> Option<String> {
        self.login.or(self.username)
    }
}

#[derive(Deserialize)]
pub struct Note {
    id: u64,
    node_id: Option<String>,
    body: Option<String>,
    #[serde(alias = "author")]
    user: Option<User>,
    html_url: Option<String>,
    created_at: Option<String>,
    updated_at: Option<String>,
    /// GitLab writes these in a person's name, and they quote commit titles.
    #[serde(default)]
    system: bool,
}

impl From<Note> for Comment {
    fn from(note: Note) -> Self {
        let integrity = match note.created_at.zip(note.updated_at) {
            Some((created, updated)) if created == updated => Integrity::AsWritten,
            Some(_) => Integrity::Edited,
            None => Integrity::Unknown,
        };
        Self {
            id: note.id,
            node: note.node_id,
            author: note.user.and_then(User::name),
            body: note.body.unwrap_or_default(),
            integrity,
            url: note.html_url,
        }
    }
}

pub fn own_account(client: &Client<'_>) -> Result<String, ForgeError> {
    let user: User = client.get(&format!("{}/user", client.base()))?;
    user.name().ok_or_else(|| client.unexpected("a user without a name"))
}

/// The wanted comments of every page from `url` on, oldest first.
pub fn comments(client: &Client<'_>, url: &str, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Comment>, ForgeError> {
    let keep = |note: Note| (!note.system && note.body.as_deref().is_some_and(wanted)).then(|| Comment::from(note));
    let mut found = client.list(url, keep)?;
    found.sort_by_key(|comment| comment.id);
    found.dedup_by_key(|comment| comment.id);
    Ok(found)
}

/// The head becomes part of a URL. Without a known author, the author could approve.
pub fn proposal(client: &Client<'_>, author: User, head: String) -> Result<Proposal, ForgeError> {
    let is_commit = !head.is_empty() && head.bytes().all(|byte| byte.is_ascii_hexdigit());
    match author.name() {
        Some(author) if is_commit => Ok(Proposal { author, head }),
        _ => Err(client.unexpected("a pull request without an author or a head")),
    }
}
