//! The ephemeral resources that a run has open.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::{Lease, Provider, Schema};
use crate::address::Address;
use crate::lang::error::At;

#[derive(Default)]
pub struct Leases(Mutex<Vec<Opened>>);

pub(super) struct Opened {
    pub address: Address,
    pub provider: Arc<dyn Provider>,
    pub schema: Arc<Schema>,
    pub lease: Lease,
}

impl Leases {
    fn all(&self) -> MutexGuard<'_, Vec<Opened>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn add(&self, opened: Opened) {
        self.all().push(opened);
    }

    /// Returns the errors. A lease that could not be renewed is not tried again.
    pub fn renew_due(&self) -> Vec<String> {
        let now = SystemTime::now();
        let mut errors = Vec::new();
        for opened in self.all().iter_mut() {
            if opened.lease.renew_at.take_if(|due| *due <= now).is_none() {
                continue;
            }
            match opened.provider.renew(&opened.schema, &opened.lease).at(&opened.address) {
                Ok(renewed) => opened.lease = renewed,
                Err(error) => errors.push(error.0),
            }
        }
        errors
    }

    /// The latest goes first, since it may rest on an earlier one. Returns the errors.
    pub(super) fn close_all(&self) -> Vec<String> {
        let latest_first = std::mem::take(&mut *self.all()).into_iter().rev();
        let close = |opened: Opened| opened.provider.close(&opened.schema, &opened.lease).at(&opened.address);
        latest_first.filter_map(|opened| close(opened).err()).map(|error| error.0).collect()
    }
}
