//! Random bytes and ids, from the operating system.

use uuid::{Builder, Uuid};

#[derive(Debug, thiserror::Error)]
#[error("the operating system gives no random bytes: {0}")]
pub struct NoRandomBytes(getrandom::Error);

pub fn bytes() -> Result<[u8; 16], NoRandomBytes> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(NoRandomBytes)?;
    Ok(bytes)
}

pub fn uuid() -> Result<Uuid, NoRandomBytes> {
    Ok(Builder::from_random_bytes(bytes()?).into_uuid())
}
