//! The copy of the sources that a saved plan carries. It stays in memory, since the names in a zip cannot be trusted.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::SavedPlanError;
use super::archive::Archive;
use crate::config::{Dialect, Files, Manifest, SourceError, Tree};
use crate::os::files::MIB;

const LARGEST_SOURCES: u64 = 64 * MIB;
const MANIFEST: &str = "tfconfig/modules.json";
/// Followed by the module's key, a slash and the file's name.
const MODULE_PREFIX: &str = "tfconfig/m-";

/// The files of every module, downloaded ones included, by their paths from the root module.
pub struct Sources {
    manifest: Manifest,
    files: BTreeMap<PathBuf, BTreeMap<String, Vec<u8>>>,
}

impl Sources {
    pub(super) fn read(archive: &mut Archive<'_>) -> Result<Self, SavedPlanError> {
        const INVALID: SavedPlanError = SavedPlanError::Damaged("it has no valid list of modules");
        let manifest = archive.member(MANIFEST)?.and_then(|json| Manifest::of_saved_plan(&json)).ok_or(INVALID)?;
        let mut files: BTreeMap<PathBuf, BTreeMap<String, Vec<u8>>> = BTreeMap::new();
        for member in archive.names() {
            let Some((key, name)) = member.strip_prefix(MODULE_PREFIX).and_then(|rest| rest.split_once('/')) else {
                continue;
            };
            let in_folder = files.entry(manifest.folder(key).ok_or(INVALID)?.to_owned()).or_default();
            // A folder that is called twice is stored twice.
            if !in_folder.contains_key(name) {
                in_folder.insert(name.to_owned(), archive.member(&member)?.unwrap_or_default());
            }
        }
        let sources = Self { manifest, files };
        sources.check_size()?;
        Ok(sources)
    }

    /// A module is gone through once for each call.
    fn check_size(&self) -> Result<(), SavedPlanError> {
        let mut total = 0;
        for content in self.manifest.folders().filter_map(|folder| self.files.get(folder)).flat_map(BTreeMap::values) {
            total += content.len() as u64 + 1;
            if total > LARGEST_SOURCES {
                return Err(SavedPlanError::PastLimit("over 64 MiB of sources"));
            }
        }
        Ok(())
    }

    pub fn tree(&self, dialect: Dialect) -> Result<Tree, SourceError> {
        Tree::load_whole(self, Path::new(""), dialect, &self.manifest)
    }
}

impl Files for Sources {
    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        Ok(self.files.get(folder).into_iter().flat_map(BTreeMap::keys).cloned().collect())
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        let find = || self.files.get(file.parent()?)?.get(file.file_name()?.to_str()?);
        find().cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}
