//! `modules.json`, in which `init` and a saved plan record the folder of every module call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::files::{Files, normalize};

const DATA_FOLDER: &str = ".terraform";

/// A key is the names of the calls that lead to a module, joined by dots.
#[derive(Default)]
pub struct Manifest(BTreeMap<String, Record>);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Record {
    key: String,
    /// As the engine spells it, which may be longer than what is written.
    #[serde(default)]
    pub source: String,
    /// Only a module from a registry has one.
    pub version: Option<String>,
    /// Relative to the root module's.
    #[serde(rename = "Dir")]
    pub folder: PathBuf,
}

impl Manifest {
    /// What `init` installed for the root module in `folder`.
    pub fn installed(files: &dyn Files, folder: &Path) -> Option<Self> {
        Self::in_data_folder(files, &folder.join(DATA_FOLDER))
    }

    /// The same where `.terraform` may have been moved.
    pub fn in_data_folder(files: &dyn Files, data_folder: &Path) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Stored {
            modules: Vec<Record>,
        }
        let json = files.read(&data_folder.join("modules/modules.json")).ok()?;
        serde_json::from_slice(&json).ok().map(|stored: Stored| Self::new(stored.modules))
    }

    /// A saved plan has the bare list.
    pub fn of_saved_plan(json: &[u8]) -> Option<Self> {
        serde_json::from_slice(json).ok().map(Self::new)
    }

    fn new(records: Vec<Record>) -> Self {
        let plain = |record: Record| {
            let folder = normalize(Path::new(&record.folder.to_string_lossy().replace('\\', "/")));
            (record.key.clone(), Record { folder, ..record })
        };
        Self(records.into_iter().map(plain).collect())
    }

    pub fn record(&self, key: &str) -> Option<&Record> {
        self.0.get(key)
    }

    pub fn folder(&self, key: &str) -> Option<&Path> {
        Some(&self.record(key)?.folder)
    }

    /// A folder comes once for each call of it.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.0.values().map(|record| record.folder.as_path())
    }
}
