//! Follows a replacement back to the change that started it.

use super::outside_changes::OutsideChanges;
use super::scope::Intent;
use crate::address::Address;
use crate::plan::{Change, ChangeId, Plan};
use crate::value::Redactor;

pub struct Causes<'r, 'a> {
    plan: &'r Plan<'a>,
}

pub struct Cause {
    /// The change that started it; the change itself when nothing else did.
    pub root: ChangeId,
    /// The change one step nearer to the root.
    pub parent: Option<ChangeId>,
}

impl<'r, 'a> Causes<'r, 'a> {
    pub fn trace(plan: &'r Plan<'a>, _intent: &'r Intent, _outside: &OutsideChanges<'_, '_>) -> Self {
        Self { plan }
    }

    pub fn of(&self, _change: &Change<'_>) -> Option<&Cause> {
        None
    }

    /// The way from the root to this change in a few words, where that says more than the change's own reason.
    pub fn chain(&self, _change: &Change<'_>, _redactor: &Redactor) -> Option<String> {
        None
    }

    /// The objects whose pending changes keep a top-level attribute unknown.
    pub fn waits_on(&self, _change: &Change<'_>, _attribute: &str) -> Vec<Address> {
        Vec::new()
    }
}
