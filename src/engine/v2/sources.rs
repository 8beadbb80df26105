//! The sources of every module, installed ones included, and the files that functions read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::value::StoredBytes;
use crate::config::{Dialect, InMemory, normalize};
use crate::engine::config::Config;
use crate::engine::evaluate::FilesRead;
use crate::lang::error::{Result, error};

#[derive(Serialize, Deserialize)]
pub struct StoredSources {
    dialect: StoredDialect,
    /// The folder of each module, by the names of the calls that lead to it, joined by dots.
    modules: BTreeMap<String, String>,
    /// The text of each file, by its folder and its name.
    folders: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredDialect {
    Terraform,
    OpenTofu,
}

impl StoredSources {
    pub fn new(config: &Config) -> Result<Self> {
        let tree = config.tree.as_ref().ok_or_else(|| error!("version 2 holds only plans of .tf files"))?;
        let (mut modules, mut folders) = (BTreeMap::new(), BTreeMap::new());
        for module in &config.modules {
            modules.insert(module.path.names().collect::<Vec<_>>().join("."), module.folder.clone());
            let files = tree.module(&module.path.0).into_iter().flat_map(|written| &written.files);
            let named = files.filter_map(|file| Some((file.path.file_name()?.to_str()?.to_owned(), file.text.clone())));
            folders.entry(module.folder.clone()).or_insert_with(|| named.collect());
        }
        let dialect = match tree.dialect {
            Dialect::Terraform => StoredDialect::Terraform,
            Dialect::OpenTofu => StoredDialect::OpenTofu,
        };
        Ok(Self { dialect, modules, folders })
    }

    pub fn open(self) -> Result<Config> {
        let mut files = InMemory::default();
        for (folder, texts) in self.folders {
            let contents = texts.into_iter().map(|(name, text)| (name, text.into_bytes()));
            files.0.insert(normalize(folder.as_ref()), contents.collect());
        }
        let dialect = match self.dialect {
            StoredDialect::Terraform => Dialect::Terraform,
            StoredDialect::OpenTofu => Dialect::OpenTofu,
        };
        let folders = self.modules.into_iter().map(|(calls, folder)| (calls, PathBuf::from(folder))).collect();
        Config::from_saved_files(&files, dialect, &folders)
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredFiles {
    /// Null where there was no file.
    contents: BTreeMap<String, Option<StoredBytes>>,
    listings: BTreeMap<String, Vec<String>>,
}

impl StoredFiles {
    pub fn new(files: &FilesRead) -> Self {
        let contents =
            files.contents.iter().map(|(path, bytes)| (path.clone(), bytes.as_deref().map(StoredBytes::new)));
        Self { contents: contents.collect(), listings: files.listings.clone() }
    }

    pub fn open(self) -> Result<FilesRead> {
        let mut contents = BTreeMap::new();
        for (path, bytes) in self.contents {
            contents.insert(path, bytes.map(StoredBytes::open).transpose()?.map(Into::into));
        }
        Ok(FilesRead { contents, listings: self.listings })
    }
}
