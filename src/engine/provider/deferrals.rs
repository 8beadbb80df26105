//! The resource blocks that cannot be planned yet, in a run that allows this.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::address::Address;

/// Serializes as the JSON plan and the saved plan spell it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeferralReason {
    Unknown,
    ResourceConfigUnknown,
    ProviderConfigUnknown,
    AbsentPrereq,
    InstanceCountUnknown,
    /// It waits for another deferred change.
    DeferredPrereq,
}

#[derive(Default)]
pub struct DeferredBlocks(Mutex<HashMap<Address, DeferralReason>>);

impl DeferredBlocks {
    /// A block keeps its first reason.
    pub fn note(&self, address: &Address, reason: DeferralReason) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(address.block()).or_insert(reason);
    }

    pub fn take(&self) -> HashMap<Address, DeferralReason> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
