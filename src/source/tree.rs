//! A root module with the local modules that it calls, and where in them a resource is written.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::block::BlockId;
use super::files::{Files, SourceError, path_between};
use super::module::{Dialect, Module, Statement};
use super::terragrunt::{self, RemoteUnit};
use crate::address::{Address, ModuleStep, Pattern, PatternSet};

pub struct Tree {
    /// One for each folder, the root first.
    modules: Vec<Loaded>,
    pub(super) dialect: Dialect,
    /// Set when the root module itself has no sources here.
    pub(super) remote_root: Option<RemoteUnit>,
}

pub(super) struct Loaded {
    pub module: Module,
    /// The position in the tree of each local module called.
    calls: HashMap<String, usize>,
    /// What the module's statements name, and for each pattern its statement's position.
    named: (PatternSet, Vec<usize>),
}

/// What the sources hold for a module.
pub(super) enum Lookup<'t> {
    Local(&'t Module),
    /// It comes from a registry or another repository, or is inside one that does.
    Remote,
    Undeclared,
}

/// A line of a file, whose path is relative to the top of the repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place<'t> {
    pub file: &'t Path,
    pub line: usize,
}

impl Tree {
    pub fn load(files: &dyn Files, folder: &Path, dialect: Dialect) -> Result<Self, SourceError> {
        let root = Module::load(files, folder, dialect)?;
        let remote_root = if root.blocks.is_empty() { terragrunt::remote_unit(files, folder)? } else { None };
        let mut positions = HashMap::from([(root.folder.clone(), 0)]);
        let mut waiting = std::collections::VecDeque::from([root]);
        let mut modules = Vec::new();
        while let Some(module) = waiting.pop_front() {
            let mut calls = HashMap::new();
            for call in module.blocks() {
                let (BlockId::Call(name), Some(folder)) = (call, module.called_folder(call)) else { continue };
                let fresh = positions.len();
                let position = *positions.entry(folder.clone()).or_insert(fresh);
                if position == fresh {
                    waiting.push_back(Module::load(files, &folder, dialect)?);
                }
                calls.insert(name.clone(), position);
            }
            modules.push(Loaded { named: named_by(&module.statements), module, calls });
        }
        Ok(Self { modules, dialect, remote_root })
    }

    /// Whether this is a Terragrunt unit whose module is elsewhere.
    pub fn is_remote(&self) -> bool {
        self.remote_root.is_some()
    }

    pub fn is_empty(&self) -> bool {
        !self.is_remote() && self.modules().all(|module| module.blocks.is_empty() && module.statements.is_empty())
    }

    /// Whether the resource has a block, or may have one in a module from elsewhere.
    pub fn declares(&self, address: &Address) -> bool {
        match self.lookup(&address.module.0) {
            Lookup::Local(module) => module.blocks.contains_key(&address.into()),
            Lookup::Remote => true,
            Lookup::Undeclared => false,
        }
    }

    /// The folder of the root module.
    pub fn folder(&self) -> &Path {
        self.modules.first().map_or(Path::new(""), |root| &root.module.folder)
    }

    pub(super) fn modules(&self) -> impl Iterator<Item = &Module> {
        self.modules.iter().map(|loaded| &loaded.module)
    }

    /// The local modules on the way to `path`, the root first.
    fn along(&self, path: &[ModuleStep]) -> impl Iterator<Item = &Loaded> {
        let mut steps = path.iter();
        std::iter::successors(self.modules.first(), move |at| self.modules.get(*at.calls.get(&steps.next()?.name)?))
    }

    pub(super) fn lookup(&self, path: &[ModuleStep]) -> Lookup<'_> {
        let Some((depth, last)) = self.along(path).enumerate().last() else { return Lookup::Undeclared };
        match path.get(depth) {
            _ if self.is_remote() => Lookup::Remote,
            None => Lookup::Local(&last.module),
            Some(step) if last.module.blocks.contains_key(&BlockId::Call(step.name.clone())) => Lookup::Remote,
            Some(_) => Lookup::Undeclared,
        }
    }

    /// The local module at `path`.
    pub fn module(&self, path: &[ModuleStep]) -> Option<&Module> {
        if let Lookup::Local(module) = self.lookup(path) { Some(module) } else { None }
    }

    /// Where `module` is as `path.module` spells it, from the root module's folder.
    pub(super) fn path_to(&self, module: &Module) -> PathBuf {
        let path = path_between(self.folder(), &module.folder);
        if path.as_os_str().is_empty() { ".".into() } else { path }
    }

    /// The `moved`, `removed` and `import` blocks that name `address` or something around it.
    pub(super) fn statements_on(&self, address: &Address) -> Vec<&Statement> {
        let mut found = Vec::new();
        for (depth, loaded) in self.along(&address.module.0).enumerate().filter(|(_, at)| !at.named.0.is_empty()) {
            let mut inside = address.clone();
            inside.module.0.drain(..depth);
            let (patterns, owners) = &loaded.named;
            let covering = patterns.covering(&inside).into_iter();
            found.extend(covering.filter_map(|pattern| loaded.module.statements.get(*owners.get(pattern)?)));
        }
        found
    }

    /// The line of `attribute`, else of the resource's block. For a resource that has no block here, the statement
    /// that names it or the nearest module call.
    pub fn locate(&self, address: &Address, attribute: Option<&str>) -> Option<Place<'_>> {
        if let Some(unit) = &self.remote_root {
            return Some(Place { file: &unit.file, line: unit.line });
        }
        let path = &address.module.0;
        if let Some(block) = self.module(path).and_then(|module| module.blocks.get(&address.into())) {
            return Some(match attribute.and_then(|name| block.arguments.get(name)) {
                Some(placed) => Place { file: &placed.file, line: placed.argument.line },
                None => Place { file: &block.file, line: block.line },
            });
        }
        if let Some(statement) = self.statements_on(address).first() {
            return Some(Place { file: &statement.file, line: statement.block.line });
        }
        let calls = self.along(path).zip(path);
        let call = calls.filter_map(|(at, step)| at.module.blocks.get(&BlockId::Call(step.name.clone()))).last()?;
        Some(Place { file: &call.file, line: call.line })
    }
}

fn named_by(statements: &[Statement]) -> (PatternSet, Vec<usize>) {
    let named = statements.iter().enumerate().flat_map(|(position, statement)| {
        let ends = ["from", "to"].into_iter().filter_map(|end| statement.block.arguments.get(end));
        ends.filter_map(move |end| Some((end.expr.as_address()?.parse::<Pattern>().ok()?, position)))
    });
    let (patterns, owners) = named.unzip();
    (PatternSet::new(patterns), owners)
}
