//! The files that `file()` and its kin read. A plan keeps them, so that its apply sees the same text.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use crate::engine::config::Config;
use crate::engine::disk::if_present;
use crate::engine::error::{At, Result, error, fail};
use crate::engine::limits;
use crate::engine::provider::Root;
use crate::os::files;

/// The text at each path as it was written; `None` where there was no file.
pub type FilesRead = BTreeMap<String, Option<Arc<str>>>;

pub struct Files {
    home: PathBuf,
    readable: Vec<PathBuf>,
    read: RefCell<FilesRead>,
}

impl Files {
    pub fn new(config: &Config, root: &Root, already_read: FilesRead) -> Self {
        let outside = config.modules.iter().filter(|module| module.folder.starts_with(".."));
        let outside = outside.filter_map(|module| fs::canonicalize(root.home().join(&module.folder)).ok());
        let readable = outside.chain([root.home().to_owned(), root.folder().to_owned()]).collect();
        Self { home: root.home().to_owned(), readable, read: RefCell::new(already_read) }
    }

    pub fn read(&self, path: &str) -> Result<Option<Arc<str>>> {
        if let Some(known) = self.read.borrow().get(path) {
            return Ok(known.clone());
        }
        let full = if_present(fs::canonicalize(self.home.join(path))).at("cannot read it")?;
        let text = full.map(|full| self.read_from_disk(&full)).transpose()?;
        self.read.borrow_mut().insert(path.to_owned(), text.clone());
        Ok(text)
    }

    fn read_from_disk(&self, full: &std::path::Path) -> Result<Arc<str>> {
        if !self.readable.iter().any(|folder| full.starts_with(folder)) {
            fail!("it is outside the configuration's folder, its modules and the root");
        }
        if !full.is_file() {
            fail!("it is not a regular file");
        }
        let bytes = files::read(full, limits::FILE_BYTES).at("cannot read it")?;
        String::from_utf8(bytes).map(Arc::from).map_err(|_| error!("it is not UTF-8 text"))
    }

    pub fn into_read(self) -> FilesRead {
        self.read.into_inner()
    }
}
