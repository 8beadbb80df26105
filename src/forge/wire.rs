//! The JSON that GitHub, GitLab and Gitea have in common.

use serde::Deserialize;

use super::client::Client;
use super::{Comment, ForgeError};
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
        Self {
            id: note.id,
            node: note.node_id,
            author: note.user.and_then(User::name),
            body: note.body.unwrap_or_default(),
            integrity: Integrity::from_times(note.created_at, note.updated_at),
            url: note.html_url,
            ..Self::default()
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
    client.list(url, keep).map(Comment::oldest_first)
}
