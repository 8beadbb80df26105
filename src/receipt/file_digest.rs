//! The digest that ties a receipt to one plan file.
//!
//! Whatever tells two files apart also confirms a guess at a password in one of them, for someone who can rebuild
//! every other byte. So a file with secrets gets a keyed digest, or failing a key a slow one.

use std::cell::OnceCell;
use std::num::NonZeroU32;

use aws_lc_rs::pbkdf2::{self, PBKDF2_HMAC_SHA256};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::key::{Key, Purpose};

/// Part of the format: another number needs another name in [`FileDigest`].
const ROUNDS: NonZeroU32 = NonZeroU32::new(100_000).unwrap();
const SALT: &[u8] = b"plangate plan file";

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
        Self::from_sha256(Sha256::digest(bytes).into())
    }

    pub fn from_sha256(plain: [u8; 32]) -> Self {
        Self { plain, stretched: OnceCell::new() }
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
        self.stretched.get_or_init(|| {
            let mut derived = [0; 32];
            pbkdf2::derive(PBKDF2_HMAC_SHA256, ROUNDS, SALT, &self.plain, &mut derived);
            hex::encode(derived)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slow_digest_is_the_one_that_stored_receipts_hold() {
        let expected = "850bfb9b890f87cb5364316a3af16c3f69f7ec1884213d665420f03b21bacb05";
        assert_eq!(FileHash::of(b"plan").publish(true, None), FileDigest::Pbkdf2Sha256(expected.into()));
    }
}
