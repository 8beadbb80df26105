//! The state of a `main.json`: files beside it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::journal::{self, Format, Journal, Recovered};
use super::lock::{self, Lock};
use super::{State, UNFINISHED};
use crate::engine::disk::{self, if_present};
use crate::engine::limits;
use crate::engine::v1::journal::{Header, VERSION};
use crate::engine::v1::state::{self as file, StoredState};
use crate::lang::error::{At, Result, error, fail};
use crate::os::{encoding, files};

const STATE: &str = "state.json";
const BACKUP: &str = "state.json.backup";
/// The files that the engine keeps beside the configuration.
pub const OWN_FILES: [&str; 4] = [STATE, BACKUP, journal::FILE_NAME, lock::FILE_NAME];

/// Whether a `main.json` has left a state in `dir`.
pub fn exists(dir: &Path) -> bool {
    dir.join(STATE).exists() || dir.join(journal::FILE_NAME).exists()
}

/// The state with whatever a running or killed apply has done to it. Takes no lock and writes nothing.
pub fn read(dir: &Path) -> Result<State> {
    let (stored, recovered) = load(dir)?;
    Ok(recovered.map_or(stored, |recovered| recovered.state))
}

fn load(dir: &Path) -> Result<(State, Option<Recovered>)> {
    // The journal first: read second, it could be from an apply that started after the state was read.
    let journal = read_if_present(dir, journal::FILE_NAME)?;
    let parse = |bytes| file::parse(&encoding::decode(bytes).map_err(|_| error!("it is damaged (not text)"))?);
    let stored = read_if_present(dir, STATE)?.map(parse).transpose().map_err(|cause| {
        let way_back =
            if dir.join(BACKUP).exists() { format!(" The state before it is in {BACKUP}.") } else { String::new() };
        error!("cannot use {STATE}: {cause}. It was left as it is.{way_back}")
    })?;
    let stored = stored.unwrap_or_default();
    let recovered = journal.map(|bytes| journal::recover(dir, &bytes, &stored)).transpose()?.flatten();
    Ok((stored, recovered))
}

fn read_if_present(dir: &Path, name: &str) -> Result<Option<Vec<u8>>> {
    if_present(files::read(&dir.join(name), limits::STATE_BYTES)).at(format_args!("cannot read {name}"))
}

/// The state under its lock.
pub struct Keeper {
    dir: PathBuf,
    _lock: Lock,
}

impl Keeper {
    /// Takes the lock and folds in the journal of an apply that was killed. Returns the state and the notes on that.
    pub fn open(dir: &Path, patience: Duration) -> Result<(Self, State, Vec<String>)> {
        let keeper = Self { dir: dir.to_owned(), _lock: Lock::acquire(dir, patience)? };
        let (mut state, recovered) = load(dir)?;
        let mut notes = Vec::new();
        if let Some(recovered) = recovered {
            for draft in &recovered.drafts {
                disk::remove_if_present(draft).at("cannot remove a half-written file")?;
            }
            keeper.write(&recovered.state)?;
            state = recovered.state;
            notes.push(format!("{UNFINISHED} is now in the state"));
        }
        keeper.drop_journal()?;
        Ok((keeper, state, notes))
    }

    pub fn begin(&self, stored: &State, plan: &str) -> Result<Journal> {
        let (lineage, serial) = next(stored)?;
        let header = Header { version: VERSION, lineage, serial, plan: plan.to_owned() };
        Ok(Journal::new(self.dir.join(journal::FILE_NAME), Format::MainJson(header)))
    }

    pub fn finish(&self, stored: &State, journal: Journal, mut state: State) -> Result<State> {
        if let Format::MainJson(header) = &journal.format
            && state != *stored
        {
            state.succeed(header.serial, &header.lineage, Some(&header.plan));
            self.write(&state).map_err(|cause| error!("{cause}; nothing is lost, the next run reads the journal"))?;
        }
        drop(journal);
        self.drop_journal().map(|()| state)
    }

    pub fn save(&self, stored: &State, mut state: State) -> Result<State> {
        let (lineage, serial) = next(stored)?;
        state.succeed(serial, &lineage, None);
        self.write(&state).map(|()| state)
    }

    fn write(&self, state: &State) -> Result<()> {
        let replace = |name: &str, bytes: &[u8]| {
            // A state that is a link to a safer place stays one.
            let path = std::fs::canonicalize(self.dir.join(name)).ok().filter(|_| name == STATE);
            disk::replace(&path.unwrap_or_else(|| self.dir.join(name)), bytes, disk::PRIVATE)
                .at(format_args!("cannot write {name}"))
        };
        if let Some(previous) = read_if_present(&self.dir, STATE)? {
            replace(BACKUP, &previous)?;
        }
        let mut text = serde_json::to_vec_pretty(&StoredState::from(state)).at(STATE)?;
        text.push(b'\n');
        if text.len() as u64 > limits::STATE_BYTES {
            fail!("the state would be larger than the limit of {} MiB", limits::STATE_BYTES >> 20);
        }
        replace(STATE, &text)
    }

    fn drop_journal(&self) -> Result<()> {
        disk::remove_if_present(&self.dir.join(journal::FILE_NAME)).at(journal::FILE_NAME)
    }
}

/// The lineage and the serial of the state that follows `stored`.
fn next(stored: &State) -> Result<(String, u64)> {
    let Some(serial) = stored.serial.checked_add(1) else { fail!("the serial in {STATE} cannot grow") };
    Ok((if stored.lineage.is_empty() { disk::random_id()? } else { stored.lineage.clone() }, serial))
}
