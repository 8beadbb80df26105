//! A root module with the modules that it calls.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::block::{Block, BlockId};
use super::files::{Files, SourceError, normalize, path_between};
use super::manifest::Manifest;
use super::module::{Dialect, Module};
use super::terragrunt::{RemoteUnit, Unit};
use crate::address::{Address, ModuleStep};

#[derive(Clone)]
pub struct Tree {
    /// The root first.
    modules: Vec<Loaded>,
    pub dialect: Dialect,
    /// Set when the root module itself has no sources here.
    pub remote_root: Option<RemoteUnit>,
}

#[derive(Clone)]
struct Loaded {
    module: Arc<Module>,
    /// The names of the calls by which it was first reached.
    reached_by: Vec<ModuleStep>,
    /// Its `path.module`.
    path: String,
    /// Whether the repository holds it, rather than a registry or another repository.
    is_own: bool,
    /// The position in the tree of each called module that has sources.
    calls: HashMap<String, usize>,
}

/// What the sources hold for a module.
pub enum Lookup<'t> {
    Sources(&'t Module),
    /// It comes from a registry or another repository, or is inside one that does, and is not installed.
    Remote,
    Undeclared,
}

/// Shows nothing of the sources, which hold secrets.
impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tree").field("dialect", &self.dialect).finish_non_exhaustive()
    }
}

impl Loaded {
    fn root(module: Module) -> Self {
        Self { module: module.into(), reached_by: Vec::new(), path: ".".into(), is_own: true, calls: HashMap::new() }
    }

    fn way_to(&self, call: &str) -> Vec<ModuleStep> {
        [&self.reached_by[..], &[ModuleStep::new(call, None)]].concat()
    }

    fn child(&self, call: &str, module: Arc<Module>, root_folder: &Path) -> Self {
        let path = path_between(root_folder, &module.folder).to_string_lossy().replace('\\', "/");
        let path = if path.is_empty() { ".".to_owned() } else { path };
        let is_own = self.is_own && self.module.called_folder(call).is_some();
        Self { module, reached_by: self.way_to(call), path, is_own, calls: HashMap::new() }
    }
}

impl Tree {
    /// The root module in `folder` and the modules that it calls by relative paths, each folder once.
    pub fn load(files: &dyn Files, folder: &Path, dialect: Dialect) -> Result<Self, SourceError> {
        let root = Module::load(files, folder, dialect)?;
        let remote_root = if root.is_empty() { Unit::load(files, folder)?.remote() } else { None };
        let mut positions = HashMap::from([(folder.to_owned(), 0)]);
        let (mut waiting, mut modules) = (VecDeque::from([Loaded::root(root)]), Vec::new());
        while let Some(mut caller) = waiting.pop_front() {
            for call in Arc::clone(&caller.module).calls() {
                let Some(called) = caller.module.called_folder(call) else { continue };
                let fresh = positions.len();
                let position = *positions.entry(called.clone()).or_insert(fresh);
                if position == fresh {
                    waiting.push_back(caller.child(call, Module::load(files, &called, dialect)?.into(), folder));
                }
                caller.calls.insert(call.to_owned(), position);
            }
            modules.push(caller);
        }
        Ok(Self { modules, dialect, remote_root })
    }

    /// The root module in `folder` and every module that the manifest has a folder for, downloaded ones included.
    pub fn load_whole(
        files: &dyn Files,
        folder: &Path,
        dialect: Dialect,
        manifest: &Manifest,
    ) -> Result<Self, SourceError> {
        let locate = |_: &Module, calls: &[String]| Ok(manifest.folder(&calls.join(".")).map(Path::to_owned));
        Self::load_located(files, folder, dialect, locate)
    }

    /// The root module in `folder` and every module that `locate` has a folder for, relative to the root's.
    ///
    /// `locate` is given the calling module and the names of the calls that lead to the called one.
    pub fn load_located<E: From<SourceError>>(
        files: &dyn Files,
        folder: &Path,
        dialect: Dialect,
        mut locate: impl FnMut(&Module, &[String]) -> Result<Option<PathBuf>, E>,
    ) -> Result<Self, E> {
        let mut parsed: HashMap<PathBuf, Arc<Module>> = HashMap::new();
        let root = Loaded::root(Module::load(files, folder, dialect)?);
        let (mut waiting, mut modules) = (VecDeque::from([root]), Vec::new());
        while let Some(mut caller) = waiting.pop_front() {
            for call in Arc::clone(&caller.module).calls() {
                let calls: Vec<String> = caller.way_to(call).into_iter().map(|step| step.name.into()).collect();
                let Some(relative) = locate(&caller.module, &calls)? else { continue };
                let called = normalize(&folder.join(relative));
                let module = match parsed.get(&called) {
                    Some(module) => Arc::clone(module),
                    None => Module::load(files, &called, dialect)?.into(),
                };
                parsed.insert(called, Arc::clone(&module));
                waiting.push_back(caller.child(call, module, folder));
                caller.calls.insert(call.to_owned(), modules.len() + waiting.len());
            }
            modules.push(caller);
        }
        Ok(Self { modules, dialect, remote_root: None })
    }

    /// This tree, with the sources of its remote modules taken from `whole`.
    pub fn with_remote_modules(&self, whole: &Self) -> Self {
        let mut tree = self.clone();
        let offset = tree.modules.len();
        for caller in &mut tree.modules {
            for call in Arc::clone(&caller.module).calls() {
                let way = caller.way_to(call);
                if let Some(position) = whole.positions(&way).nth(way.len()) {
                    caller.calls.entry(call.to_owned()).or_insert(offset + position);
                }
            }
        }
        for mut borrowed in whole.modules.iter().cloned() {
            borrowed.is_own = false;
            for position in borrowed.calls.values_mut() {
                *position += offset;
            }
            tree.modules.push(borrowed);
        }
        tree
    }

    /// Whether this is a Terragrunt unit whose module is elsewhere.
    pub fn is_remote(&self) -> bool {
        self.remote_root.is_some()
    }

    pub fn is_empty(&self) -> bool {
        !self.is_remote() && self.own_modules().all(Module::is_empty)
    }

    pub fn calls_remote_modules(&self) -> bool {
        self.modules.iter().any(|loaded| loaded.module.calls().count() > loaded.calls.len())
    }

    /// Whether the resource has a block, or may have one in a module from elsewhere.
    pub fn declares(&self, address: &Address) -> bool {
        match self.lookup(&address.module.0) {
            Lookup::Sources(module) => module.span(&address.into()).is_some(),
            Lookup::Remote => true,
            Lookup::Undeclared => false,
        }
    }

    /// The folder of the root module.
    pub fn folder(&self) -> &Path {
        self.modules.first().map_or(Path::new(""), |root| &root.module.folder)
    }

    pub fn own_modules(&self) -> impl Iterator<Item = &Module> {
        self.modules.iter().filter(|loaded| loaded.is_own).map(|loaded| &*loaded.module)
    }

    fn positions(&self, path: &[ModuleStep]) -> impl Iterator<Item = usize> {
        let mut steps = path.iter();
        std::iter::successors(Some(0), move |at| self.modules.get(*at)?.calls.get(steps.next()?.name.as_str()).copied())
    }

    /// The modules with sources on the way to `path`, the root first.
    fn along(&self, path: &[ModuleStep]) -> impl Iterator<Item = &Loaded> {
        self.positions(path).filter_map(|position| self.modules.get(position))
    }

    /// How many steps of `path` stay in the repository's own modules.
    pub fn own_steps(&self, path: &[ModuleStep]) -> usize {
        self.along(path).skip(1).take_while(|loaded| loaded.is_own).count()
    }

    pub fn lookup(&self, path: &[ModuleStep]) -> Lookup<'_> {
        let Some((depth, last)) = self.along(path).enumerate().last() else { return Lookup::Undeclared };
        match path.get(depth) {
            _ if self.is_remote() => Lookup::Remote,
            None => Lookup::Sources(&last.module),
            Some(step) if last.module.span(&BlockId::from(step)).is_some() => Lookup::Remote,
            Some(_) => Lookup::Undeclared,
        }
    }

    /// The module at `path`, if it has sources.
    pub fn module(&self, path: &[ModuleStep]) -> Option<&Module> {
        if let Lookup::Sources(module) = self.lookup(path) { Some(module) } else { None }
    }

    /// The module at `path`, if the repository holds it.
    pub fn own_module(&self, path: &[ModuleStep]) -> Option<&Module> {
        self.module(path).filter(|_| self.own_steps(path) == path.len())
    }

    /// The value of `path.module` at `path`.
    pub fn path_to(&self, path: &[ModuleStep]) -> Option<&str> {
        self.along(path).nth(path.len()).filter(|_| !self.is_remote()).map(|loaded| loaded.path.as_str())
    }

    /// The repository's `moved`, `removed` and `import` blocks that name `address` or something around it.
    pub fn statements_on(&self, address: &Address) -> Vec<&Block> {
        let mut found = Vec::new();
        let own = self.along(&address.module.0).take_while(|loaded| loaded.is_own);
        for (depth, loaded) in own.enumerate().filter(|(_, loaded)| loaded.module.has_statements()) {
            let mut inside = address.clone();
            inside.module.0.drain(..depth);
            found.extend(loaded.module.statements_on(&inside));
        }
        found
    }
}
