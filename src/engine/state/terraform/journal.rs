//! The lines of the journal that an apply on Terraform's state keeps in the data folder: a header, then the records.

use serde::{Deserialize, Serialize};

use super::encode;
use crate::address::Address;
use crate::engine::disk;
use crate::engine::state::{Object, Record, Slot, State, Write};
use crate::engine::target::AsText;
use crate::formats::state_v4::Fields;
use crate::lang::error::{At, Result};

pub const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub version: u64,
    pub lineage: String,
    /// That of the state when the apply began; `None` if there was no state.
    pub serial: Option<u64>,
}

/// `before` is the [`digest`] of what the slot held. It tells whether another run has changed that object since.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    /// The content of the plan's refreshed, moved and imported state.
    Start(Fields),
    Creating(StoredSlot),
    Updating(StoredSlot),
    Deleting(StoredSlot),
    /// `resource` is as in a state, with the one instance.
    Wrote {
        slot: StoredSlot,
        resource: Fields,
        deposes: Option<String>,
        before: Option<String>,
    },
    Deleted {
        slot: StoredSlot,
        before: Option<String>,
    },
    Failed(StoredSlot),
    /// All above is in the backend's state of this serial.
    Saved(u64),
}

#[derive(Serialize, Deserialize)]
pub struct StoredSlot {
    address: AsText<Address>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    deposed: Option<String>,
}

impl From<&Slot> for StoredSlot {
    fn from(slot: &Slot) -> Self {
        Self { address: AsText(slot.address.clone()), deposed: slot.deposed.clone() }
    }
}

impl From<&StoredSlot> for Slot {
    fn from(stored: &StoredSlot) -> Self {
        Self { address: stored.address.0.clone(), deposed: stored.deposed.clone() }
    }
}

/// The same whether or not a provider has decoded the object.
pub fn digest(object: Option<&Object>) -> Option<String> {
    Some(disk::sha256(&serde_json::to_vec(&object?.attrs).ok()?))
}

/// Turns records into lines, for which it follows the state.
pub struct Writer {
    pub header: Header,
    state: State,
    /// Something has finished that the backend does not have.
    pub has_unsaved: bool,
}

impl Writer {
    pub fn new(header: Header, state: State) -> Self {
        Self { header, state, has_unsaved: false }
    }

    /// `None` for a record that only a `main.json` needs.
    pub fn line(&mut self, record: &Record) -> Result<Option<Line>> {
        let before = |slot| digest(self.state.objects.get(slot));
        let line = match record {
            Record::Directories(_) => return Ok(None),
            Record::Start(state) => Line::Start(encode::content(state)?),
            Record::WillWrite(Write { slot, deposes: None, .. }) if self.state.objects.contains_key(slot) => {
                Line::Updating(slot.into())
            }
            Record::WillWrite(write) => Line::Creating((&write.slot).into()),
            Record::WillDelete(slot) => Line::Deleting(slot.into()),
            Record::Wrote(Write { slot, object, deposes }) => Line::Wrote {
                slot: slot.into(),
                resource: encode::resource(&slot.address, &[(slot, object)]).at("cannot encode the object")?,
                deposes: deposes.clone(),
                before: before(slot),
            },
            Record::Deleted(slot) => Line::Deleted { slot: slot.into(), before: before(slot) },
            Record::Failed(slot) => Line::Failed(slot.into()),
        };
        self.has_unsaved |= matches!(line, Line::Wrote { .. } | Line::Deleted { .. });
        record.clone().play(&mut self.state);
        Ok(Some(line))
    }
}
