//! What a forge says about a pull request, in words that fit every forge.

use std::collections::BTreeMap;

pub struct Facts {
    /// The account that opened the pull request.
    pub author: String,
    /// Its newest commit.
    pub head: String,
    /// The account that plangate's token belongs to, if the forge says.
    pub own_account: Option<String>,
    /// Oldest first, without plangate's own.
    pub comments: Vec<Comment>,
    /// Oldest first. Empty on a forge that does not say which commit a review was given on.
    pub reviews: Vec<Review>,
    /// The accounts in each team, or why they could not be listed.
    pub teams: BTreeMap<String, Result<Vec<String>, String>>,
}

pub struct Comment {
    pub by: String,
    pub body: String,
    pub integrity: Integrity,
}

/// Whether a text is still what its author wrote. Anyone with write access can edit another's.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Integrity {
    AsWritten,
    Edited,
    #[default]
    Unknown,
}

impl Integrity {
    pub fn from_times<T: PartialEq>(written: Option<T>, last_changed: Option<T>) -> Self {
        match written.zip(last_changed) {
            Some((written, last_changed)) if written == last_changed => Self::AsWritten,
            Some(_) => Self::Edited,
            None => Self::Unknown,
        }
    }
}

pub struct Review {
    pub by: String,
    pub state: ReviewState,
    pub commit: String,
    pub body: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReviewState {
    Approves,
    /// It asks for changes or was dismissed, which ends any earlier approval by the same person.
    Withholds,
    Comments,
}
