//! The copy of the sources that a saved plan carries. It stays in memory, since the names in a zip cannot be trusted.

use std::collections::BTreeMap;
use std::path::Path;

use super::SavedPlanError;
use super::archive::Archive;
use crate::config::{Dialect, InMemory, Manifest, Tree};
use crate::os::files::MIB;

const LARGEST_SOURCES: u64 = 64 * MIB;
const MANIFEST: &str = "tfconfig/modules.json";
/// Followed by the module's key, a slash and the file's name.
const MODULE_PREFIX: &str = "tfconfig/m-";

pub fn load(archive: &mut Archive<'_>, dialect: Dialect) -> Result<Tree, SavedPlanError> {
    const INVALID: SavedPlanError = SavedPlanError::Damaged("it has no valid list of modules");
    let manifest = archive.member(MANIFEST)?.and_then(|json| Manifest::of_saved_plan(&json)).ok_or(INVALID)?;
    let (mut sources, mut unpacked) = (InMemory::default(), 0);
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
