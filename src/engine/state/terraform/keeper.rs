//! Terraform's state under its lock.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::journal::{Header, VERSION, Writer};
use super::{JournalFile, encode, notes, parse};
use crate::engine::backend::{self, Locked};
use crate::engine::config::dialect_of;
use crate::engine::state::journal::Format;
use crate::engine::state::{Journal, State};
use crate::engine::{disk, limits};
use crate::formats::state_v4::{self, Fields};
use crate::lang::error::{At, Error, Result, error, fail};

/// After a write, an apply goes on for this many times as long before the next, so a large state costs it a tenth.
const WORK_PER_WRITE: u32 = 10;

pub struct Keeper {
    backend: Locked,
    dir: PathBuf,
    journal: JournalFile,
    /// That of the stored state, or the one that a new state will have.
    lineage: String,
    /// The highest that a write may have left in the backend.
    serial: u64,
    content: Content,
    next_checkpoint: Instant,
}

/// What the backend has.
enum Content {
    /// This state, which is encoded only if something is to be written.
    Read(Box<State>),
    Written(Fields),
    /// A write that failed may have arrived all the same.
    Unknown,
}

impl Keeper {
    /// Takes the lock and folds in the journal of an apply that was killed. Returns the state and the notes on that.
    pub fn open(dir: &Path, patience: Duration) -> Result<(Self, State, Vec<String>)> {
        let backend = Locked::acquire(backend::of_folder(dir)?, patience)?;
        let journal = JournalFile::of(dir, &backend.place);
        if journal.is_in_use() {
            fail!("another apply is running in this folder; let it finish");
        }
        let stored = parse(&backend.place, backend.read())?;
        let recovered = journal.recover(journal.read()?, &stored)?;
        let lineage = &recovered.as_ref().map_or(&stored, |recovered| &recovered.state).lineage;
        let mut keeper = Self {
            backend,
            dir: dir.to_owned(),
            journal,
            lineage: if lineage.is_empty() { disk::random_id()? } else { lineage.clone() },
            serial: stored.serial,
            content: Content::Read(Box::new(stored.clone())),
            next_checkpoint: Instant::now(),
        };
        let Some(recovered) = recovered else { return keeper.journal.remove().map(|()| (keeper, stored, Vec::new())) };
        let kept_name = keeper.journal.name.with_extension(format!("{}.conflicts", stored.serial));
        let notes = notes("is now in the state", &recovered, &kept_name);
        let state = keeper.save(recovered.state).at("the last apply did not finish, and its journal stays")?;
        if !recovered.conflicts.is_empty() {
            std::fs::rename(&keeper.journal.path, dir.join(&kept_name)).at(kept_name.display())?;
        }
        keeper.journal.remove()?;
        Ok((keeper, state, notes))
    }

    pub fn check_writable(&self) -> Result<()> {
        self.backend.check_writable()
    }

    pub fn begin(&self, state: &State) -> Result<Journal> {
        self.check_writable()?;
        let serial = Some(state.serial).filter(|_| !state.lineage.is_empty());
        let writer = Writer::new(Header { version: VERSION, lineage: self.lineage.clone(), serial }, state.clone());
        Ok(Journal::new(self.journal.path.clone(), Format::Terraform(Box::new(writer))))
    }

    /// A failure is no reason to stop: the journal has everything, and the end of the apply reports the backend.
    pub fn checkpoint(&mut self, journal: &mut Journal, state: &State) {
        let has_unsaved = matches!(&journal.format, Format::Terraform(writer) if writer.has_unsaved);
        if !has_unsaved || Instant::now() < self.next_checkpoint {
            return;
        }
        let start = Instant::now();
        if self.write(state).is_ok() {
            journal.mark_saved(self.serial);
        }
        self.next_checkpoint = Instant::now() + self.backend.pace.write.max(start.elapsed() * WORK_PER_WRITE);
    }

    /// Stores the outcome of an apply, or else leaves it in a file for the user to push.
    pub fn finish(&mut self, journal: Journal, state: State) -> Result<State> {
        if let Err(cause) = self.write(&state) {
            return Err(self.rescue(&state, &cause));
        }
        self.journal.remove()?;
        drop(journal);
        Ok(self.as_stored(state))
    }

    /// Returns `state` with the lineage and the serial that it has in the backend.
    pub fn save(&mut self, state: State) -> Result<State> {
        self.check_writable()?;
        self.write(&state)?;
        Ok(self.as_stored(state))
    }

    fn as_stored(&self, state: State) -> State {
        let lineage = match &self.content {
            Content::Read(stored) => stored.lineage.clone(),
            _ => self.lineage.clone(),
        };
        State { lineage, serial: self.serial, ..state }
    }

    /// Does nothing if the backend has this content already.
    fn write(&mut self, state: &State) -> Result<()> {
        let content = encode::content(state)?;
        let is_stored = match &self.content {
            Content::Read(stored) => state_v4::is_same(&encode::content(stored)?, &content),
            Content::Written(written) => state_v4::is_same(written, &content),
            Content::Unknown => false,
        };
        if is_stored {
            return Ok(());
        }
        self.serial = self.serial.checked_add(1).ok_or_else(|| error!("the state's serial cannot grow"))?;
        let text = self.text(content.clone())?;
        self.content = Content::Unknown;
        self.backend.write(text.as_bytes()).at(format_args!("cannot save the state to {}", self.backend.place))?;
        self.content = Content::Written(content);
        Ok(())
    }

    fn text(&self, mut content: Fields) -> Result<String> {
        content.set("lineage", &self.lineage)?;
        content.set("serial", &self.serial)?;
        let text = state_v4::text(content)?;
        if text.len() as u64 > limits::STATE_BYTES {
            fail!("the state would be larger than the limit of {} MiB", limits::STATE_BYTES >> 20);
        }
        Ok(text)
    }

    fn rescue(&self, state: &State, cause: &Error) -> Error {
        const FILE_NAME: &str = "errored.tfstate";
        let text = encode::content(state).and_then(|content| self.text(content));
        let written = text
            .and_then(|text| disk::replace(&self.dir.join(FILE_NAME), text.as_bytes(), disk::PRIVATE).at(FILE_NAME));
        let (program, journal) = (dialect_of(&self.dir).program(), self.journal.name.display());
        match written {
            Ok(()) => error!(
                "{cause}. The state is in {FILE_NAME} instead. Once the backend works, run `{program} state push \
                 {FILE_NAME}` before anyone applies again"
            ),
            Err(second) => error!("{cause}; {second}. Keep {journal}, from which the next run in this folder saves it"),
        }
    }
}
