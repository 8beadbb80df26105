//! `state.lock`. The operating system's lock is what excludes; the file's text only says who holds it.
//!
//! So the lock of a killed process is free at once, whatever the file still says.

use std::fmt;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::engine::disk::{self, is_at};
use crate::engine::v1::lock::{Holder, VERSION};
use crate::lang::error::{At, Result, fail};
use crate::os::files;

pub const FILE_NAME: &str = "state.lock";
const RETRY: Duration = Duration::from_millis(25);
/// How long a holder gets to write its name after taking the lock.
const NAMING_TIME: Duration = Duration::from_millis(500);

impl Holder {
    fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&files::read(path, files::MIB).ok()?).ok()
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pid {} on {} since {} (lock id {})", self.pid, self.host, self.time, self.id)
    }
}

/// Held until dropped.
pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    pub fn acquire(dir: &Path, patience: Duration) -> Result<Self> {
        let (path, start) = (dir.join(FILE_NAME), Instant::now());
        loop {
            if let Some(file) = try_lock(&path)? {
                let mut lock = Self { file, path };
                return lock.sign().map(|()| lock);
            }
            match Holder::read(&path) {
                Some(holder) if start.elapsed() >= patience => {
                    fail!("the state is locked by {holder}; let that run finish, or wait for it with -lock-timeout=5m")
                }
                None if start.elapsed() >= patience.max(NAMING_TIME) => {
                    fail!("the state is locked by another process; let it finish, or wait with -lock-timeout=5m")
                }
                _ => sleep(RETRY),
            }
        }
    }

    fn sign(&mut self) -> Result<()> {
        let host = gethostname::gethostname().to_string_lossy().into_owned();
        let holder =
            Holder { version: VERSION, id: disk::random_id()?, pid: std::process::id(), host, time: disk::now() };
        let text = serde_json::to_string(&holder).at(FILE_NAME)? + "\n";
        self.file.set_len(0).and_then(|()| self.file.write_all(text.as_bytes())).at(FILE_NAME)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file left behind blocks nobody.
        let _ = release(&self.file, &self.path);
    }
}

fn release(file: &File, path: &Path) -> std::io::Result<()> {
    if cfg!(unix) && is_at(file, path) { fs::remove_file(path) } else { file.set_len(0) }
}

fn try_lock(path: &Path) -> Result<Option<File>> {
    if path.is_symlink() {
        fail!("{FILE_NAME} is a symbolic link; remove it");
    }
    loop {
        let file = disk::private_file()
            .create(true)
            .truncate(false)
            .open(path)
            .at(format_args!("cannot open {}", path.display()))?;
        match file.try_lock() {
            Ok(()) if is_at(&file, path) => return Ok(Some(file)),
            // Its holder removed it between our opening and locking it.
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => fail!("cannot lock {}: {cause}", path.display()),
        }
    }
}

/// Clears what a dead holder left in the lock file.
pub fn force_unlock(dir: &Path, id: &str) -> Result<()> {
    let path = dir.join(FILE_NAME);
    if !path.exists() {
        fail!("the state is not locked");
    }
    match (try_lock(&path)?, Holder::read(&path)) {
        (None, Some(holder)) => fail!("the lock's holder is still running: {holder}; stop that process instead"),
        (None, None) => fail!("the lock's holder is still running; stop that process instead"),
        (Some(_), Some(holder)) if holder.id != id => fail!("that is not the lock's id; it was taken by {holder}"),
        (Some(file), _) => release(&file, &path).at(FILE_NAME),
    }
}
