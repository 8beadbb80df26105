//! Reading within a size limit, and writing so that no one ever sees half a file.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use super::encoding;

pub const MIB: u64 = 1 << 20;

/// Reads a whole file, refusing one over `limit` bytes before reading it where the size is known.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > limit {
        return Err(too_large(limit));
    }
    read_stream(file, size, limit)
}

/// Reads a stream to its end, refusing one over `limit` bytes.
pub fn read_stream(stream: impl Read, expected_size: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(expected_size).unwrap_or(0))?;
    stream.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

/// Reads a text file in any encoding that [`encoding::decode`] knows.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    encoding::decode(read(path, limit)?).map_err(io::Error::other)
}

/// The files in `folder` and all below it, by their paths from there with `/`. Links to folders are not followed.
pub fn list(folder: &Path, limit: usize) -> io::Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() {
            let relative = path.strip_prefix(folder).unwrap_or(&path);
            let steps: Vec<_> = relative.iter().map(|step| step.to_string_lossy()).collect();
            found.push(steps.join("/"));
        }
        if found.len() > limit {
            return Err(too_many(limit));
        }
    }
    Ok(found)
}

pub fn too_many(limit: usize) -> io::Error {
    io::Error::other(format!("it holds more than the limit of {limit} files"))
}

pub fn too_large(limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {} MiB", limit / MIB))
}

/// Replaces `path` in one step, with the permissions that any new file gets.
///
/// A device or a pipe, such as `/dev/stdout`, is written to instead of replaced.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if is_stream(path) {
        return File::options().append(true).open(path)?.write_all(bytes);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&path).map(drop).map_err(|failure| failure.error)
}

/// A new folder that only this user may enter. It is removed when the value is dropped.
pub fn private_folder_in(parent: &Path) -> io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("plangate-").tempdir_in(std::path::absolute(parent)?)
}

/// Whether `path` is a device, a pipe or anything else that is no ordinary file.
pub fn is_stream(path: &Path) -> bool {
    path.starts_with("/dev") && !path.starts_with("/dev/shm") || fs::metadata(path).is_ok_and(|found| !found.is_file())
}
