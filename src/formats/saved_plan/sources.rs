//! The copy of the sources that a saved plan carries. It stays in memory, since the names in a zip cannot be trusted.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::SavedPlanError;
use super::archive::Archive;
use crate::config::{Dialect, Files, Manifest, Tree};
use crate::os::files::MIB;

const LARGEST_SOURCES: u64 = 64 * MIB;
const MANIFEST: &str = "tfconfig/modules.json";
/// Followed by the module's key, a slash and the file's name.
const MODULE_PREFIX: &str = "tfconfig/m-";

/// The files of every module, downloaded ones included, by their paths from the root module.
struct Sources(BTreeMap<PathBuf, BTreeMap<String, Vec<u8>>>);

pub fn load(archive: &mut Archive<'_>, dialect: Dialect) -> Result<Tree, SavedPlanError> {
    const INVALID: SavedPlanError = SavedPlanError::Damaged("it has no valid list of modules");
    let manifest = archive.member(MANIFEST)?.and_then(|json| Manifest::of_saved_plan(&json)).ok_or(INVALID)?;
    let (mut sources, mut unpacked) = (Sources(BTreeMap::new()), 0);
    for member in archive.names() {
        let Some((key, name)) = member.strip_prefix(MODULE_PREFIX).and_then(|rest| rest.split_once('/')) else {
            continue;
        };
        let in_folder = sources.0.entry(manifest.folder(key).ok_or(INVALID)?.to_owned()).or_default();
        // A folder that is called twice is stored twice.
        if !in_folder.contains_key(name) {
            let content = archive.member(&member)?.unwrap_or_default();
            unpacked = within_limit(unpacked, &content)?;
            in_folder.insert(name.to_owned(), content);
        }
    }
    // A module is gone through once for each call.
    let mut for_each_call = manifest.folders().filter_map(|folder| sources.0.get(folder)).flat_map(BTreeMap::values);
    for_each_call.try_fold(0, |total, content| within_limit(total, content))?;
    Tree::load_whole(&sources, Path::new(""), dialect, &manifest)
        .map_err(|error| SavedPlanError::Sources(error.to_string()))
}

/// Adds a file to `total`. An empty one counts too.
fn within_limit(total: u64, content: &[u8]) -> Result<u64, SavedPlanError> {
    let total = total + content.len() as u64 + 1;
    if total > LARGEST_SOURCES { Err(SavedPlanError::PastLimit("over 64 MiB of sources")) } else { Ok(total) }
}

impl Files for Sources {
    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        Ok(self.0.get(folder).into_iter().flat_map(BTreeMap::keys).cloned().collect())
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        let find = || self.0.get(file.parent()?)?.get(file.file_name()?.to_str()?);
        find().cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}
