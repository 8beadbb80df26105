//! Reads and writes the state of one folder.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::State;
use super::journal::{self, Journal, Recovered};
use super::lock::{self, Lock};
use crate::engine::disk::{self, if_present};
use crate::engine::limits;
use crate::engine::v1::state::{self as file, StoredState};
use crate::lang::error::{At, Result, error, fail};
use crate::os::{encoding, files};

const STATE: &str = "state.json";
const BACKUP: &str = "state.json.backup";
/// The files that the engine keeps beside the configuration.
pub const OWN_FILES: [&str; 4] = [STATE, BACKUP, journal::FILE_NAME, lock::FILE_NAME];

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

/// The state under its lock, which is the only way to change it.
pub struct Store {
    dir: PathBuf,
    state: State,
    recovered: bool,
    _lock: Lock,
}

impl Store {
    /// Takes the lock, waiting up to `patience`, and folds in the journal of an apply that was killed.
    pub fn open(dir: &Path, patience: Duration) -> Result<Self> {
        let lock = Lock::acquire(dir, patience)?;
        let (state, recovered) = load(dir)?;
        let mut store = Self { dir: dir.to_owned(), state, recovered: recovered.is_some(), _lock: lock };
        if let Some(Recovered { state, drafts }) = recovered {
            drafts
                .iter()
                .try_for_each(|draft| disk::remove_if_present(draft))
                .at("cannot remove a half-written file")?;
            store.write(state)?;
        }
        store.drop_journal()?;
        Ok(store)
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// Whether opening found an unfinished apply.
    pub fn recovered(&self) -> bool {
        self.recovered
    }

    /// Starts the journal of applying the plan with this digest.
    pub fn begin(&self, plan: &str) -> Result<Journal> {
        let (lineage, serial) = self.next()?;
        Ok(Journal::new(&self.dir, lineage, serial, plan.to_owned()))
    }

    /// Ends an apply: stores `state` if it differs from the stored one, and drops the journal.
    pub fn finish(&mut self, journal: Journal, mut state: State) -> Result<()> {
        if state != self.state {
            let header = &journal.header;
            state.succeed(header.serial, &header.lineage, Some(&header.plan));
            self.write(state).map_err(|cause| error!("{cause}; nothing is lost, the next run reads the journal"))?;
        }
        drop(journal);
        self.drop_journal()
    }

    /// Stores a state that was edited by hand.
    pub fn save(&mut self, mut state: State) -> Result<()> {
        let (lineage, serial) = self.next()?;
        state.succeed(serial, &lineage, None);
        self.write(state)
    }

    fn next(&self) -> Result<(String, u64)> {
        let Some(serial) = self.state.serial.checked_add(1) else { fail!("the serial in {STATE} cannot grow") };
        Ok((if self.state.lineage.is_empty() { disk::random_id()? } else { self.state.lineage.clone() }, serial))
    }

    fn write(&mut self, state: State) -> Result<()> {
        let replace = |name: &str, bytes: &[u8]| {
            // A state that is a link to a safer place stays one.
            let path = std::fs::canonicalize(self.dir.join(name)).ok().filter(|_| name == STATE);
            disk::replace(&path.unwrap_or_else(|| self.dir.join(name)), bytes, disk::PRIVATE)
                .at(format_args!("cannot write {name}"))
        };
        if let Some(previous) = read_if_present(&self.dir, STATE)? {
            replace(BACKUP, &previous)?;
        }
        let mut text = serde_json::to_vec_pretty(&StoredState::from(&state)).at(STATE)?;
        text.push(b'\n');
        if text.len() as u64 > limits::STATE_BYTES {
            fail!("the state would be larger than the limit of {} MiB", limits::STATE_BYTES >> 20);
        }
        replace(STATE, &text)?;
        self.state = state;
        Ok(())
    }

    fn drop_journal(&self) -> Result<()> {
        disk::remove_if_present(&self.dir.join(journal::FILE_NAME)).at(journal::FILE_NAME)
    }
}
