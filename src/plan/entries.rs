//! Turns a plan's entries into changes, batch by batch, while the rest of the plan is still being read.

use super::secrets::add_change;
use super::{Change, ChangeId, PlanError};
use crate::formats::json_plan::{Batch, List, Share};
use crate::os::threads;
use crate::value::Secrets;

/// Changes, and the secrets in them.
#[derive(Default)]
pub struct Entries<'a> {
    pub changes: Vec<Change<'a>>,
    pub drift: Vec<Change<'a>>,
    pub secrets: Secrets,
    /// The first fault of each batch that has one.
    faults: Vec<Fault>,
}

struct Fault {
    list: List,
    position: usize,
    error: PlanError,
}

impl<'a> Share<'a> for Entries<'a> {
    fn add(&mut self, Batch { list, start, entries }: Batch<'a>) {
        for (position, entry) in (start..).zip(entries) {
            match Change::new(ChangeId(position), entry) {
                Ok(change) => self.add_change(list, change),
                Err(error) => return self.faults.push(Fault { list, position, error }),
            }
        }
    }
}

impl<'a> Entries<'a> {
    /// Its secrets are gathered at once, while its values are open and in the processor's cache.
    fn add_change(&mut self, list: List, mut change: Change<'a>) {
        add_change(&mut self.secrets, &change);
        match list {
            List::Changes => self.changes.push(change),
            List::Drift => {
                // Nearly all drift is noise, and not worth the memory of its values.
                change.close();
                self.drift.push(change);
            }
        }
    }

    /// All the threads' shares as one, in address order. The result does not depend on how they were shared.
    pub fn joined(shares: Vec<Self>) -> Result<Self, PlanError> {
        let mut all = shares.into_iter().reduce(Self::merge).unwrap_or_default();
        let faults = std::mem::take(&mut all.faults);
        if let Some(first) = faults.into_iter().min_by_key(|fault| (fault.list, fault.position)) {
            return Err(first.error);
        }
        sort_and_number(&mut all.changes);
        sort_and_number(&mut all.drift);
        Ok(all)
    }

    fn merge(mut self, other: Self) -> Self {
        self.changes.extend(other.changes);
        self.drift.extend(other.drift);
        self.faults.extend(other.faults);
        Self { secrets: self.secrets.merge(other.secrets), ..self }
    }
}

/// Each change has its position in the plan's text as its id, and gets its position in address order.
fn sort_and_number(changes: &mut [Change<'_>]) {
    threads::sort_by(changes, |a, b| (&a.address, &a.deposed, a.id).cmp(&(&b.address, &b.deposed, b.id)));
    for (position, change) in changes.iter_mut().enumerate() {
        change.id = ChangeId(position);
    }
}
