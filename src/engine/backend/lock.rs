//! The record that says who holds a state's lock, and the holding of it.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::settings::from_environment;
use super::{Backend, Pace};
use crate::engine::disk;
use crate::formats::state_v4::layout;
use crate::lang::error::{At, Result, error, fail};
use crate::os::signals::{self, BeforeEnding};

/// As the engines write it. They release a DynamoDB lock only if writing it again gives the same bytes.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct LockRecord {
    #[serde(rename = "ID")]
    pub id: String,
    operation: String,
    info: String,
    who: String,
    version: String,
    created: String,
    path: String,
}

impl LockRecord {
    pub fn new(id: String, path: String) -> Self {
        let user = from_environment(&["USER", "USERNAME"]).unwrap_or_default();
        Self {
            id,
            operation: "plangate".to_owned(),
            info: String::new(),
            who: format!("{user}@{}", gethostname::gethostname().to_string_lossy()),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            created: disk::now(),
            path,
        }
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok().filter(|record: &Self| !record.id.is_empty())
    }

    pub fn json(&self) -> Result<String> {
        Ok(layout::compact(&serde_json::to_string(self).at("cannot encode the lock")?))
    }

    /// Refuses to release the lock that `stored` describes, unless it has this id.
    pub fn check_id(stored: &[u8], id: &str) -> Result<()> {
        match Self::parse(stored) {
            Some(holder) if holder.id == id => Ok(()),
            Some(holder) => fail!("that is not the lock's id; it was taken by {holder}"),
            None => fail!("the lock does not say who holds it; remove it by hand"),
        }
    }
}

impl fmt::Display for LockRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}) since {} (lock id {})", self.who, self.operation, self.created, self.id)
    }
}

pub enum Attempt {
    Taken,
    /// By this holder, if it has said who it is.
    Held(Option<LockRecord>),
}

impl Attempt {
    /// The answer to a refused attempt. A request that was sent twice may find the lock that it took itself.
    pub fn refused(stored: Option<&[u8]>, ours: &LockRecord) -> Self {
        match stored.and_then(LockRecord::parse) {
            Some(holder) if holder.id == ours.id => Self::Taken,
            holder => Self::Held(holder),
        }
    }
}

/// A backend under its lock. The lock is released when this is dropped, and when a signal ends the process.
pub struct Locked {
    holding: Arc<Mutex<Holding>>,
    pub place: String,
    pub pace: Pace,
    _on_signal: BeforeEnding,
}

struct Holding {
    backend: Box<dyn Backend>,
    /// `None` before the lock is taken and after it is released.
    record: Option<LockRecord>,
}

impl Locked {
    /// Waits up to `patience` for another run to finish.
    pub fn acquire(backend: Box<dyn Backend>, patience: Duration) -> Result<Self> {
        let (place, pace) = (backend.place(), backend.pace());
        let holding = Arc::new(Mutex::new(Holding { backend, record: None }));
        let shared = Arc::clone(&holding);
        let on_signal = BeforeEnding::run(move || hold(&shared).release_or_warn()).at("cannot watch for signals")?;
        let locked = Self { holding, place, pace, _on_signal: on_signal };
        let (id, start) = (disk::random_id()?, Instant::now());
        loop {
            let record = LockRecord::new(id.clone(), locked.place.clone());
            let Attempt::Held(holder) = hold(&locked.holding).try_lock(record)? else { break };
            if start.elapsed() >= patience || signals::was_interrupted() {
                let holder = holder.map_or_else(|| "another process".to_owned(), |holder| holder.to_string());
                fail!(
                    "the state is locked by {holder}; let that run finish, or wait for it with -lock-timeout=5m. If \
                     it is no longer alive, run `plangate force-unlock ID`"
                );
            }
            std::thread::sleep(pace.lock);
        }
        Ok(locked)
    }

    pub fn read(&self) -> Result<Option<Vec<u8>>> {
        hold(&self.holding).backend.read()
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let mut holding = hold(&self.holding);
        if holding.record.is_none() {
            fail!("its lock has been released");
        }
        holding.backend.write(bytes)
    }

    pub fn check_writable(&self) -> Result<()> {
        hold(&self.holding).backend.check_writable()
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        hold(&self.holding).release_or_warn();
    }
}

fn hold(holding: &Mutex<Holding>) -> MutexGuard<'_, Holding> {
    holding.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Holding {
    fn try_lock(&mut self, record: LockRecord) -> Result<Attempt> {
        let attempt = self.backend.try_lock(&record).at(format_args!("cannot lock {}", self.backend.place()))?;
        self.record = matches!(attempt, Attempt::Taken).then_some(record);
        Ok(attempt)
    }

    fn release(&mut self) -> Result<()> {
        let Some(record) = self.record.take() else { return Ok(()) };
        let released = self.backend.unlock(&record);
        released
            .map_err(|cause| error!("the state is still locked: {cause}; run `plangate force-unlock {}`", record.id))
    }

    /// There is no caller left to return the failure to.
    fn release_or_warn(&mut self) {
        if let Err(failure) = self.release() {
            let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("warning: {failure}\n").as_bytes());
        }
    }
}
