//! `state.lock`: who holds the lock.

use serde::{Deserialize, Serialize};

pub const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Holder {
    #[serde(default)]
    pub version: u64,
    pub id: String,
    pub pid: u32,
    pub host: String,
    pub time: String,
}
