//! Reads and writes the state of one folder, whether that has a `main.json` or `.tf` files.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Journal, State, lock, main_json, terraform};
use crate::engine::{backend, edition_of};
use crate::lang::Edition;
use crate::lang::error::Result;

/// The state with whatever a running or killed apply has done to it. Takes no lock and writes nothing.
pub fn read(dir: &Path) -> Result<State> {
    read_with_notes(dir).map(|(state, _)| state)
}

/// The same, with what the user should know about that apply.
pub fn read_with_notes(dir: &Path) -> Result<(State, Vec<String>)> {
    match edition_of(dir) {
        Edition::MainJson => Ok((main_json::read(dir)?, Vec::new())),
        Edition::Terraform => terraform::read(dir),
    }
}

/// The file that holds Terraform's state, if the backend of `dir` keeps it in one.
pub fn local_file(dir: &Path) -> Option<PathBuf> {
    let backend = (edition_of(dir) == Edition::Terraform).then(|| backend::of_folder(dir))?.ok()?;
    Some(dir.join(backend.place())).filter(|path| path.is_file())
}

/// Releases the lock that a dead run left.
pub fn force_unlock(dir: &Path, id: &str) -> Result<()> {
    match edition_of(dir) {
        Edition::MainJson => lock::force_unlock(dir, id),
        Edition::Terraform => backend::of_folder(dir)?.force_unlock(id),
    }
}

/// The state under its lock, which is the only way to change it. Dropping this releases the lock.
pub struct Store {
    dir: PathBuf,
    state: State,
    notes: Vec<String>,
    keeper: Keeper,
}

enum Keeper {
    MainJson(main_json::Keeper),
    Terraform(Box<terraform::Keeper>),
}

impl Store {
    /// Takes the lock, waiting up to `patience`, and folds in the journal of an apply that was killed.
    pub fn open(dir: &Path, patience: Duration) -> Result<Self> {
        let (keeper, state, notes) = match edition_of(dir) {
            Edition::MainJson => {
                let (keeper, state, notes) = main_json::Keeper::open(dir, patience)?;
                (Keeper::MainJson(keeper), state, notes)
            }
            Edition::Terraform => {
                let (keeper, state, notes) = terraform::Keeper::open(dir, patience)?;
                (Keeper::Terraform(Box::new(keeper)), state, notes)
            }
        };
        Ok(Self { dir: dir.to_owned(), state, notes, keeper })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// What the user should know about an unfinished apply that opening found. Nothing will tell of it again.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Refuses a backend that can only be read.
    pub fn check_writable(&self) -> Result<()> {
        match &self.keeper {
            Keeper::MainJson(_) => Ok(()),
            Keeper::Terraform(keeper) => keeper.check_writable(),
        }
    }

    /// Starts the journal of applying the plan with this digest.
    pub fn begin(&self, plan: &str) -> Result<Journal> {
        match &self.keeper {
            Keeper::MainJson(keeper) => keeper.begin(&self.state, plan),
            Keeper::Terraform(keeper) => keeper.begin(&self.state),
        }
    }

    /// Writes `state` to the backend if that is due, for the engines that cannot read the journal.
    pub fn checkpoint(&mut self, journal: &mut Journal, state: &State) {
        if let Keeper::Terraform(keeper) = &mut self.keeper {
            keeper.checkpoint(journal, state);
        }
    }

    /// Ends an apply: stores `state` if it differs from the stored one, and drops the journal.
    pub fn finish(&mut self, journal: Journal, state: State) -> Result<()> {
        self.state = match &mut self.keeper {
            Keeper::MainJson(keeper) => keeper.finish(&self.state, journal, state),
            Keeper::Terraform(keeper) => keeper.finish(journal, state),
        }?;
        Ok(())
    }

    /// Stores a state that was edited by hand.
    pub fn save(&mut self, state: State) -> Result<()> {
        self.state = match &mut self.keeper {
            Keeper::MainJson(keeper) => keeper.save(&self.state, state),
            Keeper::Terraform(keeper) => keeper.save(state),
        }?;
        Ok(())
    }
}
