//! `modules.json`, in which `init` and a saved plan record the folder of every module call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::files::{Files, normalize};

const INSTALLED: &str = ".terraform/modules/modules.json";

/// Folders are relative to the root module's. A key is the names of the calls that lead to a module, joined by dots.
pub struct Manifest(BTreeMap<String, PathBuf>);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    key: String,
    dir: String,
}

impl Manifest {
    /// What `init` installed for the root module in `folder`.
    pub fn installed(files: &dyn Files, folder: &Path) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Stored {
            modules: Vec<Record>,
        }
        let stored: Stored = serde_json::from_slice(&files.read(&folder.join(INSTALLED)).ok()?).ok()?;
        Some(Self::new(stored.modules))
    }

    /// A saved plan has the bare list.
    pub fn of_saved_plan(json: &[u8]) -> Option<Self> {
        serde_json::from_slice(json).ok().map(Self::new)
    }

    fn new(records: Vec<Record>) -> Self {
        Self(records.into_iter().map(|it| (it.key, normalize(Path::new(&it.dir.replace('\\', "/"))))).collect())
    }

    pub fn folder(&self, key: &str) -> Option<&Path> {
        self.0.get(key).map(PathBuf::as_path)
    }

    /// A folder comes once for each call of it.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.0.values().map(PathBuf::as_path)
    }
}
