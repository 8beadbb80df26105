//! The configuration: the `.tf` files or the `main.json` of each module, and the tree of module calls.

mod actions;
mod blocks;
mod terraform;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use actions::{ActionAddress, ActionReference, Event, Trigger};
pub use blocks::*;
pub use terraform::{Constraints, data_folder, dialect_of, followed_version};

use super::v1::main_json::parse_module;
use super::{disk, edition_of, limits};
use crate::address::{Address, ModulePath, ModuleStep};
use crate::config::{Dialect, InMemory, Tree};
use crate::lang::Edition;
use crate::lang::error::{At, Result, error, fail};
use crate::os::{files, paths};

pub const FILE_NAME: &str = "main.json";
const EMPTY: &str = r#"{"resources": []}"#;

/// A position in [`Config::modules`].
pub type ModuleId = usize;
pub const ROOT: ModuleId = 0;

/// Stored as the text of its files, so a saved plan needs none of them on disk.
#[derive(Debug)]
pub struct Config {
    /// The root, then one entry for each call, parents first.
    pub modules: Vec<CalledModule>,
    /// The text of each `main.json`, by its folder.
    pub sources: BTreeMap<String, String>,
    /// Whose `.tf` files these are; `None` for a `main.json`.
    pub dialect: Option<Dialect>,
    /// Those files as they were loaded.
    pub tree: Option<Tree>,
}

/// A module in its place in the tree.
#[derive(Debug)]
pub struct CalledModule {
    pub body: Arc<Module>,
    /// Without keys.
    pub path: ModulePath,
    /// Relative to the root module's folder.
    pub folder: String,
    /// The calling module, and the call's position in it.
    pub caller: Option<(ModuleId, usize)>,
    pub children: HashMap<String, ModuleId>,
}

impl CalledModule {
    pub fn address_of(&self, resource: &Resource) -> Address {
        resource.address(self.path.clone(), None)
    }

    pub fn file(&self) -> String {
        file_in(&self.folder)
    }
}

impl Config {
    pub fn load(dir: &Path) -> Result<Self> {
        if edition_of(dir) == Edition::Terraform {
            return terraform::load(dir);
        }
        Self::of_main_json(|folder| {
            let file = file_in(folder);
            disk::if_present(files::read_text(&dir.join(&file), limits::FILE_BYTES)).at(&file)?.ok_or_else(|| {
                let place = std::path::absolute(dir.join(folder)).unwrap_or_default();
                error!("no configuration: there is no {FILE_NAME} in {}", place.display())
            })
        })
    }

    pub fn from_sources(mut sources: BTreeMap<String, String>) -> Result<Self> {
        Self::of_main_json(|folder| sources.remove(folder).ok_or_else(|| error!("a module is missing")))
    }

    /// `folders` has the folder of each module, by the names of the calls that lead to it, joined by dots.
    pub fn from_saved_files(files: &InMemory, dialect: Dialect, folders: &BTreeMap<String, PathBuf>) -> Result<Self> {
        terraform::from_saved(files, dialect, folders)
    }

    /// What is left to destroy by when the configuration is gone.
    pub fn empty() -> Result<Self> {
        Self::of_main_json(|_| Ok(EMPTY.to_owned()))
    }

    /// `read` gives the text of the `main.json` in a folder.
    fn of_main_json(mut read: impl FnMut(&str) -> Result<String>) -> Result<Self> {
        let (mut sources, mut parsed) = (BTreeMap::new(), HashMap::new());
        let config = Self::assemble(|path, folder| {
            if !parsed.contains_key(&folder) {
                let text = if path.is_root() { read(&folder) } else { read(&folder).at(path) }?;
                parsed.insert(folder.clone(), Arc::new(parse_module(&text).at(file_in(&folder))?));
                sources.insert(folder.clone(), text);
            }
            let body = Arc::clone(&parsed[&folder]);
            Ok((folder, body))
        })?;
        Ok(Self { sources, ..config })
    }

    /// `read` is given a module's path and where its `source` leads if it is local. It returns its folder and blocks.
    fn assemble(mut read: impl FnMut(&ModulePath, String) -> Result<(String, Arc<Module>)>) -> Result<Self> {
        let mut config = Self { modules: Vec::new(), sources: BTreeMap::new(), dialect: None, tree: None };
        let mut pending = vec![(ModulePath::default(), ".".to_owned(), None)];
        let mut blocks = 0;
        while let Some((path, folder, caller)) = pending.pop() {
            let (folder, body) = read(&path, folder)?;
            let id = config.modules.len();
            blocks += body.block_count();
            if blocks > limits::BLOCKS {
                fail!("the configuration and its modules have more than the limit of {} blocks", limits::BLOCKS);
            }
            if path.0.len() > limits::MODULE_DEPTH {
                fail!(
                    "{path}: modules nest more than the limit of {} deep; does one call itself?",
                    limits::MODULE_DEPTH
                );
            }
            if let Some(import) = body.imports.first().filter(|_| !path.is_root()) {
                let place = import.location.0.as_ref().map_or_else(|| file_in(&folder), ToString::to_string);
                fail!("{place}: `import` is allowed only in the root module");
            }
            for (position, call) in body.calls.iter().enumerate().rev() {
                let mut inner = path.clone();
                inner.0.push(ModuleStep::new(&call.name, None));
                pending.push((inner, paths::join(&folder, &call.source.replace('\\', "/")), Some((id, position))));
            }
            if let (Some((parent, _)), Some(step)) = (caller, path.0.last()) {
                config.modules[parent].children.insert(step.name.to_string(), id);
            }
            config.modules.push(CalledModule { body, path, folder, caller, children: HashMap::new() });
        }
        Ok(config)
    }

    pub fn edition(&self) -> Edition {
        if self.dialect.is_some() { Edition::Terraform } else { Edition::MainJson }
    }

    pub fn root(&self) -> &Module {
        &self.modules[ROOT].body
    }

    /// The call that made a module, and the module that holds the call.
    pub fn call_of(&self, module: ModuleId) -> Option<(ModuleId, &Call)> {
        let (parent, position) = self.modules[module].caller?;
        Some((parent, &self.modules[parent].body.calls[position]))
    }

    /// Keys in `path` are ignored.
    pub fn module_at(&self, path: &ModulePath) -> Option<ModuleId> {
        path.names().try_fold(ROOT, |module, name| self.modules[module].children.get(name).copied())
    }

    /// The block that declares `address`, whatever its keys.
    pub fn resource_at(&self, address: &Address) -> Option<&Resource> {
        let body = &self.modules[self.module_at(&address.module)?].body;
        body.resources.get(body.position_of(address)?)
    }
}

fn file_in(folder: &str) -> String {
    if folder == "." { FILE_NAME.to_owned() } else { format!("{folder}/{FILE_NAME}") }
}
