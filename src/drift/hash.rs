//! The hashes that reports store. Baselines and shards are compared by them, so the recipe must never change.

use sha2::{Digest, Sha256};

use crate::value::Text;

pub fn start(parts: impl IntoIterator<Item = impl AsRef<str>>) -> Sha256 {
    parts.into_iter().fold(Sha256::new(), |hash, part| hash.chain_update(part.as_ref()).chain_update(b"\0"))
}

pub fn number(hash: Sha256) -> u64 {
    hash.finalize().first_chunk().copied().map_or(0, u64::from_be_bytes)
}

pub fn finish(hash: Sha256) -> Text {
    Text::of_digest(&number(hash).to_be_bytes())
}

pub fn of(parts: impl IntoIterator<Item = impl AsRef<str>>) -> Text {
    finish(start(parts))
}
