//! Where sources come from. Every path is relative to the top of the repository.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::block::{Document, SourceFile, SyntaxError};
use super::{json, native};
use crate::os::encoding;

/// Where `init` records the version and the hashes of each provider.
pub const LOCK_FILE: &str = ".terraform.lock.hcl";

const LARGEST_FILE: u64 = 64 * crate::os::files::MIB;

/// A tree of files: a checkout, a commit, or the sources in a saved plan.
pub trait Files: Send + Sync {
    /// The absolute path of the top, for files that are on a disk.
    fn top(&self) -> &Path {
        Path::new("/")
    }

    /// The names of the files directly in `folder`, sorted; none if there is no such folder.
    fn list(&self, folder: &Path) -> io::Result<Vec<String>>;

    fn read(&self, file: &Path) -> io::Result<Vec<u8>>;
}

/// The files on disk.
#[derive(Clone)]
pub struct Checkout {
    /// Canonical.
    pub top: PathBuf,
}

impl Checkout {
    /// The repository that holds `folder`; outside any, the working directory stands in for its top.
    pub fn around(folder: &Path) -> io::Result<Self> {
        let folder = folder.canonicalize()?;
        let top = folder.ancestors().find(|above| above.join(".git").exists());
        Ok(Self { top: top.map_or_else(|| Path::new(".").canonicalize(), |top| Ok(top.to_owned()))? })
    }

    /// Where `path` really is, from the top, with links followed. A path that does not exist is taken as written.
    pub fn relative(&self, path: &Path) -> PathBuf {
        let whole = self.top.join(path);
        path_between(&self.top, &whole.canonicalize().unwrap_or_else(|_| normalize(&whole)))
    }
}

impl Files for Checkout {
    fn top(&self) -> &Path {
        &self.top
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let entries = match self.top.join(folder).read_dir() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(vec![]),
            listing => listing?.collect::<io::Result<Vec<_>>>()?,
        };
        let files = entries.iter().filter(|entry| entry.path().is_file());
        let mut names: Vec<_> = files.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        Ok(names)
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        crate::os::files::read(&self.top.join(file), LARGEST_FILE)
    }
}

/// The sources that a saved plan carries: the content of each file, by its folder and its name.
#[derive(Default)]
pub struct InMemory(pub BTreeMap<PathBuf, BTreeMap<String, Vec<u8>>>);

impl Files for InMemory {
    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        Ok(self.0.get(folder).into_iter().flat_map(BTreeMap::keys).cloned().collect())
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        let find = || self.0.get(file.parent()?)?.get(file.file_name()?.to_str()?);
        find().cloned().ok_or_else(|| ErrorKind::NotFound.into())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("cannot read {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
    #[error("{}:{line}: {reason}; `terraform fmt` or `tofu fmt` shows the mistake", path.display())]
    Syntax { path: PathBuf, line: usize, reason: &'static str },
}

pub fn list(files: &dyn Files, folder: &Path) -> Result<Vec<String>, SourceError> {
    files.list(folder).map_err(|error| SourceError::Unreadable { path: folder.to_owned(), error })
}

pub fn parse(files: &dyn Files, path: &Path) -> Result<Document, SourceError> {
    parse_source(&read_source(files, path)?)
}

pub(super) fn read_source(files: &dyn Files, path: &Path) -> Result<Arc<SourceFile>, SourceError> {
    let text = files.read(path).and_then(|bytes| encoding::decode(bytes).map_err(io::Error::other));
    let text = text.map_err(|error| SourceError::Unreadable { path: path.to_owned(), error })?;
    // A heredoc must not change with the line endings that git or an editor chose.
    Ok(SourceFile::new(path.to_owned(), text.replace("\r\n", "\n") + "\n"))
}

pub(super) fn parse_source(file: &Arc<SourceFile>) -> Result<Document, SourceError> {
    let name = file.path.to_string_lossy();
    let parsed = match name.strip_suffix(".json") {
        Some(stem) if stem.ends_with(".tfvars") => json::parse_values(file),
        Some(_) => json::parse(file),
        None => native::parse(Arc::clone(file)),
    };
    parsed.map_err(|SyntaxError { line, reason }| SourceError::Syntax { path: file.path.clone(), line, reason })
}

/// Resolves `.` and `..` without touching the disk. The top of the repository is the empty path.
pub fn normalize(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

/// The relative path that leads from the folder `from` to `to`.
pub fn path_between(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect()
}
