//! `state.journal`: a header, then one record on each line.

use serde::{Deserialize, Serialize};

use super::state::{StoredPlace, StoredSlot, StoredState, WholeObject};
use crate::engine::state::{Record, Write};

pub const VERSION: u64 = 1;

/// The first line: the state that the apply is making.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub version: u64,
    pub lineage: String,
    pub serial: u64,
    pub plan: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredRecord<'a> {
    Start(StoredState<'a>),
    Directories(Vec<StoredPlace>),
    WillWrite(StoredWrite),
    WillDelete(StoredSlot),
    Wrote(StoredWrite),
    Deleted(StoredSlot),
    Failed(StoredSlot),
}

#[derive(Serialize, Deserialize)]
pub struct StoredWrite {
    slot: StoredSlot,
    object: WholeObject,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    deposes: Option<String>,
}

impl From<&Write> for StoredWrite {
    fn from(write: &Write) -> Self {
        Self { slot: (&write.slot).into(), object: WholeObject(write.object.clone()), deposes: write.deposes.clone() }
    }
}

impl From<StoredWrite> for Write {
    fn from(stored: StoredWrite) -> Self {
        Self { slot: stored.slot.into(), object: stored.object.0, deposes: stored.deposes }
    }
}

impl<'a> From<&'a Record> for StoredRecord<'a> {
    fn from(record: &'a Record) -> Self {
        match record {
            Record::Start(state) => Self::Start(state.as_ref().into()),
            Record::Directories(places) => Self::Directories(places.iter().map(Into::into).collect()),
            Record::WillWrite(write) => Self::WillWrite(write.into()),
            Record::WillDelete(slot) => Self::WillDelete(slot.into()),
            Record::Wrote(write) => Self::Wrote(write.into()),
            Record::Deleted(slot) => Self::Deleted(slot.into()),
            Record::Failed(slot) => Self::Failed(slot.into()),
        }
    }
}

impl From<StoredRecord<'_>> for Record {
    fn from(stored: StoredRecord<'_>) -> Self {
        match stored {
            StoredRecord::Start(state) => Self::Start(Box::new(state.into())),
            StoredRecord::Directories(places) => Self::Directories(places.into_iter().map(Into::into).collect()),
            StoredRecord::WillWrite(write) => Self::WillWrite(write.into()),
            StoredRecord::WillDelete(slot) => Self::WillDelete(slot.into()),
            StoredRecord::Wrote(write) => Self::Wrote(write.into()),
            StoredRecord::Deleted(slot) => Self::Deleted(slot.into()),
            StoredRecord::Failed(slot) => Self::Failed(slot.into()),
        }
    }
}
