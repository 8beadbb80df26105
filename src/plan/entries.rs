//! Turns a plan's entries into changes, batch by batch, while the rest of the plan is still being read.

use super::secrets::add_change;
use super::{Change, ChangeId, PlanError};
use crate::formats::json_plan::{EntryBatch, EntryList, Share};
use crate::os::threads;
use crate::value::Secrets;

/// Changes, and the secrets in them.
#[derive(Default)]
pub struct ReadChanges<'a> {
    pub changes: Vec<Change<'a>>,
    pub drift: Vec<Change<'a>>,
    pub secrets: Secrets,
    /// The first of each batch that has any.
    bad_entries: Vec<BadEntry>,
}

struct BadEntry {
    list: EntryList,
    position: usize,
    error: PlanError,
}

impl<'a> Share<'a> for ReadChanges<'a> {
    fn add(&mut self, EntryBatch { list, start, entries }: EntryBatch<'a>) {
        for (position, entry) in (start..).zip(entries) {
            match Change::new(ChangeId(position), entry) {
                Ok(change) => self.keep(list, change),
                Err(error) => return self.bad_entries.push(BadEntry { list, position, error }),
            }
        }
    }
}

impl<'a> ReadChanges<'a> {
    /// Its secrets are gathered at once, while its values are open and in the processor's cache.
    fn keep(&mut self, list: EntryList, mut change: Change<'a>) {
        add_change(&mut self.secrets, &change);
        match list {
            EntryList::Changes => self.changes.push(change),
            EntryList::Drift => {
                // Nearly all drift is noise, and not worth the memory of its values.
                change.close();
                self.drift.push(change);
            }
        }
    }

    /// All the threads' shares as one, in address order. The result does not depend on how they were shared.
    pub fn joined(shares: Vec<Self>) -> Result<Self, PlanError> {
        let mut all = shares.into_iter().reduce(Self::merge).unwrap_or_default();
        let bad_entries = std::mem::take(&mut all.bad_entries);
        if let Some(first) = bad_entries.into_iter().min_by_key(|bad| (bad.list, bad.position)) {
            return Err(first.error);
        }
        sort_and_number(&mut all.changes);
        sort_and_number(&mut all.drift);
        Ok(all)
    }

    fn merge(mut self, other: Self) -> Self {
        self.changes.extend(other.changes);
        self.drift.extend(other.drift);
        self.bad_entries.extend(other.bad_entries);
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
