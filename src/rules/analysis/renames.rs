//! Pairs a delete with the create that is the same object under a new address.

use crate::plan::{Change, ChangeId, Plan};

pub struct Renames;

impl Renames {
    pub fn find(_plan: &Plan<'_>) -> Self {
        Self
    }

    /// The deleted entry that this create is the same object as.
    pub fn old_self(&self, _created: &Change<'_>) -> Option<ChangeId> {
        None
    }

    /// The created entry that this delete is the same object as.
    pub fn new_self(&self, _deleted: &Change<'_>) -> Option<ChangeId> {
        None
    }

    pub fn advice(&self, _plan: &Plan<'_>, _change: &Change<'_>) -> Option<String> {
        None
    }
}
