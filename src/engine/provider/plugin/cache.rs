//! Keeps what is slow to find out about a provider: within this process, and in the user's cache folder.
//!
//! An entry that is missing, damaged or of another version is a miss, and one that cannot be written is not kept.

use std::collections::BTreeMap;
use std::env;
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use prost::bytes::Bytes;
use sha2::{Digest, Sha256};

use crate::os::files::{self, MIB};

/// It is followed by the content's CRC-32, and then by the content.
const HEADER: &[u8] = b"plangate provider cache 1\n";
const ENTRY_BYTES: u64 = 512 * MIB;

/// Values that are made once for the whole process, though many roots may want one at the same time.
pub struct Shared<T>(Mutex<BTreeMap<String, Slot<T>>>);

type Slot<T> = Arc<Mutex<Option<T>>>;

impl<T: Clone> Shared<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// A failure is not kept. Others wait while `make` runs, so it must hand no work to a pool of threads.
    pub fn get_or_make<E>(&self, key: &str, make: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let slot = Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key.to_owned()).or_default());
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(made) = slot.as_ref() {
            return Ok(made.clone());
        }
        Ok(slot.insert(make()?).clone())
    }
}

/// `None` for a user without a home.
pub struct Cache(Option<PathBuf>);

pub struct Entry(Option<PathBuf>);

impl Cache {
    pub fn of_user() -> Self {
        // A relative path would lead into the checkout, whose files are not to be trusted with this.
        let folder = |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        let in_home = || folder("HOME").map(|home| home.join(".cache"));
        let caches = folder("XDG_CACHE_HOME").or_else(|| folder("LOCALAPPDATA")).or_else(in_home);
        Self(caches.map(|caches| caches.join("plangate")))
    }

    pub fn entry(&self, group: &str, key: &[u8]) -> Entry {
        Entry(self.0.as_ref().map(|folder| folder.join(group).join(hex::encode(Sha256::digest(key)))))
    }
}

impl Entry {
    pub fn read(&self) -> Option<Bytes> {
        let file = File::open(self.0.as_ref()?).ok()?;
        let size = file.metadata().ok()?.len().min(ENTRY_BYTES);
        let stored = Bytes::from(files::read_stream(file, size, ENTRY_BYTES).ok()?);
        let (recorded, content) = stored.strip_prefix(HEADER)?.split_first_chunk()?;
        (*recorded == checksum(content)).then(|| stored.slice_ref(content))
    }

    pub fn write(&self, content: &[u8]) {
        let Some(path) = &self.0 else { return };
        drop(path.parent().map(fs::create_dir_all));
        drop(files::write_atomically(path, &[HEADER, &checksum(content), content].concat()));
    }
}

fn checksum(content: &[u8]) -> [u8; 4] {
    let mut sum = flate2::Crc::new();
    sum.update(content);
    sum.sum().to_be_bytes()
}
