//! The digest that ties a receipt to one plan file.
//!
//! Whatever tells two files apart also confirms a guess at a password in one of them, for someone who can rebuild
//! every other byte. So a file with secrets gets a keyed digest, or failing a key a slow one.

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::key::{Key, Purpose};

/// Part of the format: another number needs another name in [`FileDigest`].
const ROUNDS: u32 = 100_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileDigest {
    Sha256(String),
    HmacSha256(String),
    Pbkdf2Sha256(String),
}

/// The SHA-256 of a plan file, which is published only if the file shows no sign of a secret.
pub struct FileHash {
    plain: [u8; 32],
    stretched: OnceCell<String>,
}

impl FileHash {
    pub fn of(bytes: &[u8]) -> Self {
        Self { plain: Sha256::digest(bytes).into(), stretched: OnceCell::new() }
    }

    pub fn publish(&self, holds_secrets: bool, key: Option<&Key>) -> FileDigest {
        match key {
            _ if !holds_secrets => FileDigest::Sha256(hex::encode(self.plain)),
            Some(key) => FileDigest::HmacSha256(hex::encode(key.tag(Purpose::File, &self.plain))),
            None => FileDigest::Pbkdf2Sha256(self.stretched().to_owned()),
        }
    }

    /// `None` when it takes the key to tell.
    pub fn matches(&self, digest: &FileDigest, key: Option<&Key>) -> Option<bool> {
        Some(match digest {
            FileDigest::Sha256(_) => self.publish(false, None) == *digest,
            FileDigest::HmacSha256(_) => self.publish(true, Some(key?)) == *digest,
            FileDigest::Pbkdf2Sha256(_) => self.publish(true, None) == *digest,
        })
    }

    fn stretched(&self) -> &str {
        let stretch = |password: Key| hex::encode(password.stretch(b"plangate plan file", ROUNDS));
        self.stretched.get_or_init(|| Key::new(&self.plain).map(stretch).unwrap_or_default())
    }
}
