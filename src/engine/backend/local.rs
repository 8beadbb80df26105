//! The `local` backend: a file, locked with `fcntl` and rewritten in place, as the engines do it.
//!
//! The lock is on the file itself, so the file cannot be replaced in one step. The new state is first written whole
//! beside it, and a file that was cut short is read from there.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{Attempt, Backend, DEFAULT_WORKSPACE, LockRecord, Pace, Settings};
use crate::engine::disk::{self, if_present};
use crate::engine::limits;
use crate::lang::error::{At, Result, fail};
use crate::os::files;

const FILE_NAME: &str = "terraform.tfstate";
/// How often a file that another process is rewriting is read again.
const READS: usize = 3;

/// The files that this process has locked, by their real paths. Closing any descriptor of a file drops the lock on it,
/// so no state is opened without holding this, and one that is listed here is never opened again.
static LOCKED: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());

fn locked_files() -> MutexGuard<'static, BTreeMap<PathBuf, File>> {
    LOCKED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Local {
    /// From the configuration's folder.
    name: PathBuf,
    path: PathBuf,
    /// The file's key in [`LOCKED`], while this backend has the lock.
    locked_as: Option<PathBuf>,
    /// The file was made only to be locked.
    made: bool,
    backed_up: bool,
}

impl Local {
    pub fn new(settings: &mut Settings, dir: &Path, workspace: &str) -> Result<Self> {
        let of_default = settings.text("path")?.unwrap_or_else(|| FILE_NAME.to_owned());
        let others = settings.text("workspace_dir")?.unwrap_or_else(|| "terraform.tfstate.d".to_owned());
        let name = match workspace {
            DEFAULT_WORKSPACE => PathBuf::from(of_default),
            other => Path::new(&others).join(other).join(FILE_NAME),
        };
        Ok(Self { path: dir.join(&name), name, locked_as: None, made: false, backed_up: false })
    }

    fn hidden_sibling(&self, suffix: &str) -> PathBuf {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.path.with_file_name(format!(".{}.{suffix}", name.strip_prefix('.').unwrap_or(&name)))
    }

    /// Says who holds the lock, and blocks nobody.
    fn record_path(&self) -> PathBuf {
        self.hidden_sibling("lock.info")
    }

    /// Holds the state that is being written.
    fn next_path(&self) -> PathBuf {
        self.hidden_sibling("next")
    }

    fn stored_record(&self) -> Option<Vec<u8>> {
        files::read(&self.record_path(), files::MIB).ok()
    }

    /// The whole of the state that `found` is the beginning of, if its writing has not finished.
    fn completion_of(&self, found: &[u8]) -> io::Result<Option<Vec<u8>>> {
        let next = if_present(files::read(&self.next_path(), limits::STATE_BYTES))?;
        Ok(next.filter(|next| !found.is_empty() && next.starts_with(found)))
    }

    fn read_bytes(&self) -> io::Result<Vec<u8>> {
        let locked = locked_files();
        let Some(real) = if_present(fs::canonicalize(&self.path))? else { return Ok(Vec::new()) };
        let mut found = Vec::new();
        for _ in 0..READS {
            found = match locked.get(&real) {
                Some(file) => content_of(file)?,
                None => content_of(&File::open(&real)?)?,
            };
            if let Some(whole) = self.completion_of(&found)? {
                return Ok(whole);
            }
            if fs::metadata(&real)?.len() == found.len() as u64 {
                break;
            }
        }
        Ok(found)
    }

    fn write_bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        let locked = locked_files();
        let file = self.locked_as.as_ref().and_then(|real| locked.get(real));
        let file = file.filter(|file| disk::is_at(file, &self.path));
        let file = file.ok_or_else(|| io::Error::other("it was removed or replaced while it was locked"))?;
        if !self.backed_up {
            let previous = content_of(file)?;
            if !previous.is_empty() {
                disk::replace(&self.path.with_added_extension("backup"), &previous, disk::PRIVATE)?;
            }
            self.backed_up = true;
        }
        disk::replace(&self.next_path(), bytes, disk::PRIVATE)?;
        rewrite(file, bytes)?;
        disk::remove_if_present(&self.next_path())
    }

    /// `false` if another has the lock.
    fn take_lock(&mut self) -> io::Result<bool> {
        let mut locked = locked_files();
        if fs::canonicalize(&self.path).is_ok_and(|real| locked.contains_key(&real)) {
            return Ok(false);
        }
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = loop {
            self.made = !self.path.exists();
            let file = disk::private_file().read(true).create(true).truncate(false).open(&self.path)?;
            if !try_lock_file(&file)? {
                return Ok(false);
            }
            // Its holder may have removed it between our opening and locking it.
            if disk::is_at(&file, &self.path) {
                break file;
            }
        };
        self.mend(&file)?;
        let real = fs::canonicalize(&self.path)?;
        locked.insert(real.clone(), file);
        self.locked_as = Some(real);
        Ok(true)
    }

    /// Finishes a write that a killed run left half done.
    fn mend(&self, file: &File) -> io::Result<()> {
        if self.next_path().exists()
            && let Some(whole) = self.completion_of(&content_of(file)?)?
        {
            rewrite(file, &whole)?;
        }
        disk::remove_if_present(&self.next_path())
    }

    fn release_lock(&mut self) {
        let mut locked = locked_files();
        let Some(file) = self.locked_as.take().and_then(|real| locked.remove(&real)) else { return };
        // Neither file blocks anybody if it stays.
        let _ = fs::remove_file(self.record_path());
        if self.made && file.metadata().is_ok_and(|found| found.len() == 0) && disk::is_at(&file, &self.path) {
            let _ = fs::remove_file(&self.path);
        }
        drop(file);
    }
}

impl Backend for Local {
    fn place(&self) -> String {
        self.name.display().to_string()
    }

    fn read(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.read_bytes().at("cannot read the file")?).filter(|bytes| !bytes.is_empty()))
    }

    fn has_room_for_state(&self) -> bool {
        self.path.parent().is_some_and(Path::is_dir)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_bytes(bytes).at("cannot write the file")
    }

    fn try_lock(&mut self, record: &LockRecord) -> Result<Attempt> {
        let json = record.json()?;
        if !self.take_lock().at("cannot open the file for writing")? {
            return Ok(Attempt::Held(self.stored_record().and_then(|stored| LockRecord::parse(&stored))));
        }
        let signed = disk::remove_if_present(&self.record_path())
            .and_then(|()| File::create_new(self.record_path())?.write_all(json.as_bytes()));
        signed.inspect_err(|_| self.release_lock()).at(self.record_path().display())?;
        Ok(Attempt::Taken)
    }

    fn unlock(&mut self, _: &LockRecord) -> Result<()> {
        self.release_lock();
        Ok(())
    }

    /// The system frees the lock of a dead holder, so this only clears the record that it left.
    fn force_unlock(&mut self, id: &str) -> Result<()> {
        let Some(stored) = self.stored_record() else { fail!("the state is not locked") };
        LockRecord::check_id(&stored, id)?;
        if !self.take_lock().at(self.place())? {
            fail!("the lock's holder is still running; stop that process instead");
        }
        self.release_lock();
        Ok(())
    }

    fn pace(&self) -> Pace {
        Pace { write: Duration::from_millis(250), lock: Duration::from_millis(25) }
    }
}

fn content_of(mut file: &File) -> io::Result<Vec<u8>> {
    let size = file.metadata()?.len();
    if size > limits::STATE_BYTES {
        return Err(files::too_large(limits::STATE_BYTES));
    }
    file.rewind()?;
    files::read_stream(file, size, limits::STATE_BYTES)
}

/// At every moment the file is a beginning of `bytes`, and is never empty, which the engines would take for no state.
fn rewrite(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    let (first, rest) = bytes.split_at(bytes.len().min(1));
    file.rewind()?;
    file.write_all(first)?;
    file.set_len(first.len() as u64)?;
    file.write_all(rest)?;
    file.sync_all()
}

/// `File::try_lock` would take a `flock`, which the engines do not see.
#[cfg(unix)]
fn try_lock_file(file: &File) -> io::Result<bool> {
    use rustix::io::Errno;
    match rustix::fs::fcntl_lock(file, rustix::fs::FlockOperation::NonBlockingLockExclusive) {
        Ok(()) => Ok(true),
        Err(Errno::AGAIN | Errno::ACCESS) => Ok(false),
        Err(other) => Err(other.into()),
    }
}

#[cfg(not(unix))]
fn try_lock_file(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Ok(false),
        other => other.map(|()| true).map_err(Into::into),
    }
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    fn backend(dir: &Path) -> Local {
        Local::new(&mut Settings::default(), dir, DEFAULT_WORKSPACE).unwrap()
    }

    fn is_locked_by_the_system(path: &Path) -> bool {
        let inode = format!(":{} ", fs::metadata(path).unwrap().ino());
        fs::read_to_string("/proc/locks").unwrap().lines().any(|line| line.contains("POSIX") && line.contains(&inode))
    }

    #[test]
    fn the_lock_outlasts_this_process_reading_and_wanting_the_same_state() {
        let dir = tempfile::tempdir().unwrap();
        let (mut holder, mut other) = (backend(dir.path()), backend(&dir.path().join(".")));
        let record = LockRecord::new("one".to_owned(), String::new());
        assert!(matches!(holder.try_lock(&record), Ok(Attempt::Taken)));
        holder.write(b"{}").unwrap();
        assert_eq!(other.read().unwrap().unwrap(), b"{}");
        assert!(matches!(other.try_lock(&record), Ok(Attempt::Held(Some(_)))));
        assert!(is_locked_by_the_system(&holder.path));
        holder.unlock(&record).unwrap();
        assert!(!is_locked_by_the_system(&holder.path));
    }
}
