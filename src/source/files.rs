//! Where sources come from. Every path is relative to the top of the repository.

use std::collections::BTreeSet;
use std::io;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};

use super::block::{Document, SyntaxError};
use super::{hcl, json};
use crate::encoding;

/// A tree of files: a checkout, or a commit.
pub trait Files {
    /// The names of the files directly in `folder`, sorted; none if there is no such folder.
    fn list(&self, folder: &Path) -> io::Result<Vec<String>>;

    fn read(&self, file: &Path) -> io::Result<Vec<u8>>;
}

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("cannot read {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
    #[error("{}:{line}: {reason}; `terraform fmt` or `tofu fmt` shows the mistake", path.display())]
    Syntax { path: PathBuf, line: usize, reason: &'static str },
}

pub(super) fn list(files: &dyn Files, folder: &Path) -> Result<Vec<String>, SourceError> {
    files.list(folder).map_err(|error| SourceError::Unreadable { path: folder.to_owned(), error })
}

pub(super) fn parse(files: &dyn Files, path: &Path) -> Result<Document, SourceError> {
    let text = files.read(path).and_then(|bytes| encoding::decode(bytes).map_err(io::Error::other));
    let text = text.map_err(|error| SourceError::Unreadable { path: path.to_owned(), error })?;
    let name = path.to_string_lossy();
    let parsed = match name.strip_suffix(".json") {
        Some(stem) if stem.ends_with(".tfvars") => json::parse_values(&text),
        Some(_) => json::parse(&text),
        None => hcl::parse(&text),
    };
    parsed.map_err(|SyntaxError { line, reason }| SourceError::Syntax { path: path.to_owned(), line, reason })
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

/// The files that were edited, added or removed since the base.
#[derive(Debug, Default)]
pub struct ChangedFiles(pub BTreeSet<PathBuf>);

impl ChangedFiles {
    /// Those that are `path` or inside it.
    pub fn under<'s>(&'s self, path: &'s Path) -> impl Iterator<Item = &'s PathBuf> {
        self.0.range::<Path, _>((Bound::Included(path), Bound::Unbounded)).take_while(move |f| f.starts_with(path))
    }
}
