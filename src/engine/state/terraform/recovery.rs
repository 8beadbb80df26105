//! Plays the journal of an unfinished apply over the stored state.
//!
//! Terraform and OpenTofu know nothing of the journal, and may have changed the state since. Then a record counts only
//! if its object is still as the apply found it.

use std::collections::BTreeSet;

use super::decode;
use super::journal::{Header, Line, VERSION, digest};
use crate::address::Mode;
use crate::engine::state::journal::whole_lines;
use crate::engine::state::{Record, Slot, State, Write};
use crate::lang::error::{Result, error, fail};

pub struct Recovered {
    /// With the lineage and the serial of the stored state, or the lineage that a first apply chose.
    pub state: State,
    /// The creates that began and have no outcome.
    pub in_flight: BTreeSet<Slot>,
    /// Where the apply made an object, and another run has put a different one.
    pub conflicts: BTreeSet<Slot>,
}

/// `name` is the journal's, for errors. `None` if it has no whole line. Writes nothing.
pub fn recover(name: &str, bytes: &[u8], stored: &State) -> Result<Option<Recovered>> {
    let damaged =
        |line: usize| error!("{name} is damaged at line {line}; repair it, or remove it and import what it lists");
    let mut texts = whole_lines(bytes);
    let Some(first) = texts.next() else { return Ok(None) };
    let header: Header = serde_json::from_slice(first).map_err(|_| damaged(1))?;
    if header.version != VERSION {
        fail!("{name} has version {} and this plangate reads version {VERSION}; upgrade plangate", header.version);
    }
    let (mut serial, mut unsaved, mut in_flight) = (header.serial, Vec::new(), BTreeSet::new());
    for (text, number) in texts.zip(2..) {
        let line: Line = serde_json::from_slice(text).map_err(|_| damaged(number))?;
        if let Line::Wrote { slot, .. } | Line::Failed(slot) = &line {
            in_flight.remove(&slot.into());
        }
        match line {
            Line::Creating(slot) => drop(in_flight.insert(Slot::from(&slot))),
            Line::Saved(saved) => {
                serial = Some(saved);
                unsaved.clear();
            }
            other => unsaved.push((number, other)),
        }
    }
    if serial.is_some() && stored.lineage != header.lineage {
        fail!("{name} is from an unfinished apply on another state; put that state back, or remove the journal");
    }
    let is_untouched = serial.map_or(stored.lineage.is_empty(), |serial| serial == stored.serial);
    let mut recovered = Recovered { state: stored.clone(), in_flight, conflicts: BTreeSet::new() };
    for (number, line) in unsaved {
        let Some((record, before)) = record_of(line).map_err(|_| damaged(number))? else { continue };
        if is_untouched { record.play(&mut recovered.state) } else { recovered.merge(record, before) }
    }
    recovered.state.serial = stored.serial;
    recovered.state.lineage = if stored.lineage.is_empty() { header.lineage } else { stored.lineage.clone() };
    Ok(Some(recovered))
}

/// The change that a line stands for, and the digest of the object that it changed.
fn record_of(line: Line) -> Result<Option<(Record, Option<String>)>> {
    Ok(match line {
        Line::Start(content) => Some((Record::Start(Box::new(decode::state(content)?)), None)),
        Line::Wrote { resource, deposes, before, .. } => {
            let (slot, object) = decode::resource(resource)?.pop().ok_or_else(|| error!("it has no object"))?;
            Some((Record::Wrote(Write { slot, object, deposes }), before))
        }
        Line::Deleted { slot, before } => Some((Record::Deleted(Slot::from(&slot)), before)),
        _ => None,
    })
}

impl Recovered {
    fn merge(&mut self, record: Record, before: Option<String>) {
        let (Record::Wrote(Write { slot, .. }) | Record::Deleted(slot)) = &record else { return };
        let now = digest(self.state.objects.get(slot));
        if now == before {
            self.conflicts.remove(slot);
            return record.play(&mut self.state);
        }
        // An update or a delete is found by the next refresh. Only a new object would be lost.
        let Record::Wrote(write) = &record else { return };
        let is_new = write.slot.address.mode == Mode::Managed && (before.is_none() || write.deposes.is_some());
        if is_new && now.is_none() {
            record.play(&mut self.state);
        } else if is_new && now != digest(Some(&write.object)) {
            self.conflicts.insert(write.slot.clone());
        }
    }
}
