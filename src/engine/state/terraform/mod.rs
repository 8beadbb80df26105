//! The state of a folder of `.tf` files: version 4 in a backend, and a journal on this machine.

mod decode;
mod encode;
pub(super) mod journal;
mod keeper;
mod recovery;

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

pub use keeper::Keeper;
use recovery::Recovered;

use super::{OutputValue, State, UNFINISHED};
use crate::engine::backend::{self, Backend};
use crate::engine::config::data_folder;
use crate::engine::disk::{self, if_present};
use crate::engine::limits;
use crate::formats::state_v4;
use crate::lang::error::{At, Result, fail};
use crate::os::files;

/// The name under which an instance carries the unknown fields of its resource, so that they move with it.
const RESOURCE_FIELDS: &str = "(resource)";

/// The state with whatever a running or killed apply has done to it, and the notes on that.
pub fn read(dir: &Path) -> Result<(State, Vec<String>)> {
    read_from(dir, backend::of_folder(dir)?)
}

/// The state of a workspace that need not be the selected one. Against one that does not exist, a plan would be to
/// create everything.
pub fn read_workspace(dir: &Path, workspace: &str) -> Result<State> {
    let backend = backend::of_workspace(dir, workspace)?;
    let is_there = workspace == backend::DEFAULT_WORKSPACE || backend.has_room_for_state();
    let (state, _) = read_from(dir, backend)?;
    if !is_there && state.lineage.is_empty() {
        fail!("this root has no workspace `{workspace}`; check `--workspace`, or `--exclude` the root");
    }
    Ok(state)
}

fn read_from(dir: &Path, mut backend: Box<dyn Backend>) -> Result<(State, Vec<String>)> {
    let (place, journal) = (backend.place(), JournalFile::of(dir, &backend.place()));
    let is_running = journal.is_in_use();
    // The journal first: read second, it could be from an apply that started after the state was read.
    let records = journal.read()?;
    let stored = parse(&place, backend.read())?;
    let Some(recovered) = journal.recover(records, &stored)? else { return Ok((stored, Vec::new())) };
    let notes = match is_running {
        true => vec!["an apply is running; this includes what it has done so far".to_owned()],
        false => notes("is included here", &recovered, &journal.name),
    };
    let mut state = recovered.state;
    // As it will be once a run with the lock has stored it, so that a plan made now is not stale then.
    match state_v4::is_same(&encode::content(&state)?, &encode::content(&stored)?) {
        true => state.lineage = stored.lineage,
        false => state.serial = stored.serial.saturating_add(1),
    }
    Ok((state, notes))
}

/// The outputs alone, so that nothing else in that state can be in the way. `None` if there is no state.
pub fn read_outputs(backend: &mut dyn Backend) -> Result<Option<BTreeMap<String, OutputValue>>> {
    let outputs = |bytes: Vec<u8>| decode::take_outputs(&mut state_v4::open(&bytes)?);
    let found = backend.read().and_then(|bytes| bytes.map(outputs).transpose());
    found.at(format_args!("cannot use the state in {}", backend.place()))
}

fn parse(place: &str, read: Result<Option<Vec<u8>>>) -> Result<State> {
    let state = read.and_then(|bytes| bytes.map(|bytes| decode::state(state_v4::open(&bytes)?)).transpose());
    state.map(Option::unwrap_or_default).at(format_args!("cannot use the state in {place}"))
}

/// `fate` says what has become of the finished steps, and `journal` where the objects in conflict can be found.
fn notes(fate: &str, recovered: &Recovered, journal: &Path) -> Vec<String> {
    let mut notes = vec![format!("{UNFINISHED} {fate}")];
    for slot in &recovered.in_flight {
        notes.push(format!(
            "{slot} was being created when that apply ended. The new object may exist without being in the state; \
             look for it, and import or delete it"
        ));
    }
    for slot in &recovered.conflicts {
        notes.push(format!(
            "that apply created {slot}, but another run has since put a different object there. The first is not in \
             the state; find its attributes in {}, and import or delete it",
            journal.display()
        ));
    }
    notes
}

/// Each backend and workspace has its own.
struct JournalFile {
    /// From the configuration's folder.
    name: PathBuf,
    path: PathBuf,
}

impl JournalFile {
    fn of(dir: &Path, place: &str) -> Self {
        let name = data_folder().join(format!("plangate-{:.16}.journal", disk::sha256(place.as_bytes())));
        Self { path: dir.join(&name), name }
    }

    /// An apply holds the system's lock on its journal, which tells it from a dead one where the backend has no lock.
    fn is_in_use(&self) -> bool {
        File::open(&self.path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn read(&self) -> Result<Option<Vec<u8>>> {
        if_present(files::read(&self.path, limits::STATE_BYTES)).at(format_args!("cannot read {}", self.name.display()))
    }

    fn recover(&self, records: Option<Vec<u8>>, stored: &State) -> Result<Option<Recovered>> {
        records.map_or(Ok(None), |bytes| recovery::recover(&self.name.display().to_string(), &bytes, stored))
    }

    fn remove(&self) -> Result<()> {
        disk::remove_if_present(&self.path).at(format_args!("cannot remove {}", self.name.display()))
    }
}
