//! Writes that survive a crash, with the permissions set before any byte is there; digests and random ids.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::lang::error::{At, Result};
use crate::os::random;

/// Readable and writable by the owner alone.
pub const PRIVATE: u32 = 0o600;

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn random_id() -> Result<String> {
    Ok(random::uuid().at("cannot make an id")?.to_string())
}

/// The time to the second, in RFC 3339.
pub fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

/// Where [`replace`] writes first. The name is fixed so that what a killed run left there can be found.
pub fn draft_of(path: &Path) -> PathBuf {
    let name = Sha256::digest(path.file_name().unwrap_or_default().as_encoded_bytes());
    path.with_file_name(format!(".plangate-{}.draft", hex::encode(&name[..8])))
}

/// Puts `bytes` at `path` in one step, and returns once that is on the disk.
pub fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let draft = draft_of(path);
    remove_if_present(&draft)?;
    let written = private_file().create_new(true).open(&draft).and_then(|mut file| {
        file.write_all(bytes)?;
        take_over(&file, path, mode)?;
        file.sync_all()?;
        fs::rename(&draft, path)
    });
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written.and_then(|()| sync_folder_of(path))
}

pub fn remove_if_present(path: &Path) -> io::Result<()> {
    if_present(fs::remove_file(path)).map(drop)
}

/// Turns "not found" into `None`.
pub fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// Options to write a file that, if new, only its owner can read.
pub fn private_file() -> fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, PRIVATE);
    options.write(true);
    options
}

/// Makes the creation, renaming or removal of `path` survive a power cut.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// Gives `file` its mode and, where we may, the owner of the file that it is about to replace.
#[cfg(unix)]
fn take_over(file: &File, replaced: &Path, mode: u32) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    if let Ok(old) = fs::symlink_metadata(replaced) {
        let _ = fchown(file, Some(old.uid()), Some(old.gid()));
    }
    file.set_permissions(fs::Permissions::from_mode(mode))
}

#[cfg(not(unix))]
fn take_over(_: &File, _: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

/// Whether `path` still leads to the open `file`.
#[cfg(unix)]
pub fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |found: fs::Metadata| (found.dev(), found.ino());
    file.metadata().map(identity).is_ok_and(|ours| fs::metadata(path).map(identity).is_ok_and(|theirs| ours == theirs))
}

#[cfg(not(unix))]
pub fn is_at(_: &File, _: &Path) -> bool {
    true
}

/// The permission bits, on systems that have them.
pub fn mode_of(found: &fs::Metadata) -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::mode(found) & 0o7777);
    #[cfg(not(unix))]
    None
}
