//! The copy of the sources that a saved plan carries. It stays in memory, since the names in a zip cannot be trusted.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::SavedPlanError;
use super::archive::Archive;
use crate::os::files::MIB;
use crate::source::{Files, normalize};

const LARGEST_SOURCES: u64 = 64 * MIB;
const MANIFEST: &str = "tfconfig/modules.json";
/// Followed by the module's key, a slash and the file's name.
const MODULE_PREFIX: &str = "tfconfig/m-";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    key: String,
    dir: String,
}

/// The files of every module, downloaded ones included, by their paths from the root module.
pub struct Sources {
    /// The folder of each call, by its key: the names of the calls that lead to it, joined by dots.
    folders: BTreeMap<String, PathBuf>,
    files: BTreeMap<PathBuf, BTreeMap<String, Vec<u8>>>,
}

impl Sources {
    pub(super) fn read(archive: &mut Archive<'_>) -> Result<Self, SavedPlanError> {
        const INVALID: SavedPlanError = SavedPlanError::Damaged("it has no valid list of modules");
        let manifest = archive.member(MANIFEST)?.ok_or(INVALID)?;
        let records: Vec<Record> = serde_json::from_slice(&manifest).map_err(|_| INVALID)?;
        let folder = |record: Record| (record.key, normalize(Path::new(&record.dir.replace('\\', "/"))));
        let folders: BTreeMap<_, _> = records.into_iter().map(folder).collect();

        let mut files: BTreeMap<PathBuf, BTreeMap<String, Vec<u8>>> = BTreeMap::new();
        for member in archive.names() {
            let Some((key, name)) = member.strip_prefix(MODULE_PREFIX).and_then(|rest| rest.split_once('/')) else {
                continue;
            };
            let in_folder = files.entry(folders.get(key).ok_or(INVALID)?.clone()).or_default();
            // A folder that is called twice is stored twice.
            if !in_folder.contains_key(name) {
                in_folder.insert(name.to_owned(), archive.member(&member)?.unwrap_or_default());
            }
        }
        let sources = Self { folders, files };
        sources.check_size()?;
        Ok(sources)
    }

    /// A module is gone through once for each call.
    fn check_size(&self) -> Result<(), SavedPlanError> {
        let mut total = 0;
        for content in self.folders.values().filter_map(|folder| self.files.get(folder)).flat_map(BTreeMap::values) {
            total += content.len() as u64 + 1;
            if total > LARGEST_SOURCES {
                return Err(SavedPlanError::PastLimit("over 64 MiB of sources"));
            }
        }
        Ok(())
    }

    /// The folder of the module that these calls lead to.
    pub fn folder(&self, calls: &[&str]) -> Option<&Path> {
        self.folders.get(&calls.join(".")).map(PathBuf::as_path)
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
