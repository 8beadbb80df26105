//! The files that `file()` and its kin read. The plan of a `main.json` keeps them, so that its apply sees the same
//! bytes. In `.tf` files they may be anywhere and are read anew, as in Terraform, since an apply may make them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::engine::config::Config;
use crate::engine::disk::if_present;
use crate::engine::limits;
use crate::engine::provider::Root;
use crate::lang::Edition;
use crate::lang::error::{At, Result, fail};
use crate::os::files;

/// By each path as it was written.
#[derive(Debug, Clone, Default)]
pub struct FilesRead {
    /// `None` where there was no file.
    pub contents: BTreeMap<String, Option<Arc<[u8]>>>,
    /// The files in each folder that `fileset()` looked through.
    pub listings: BTreeMap<String, Vec<String>>,
}

pub struct Files {
    pub home: PathBuf,
    edition: Edition,
    readable: Vec<PathBuf>,
    read: RefCell<FilesRead>,
}

impl Files {
    pub fn new(config: &Config, root: &Root, already_read: FilesRead) -> Self {
        let outside = config.modules.iter().filter(|module| module.folder.starts_with(".."));
        let outside = outside.filter_map(|module| fs::canonicalize(root.home().join(&module.folder)).ok());
        let readable = outside.chain([root.home().to_owned(), root.folder().to_owned()]).collect();
        Self { home: root.home().to_owned(), edition: config.edition(), readable, read: RefCell::new(already_read) }
    }

    pub fn read(&self, path: &str) -> Result<Option<Arc<[u8]>>> {
        if let Some(known) = self.read.borrow().contents.get(path) {
            return Ok(known.clone());
        }
        let bytes = self.locate(path)?.map(|full| self.read_from_disk(&full)).transpose()?;
        if self.edition == Edition::MainJson {
            self.read.borrow_mut().contents.insert(path.to_owned(), bytes.clone());
        }
        Ok(bytes)
    }

    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        if let Some(known) = self.read.borrow().listings.get(folder) {
            return Ok(known.clone());
        }
        let found = self.locate(folder)?.map(|full| files::list(&full, limits::LISTED_FILES)).transpose();
        let found = found.at("cannot list it")?.unwrap_or_default();
        if self.edition == Edition::MainJson {
            self.read.borrow_mut().listings.insert(folder.to_owned(), found.clone());
        }
        Ok(found)
    }

    fn locate(&self, path: &str) -> Result<Option<PathBuf>> {
        if self.edition == Edition::Terraform {
            let in_home = path.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
            return if_present(fs::canonicalize(in_home.unwrap_or_else(|| self.home.join(path)))).at("cannot read it");
        }
        let full = if_present(fs::canonicalize(self.home.join(path))).at("cannot read it")?;
        if full.as_ref().is_some_and(|full| !self.readable.iter().any(|folder| full.starts_with(folder))) {
            fail!("it is outside the configuration's folder, its modules and the root");
        }
        Ok(full)
    }

    fn read_from_disk(&self, full: &Path) -> Result<Arc<[u8]>> {
        if !full.is_file() {
            fail!("it is not a regular file");
        }
        let limit = if self.edition == Edition::MainJson { limits::FILE_BYTES } else { limits::PACKAGE_BYTES };
        files::read(full, limit).map(Arc::from).at("cannot read it")
    }

    pub fn into_read(self) -> FilesRead {
        self.read.into_inner()
    }
}
