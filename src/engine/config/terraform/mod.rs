//! Reads a folder of `.tf` files from what [`crate::config`] loads, and refuses all that the engine would not honour.

mod actions;
mod fields;
mod installed;
mod module;
mod providers;
mod resources;
mod settings;
mod statements;
mod versions;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use installed::Locator;
pub use installed::{data_folder, dialect_of};
pub use versions::{Constraints, followed_version};

use super::{Config, Module};
use crate::address::ModulePath;
use crate::config::{self, Checkout, Dialect, InMemory, SourceError, Tree};
use crate::engine::provider::plugin::Installation;
use crate::lang::error::{Error, Result, error, fail};

impl From<SourceError> for Error {
    fn from(cause: SourceError) -> Self {
        Self(cause.to_string())
    }
}

pub fn load(dir: &Path) -> Result<Config> {
    let (files, dialect) = (Checkout { top: dir.to_owned() }, dialect_of(dir));
    let mut locator = Locator::new(&files, dialect);
    let config =
        from_tree(Tree::load_located(&files, Path::new(""), dialect, |caller, calls| locator.locate(caller, calls))?)?;
    providers::check_versions(&config, &Installation::open(dir, dialect)?.versions(), dialect)?;
    Ok(config)
}

pub fn from_saved(files: &InMemory, dialect: Dialect, folders: &BTreeMap<String, PathBuf>) -> Result<Config> {
    let locate = |_: &config::Module, calls: &[String]| Result::Ok(folders.get(&calls.join(".")).cloned());
    from_tree(Tree::load_located(files, Path::new(""), dialect, locate)?)
}

fn from_tree(tree: Tree) -> Result<Config> {
    let mut by_folder: HashMap<String, Arc<Module>> = HashMap::new();
    let mut config = Config::assemble(|path, _| {
        let (written, folder) =
            tree.module(&path.0).zip(tree.path_to(&path.0)).ok_or_else(|| error!("{path} is missing"))?;
        if !by_folder.contains_key(folder) {
            check_has_files(written, path, tree.dialect)?;
            by_folder.insert(folder.to_owned(), Arc::new(module::read(written, tree.dialect)?));
        }
        Ok((folder.to_owned(), Arc::clone(&by_folder[folder])))
    })?;
    providers::check_passing(&config)?;
    config.dialect = Some(tree.dialect);
    config.tree = Some(tree);
    Ok(config)
}

/// Taken for an empty module, a missing one would have all its objects destroyed.
fn check_has_files(written: &config::Module, path: &ModulePath, dialect: Dialect) -> Result<()> {
    let (folder, program) = (written.folder.display(), dialect.program());
    match (written.files.is_empty(), path.is_root()) {
        (false, _) => Ok(()),
        (true, true) => fail!("no configuration: {program} initialised this folder, and it reads none of its files"),
        (true, false) => fail!("{path} has no configuration files in {folder}; mend `source`, or run `{program} init`"),
    }
}
