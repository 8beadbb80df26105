//! Finds the root modules under a folder: those that have a state of their own, and are not only called by others.

mod removed;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

pub use removed::removed;
use walkdir::WalkDir;

use crate::config::terragrunt::{STACK_FILE, UNIT_FILES, Unit, templates_of_stack};
use crate::config::{Checkout, Dialect, Files, Module, is_module_file, normalize};
use crate::os::encoding;

/// Where Terragrunt generates the units of a stack.
pub const STACK_FOLDER: &str = ".terragrunt-stack";
const BUILT_IN_FILE: &str = "main.json";
const STATE_FILES: [&str; 2] = ["terraform.tfstate", "state.json"];

/// What a root is written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Terraform,
    /// It has files that only OpenTofu reads.
    OpenTofu,
    Terragrunt,
    BuiltIn,
}

#[derive(Default)]
pub struct Search {
    /// By absolute path. A folder that cannot be read may hide roots, so it is listed with its error.
    pub roots: BTreeMap<PathBuf, Result<Language, String>>,
    /// The folders with sources that were taken for child modules or shared configuration.
    pub skipped: Vec<PathBuf>,
}

/// The Terragrunt stacks under some folders.
pub struct Stacks {
    /// The folders whose units must be generated.
    pub folders: BTreeSet<PathBuf>,
    /// The units and stacks that those copy, which are not deployed themselves.
    templates: HashSet<PathBuf>,
}

impl Stacks {
    /// A folder that cannot be read is left for [`find`] to report.
    pub fn under(tops: &[PathBuf]) -> Self {
        // Terragrunt generates the stacks inside a stack by itself.
        let is_written =
            |entry: &walkdir::DirEntry| is_searched(entry) && (entry.depth() == 0 || entry.file_name() != STACK_FOLDER);
        let entries = tops.iter().flat_map(|top| WalkDir::new(top).into_iter().filter_entry(is_written)).flatten();
        let files = entries.filter(|entry| entry.file_name() == STACK_FILE);
        let mut folders: BTreeSet<_> = files.filter_map(|file| Some(file.path().parent()?.to_owned())).collect();
        let mut templates = HashSet::new();
        for folder in &folders {
            let (checkout, inside) = in_repository(folder);
            let copied = templates_of_stack(&checkout, inside).unwrap_or_default();
            templates.extend(copied.into_iter().map(|template| normalize(&checkout.top.join(template))));
        }
        folders.retain(|folder| !templates.contains(folder));
        Self { folders, templates }
    }
}

/// `tops` are absolute and without links. They are searched together, since one may hold another's modules.
pub fn find(tops: &[PathBuf], stacks: &Stacks) -> Search {
    let mut search = Search::default();
    let mut folders: BTreeMap<PathBuf, Folder> = BTreeMap::new();
    for top in tops {
        for entry in WalkDir::new(top).into_iter().filter_entry(is_searched) {
            match entry {
                Ok(entry) => note_file(&mut folders, top, entry.path(), Path::is_file),
                Err(error) => {
                    let folder = error.path().unwrap_or(top).to_owned();
                    search.roots.insert(folder, Err(format!("cannot read it: {error}")));
                }
            }
        }
    }
    classify(folders, stacks, Sources::OnDisk, &mut search);
    search
}

/// Tells the roots from the other folders.
fn classify(folders: BTreeMap<PathBuf, Folder>, stacks: &Stacks, sources: Sources<'_>, search: &mut Search) {
    let with_language = |(path, folder): (PathBuf, Folder)| Some((folder.language(&path, sources)?, path, folder));
    let folders: Vec<_> = folders.into_iter().filter_map(with_language).collect();
    let mut called = HashSet::new();
    for (language, path, _) in &folders {
        called.extend(sources.calls(*language, path).into_iter().filter(|child| child != path));
    }
    for (position, (language, path, folder)) in folders.iter().enumerate() {
        let is_root = if stacks.templates.contains(path) {
            folder.has_state_file()
        } else if *language == Language::Terragrunt {
            let mut below = folders.iter().skip(position + 1).take_while(|(_, other, _)| other.starts_with(path));
            !below.any(|(language, ..)| *language == Language::Terragrunt) || folder.deploys_something(path, sources)
        } else if called.contains(path) {
            folder.has_state_file() || sources.module(path).is_some_and(|module| module.has_backend)
        } else {
            // One that does not parse may be a root, and the engine will say what is wrong with it.
            let stands_alone = |module: Module| module.has_backend || module.configures_a_provider();
            !folder.is_in_library || folder.has_state_file() || sources.module(path).is_none_or(stands_alone)
        };
        if is_root {
            search.roots.insert(path.clone(), Ok(*language));
        } else {
            search.skipped.push(path.clone());
        }
    }
}

fn is_searched(entry: &walkdir::DirEntry) -> bool {
    entry.depth() == 0 || is_searched_name(&entry.file_name().to_string_lossy())
}

fn is_searched_name(name: &str) -> bool {
    name == STACK_FOLDER || !(name.starts_with('.') || name == "node_modules")
}

/// Whether a folder with this file is a module or a unit.
pub(super) fn is_source(name: &str) -> bool {
    is_module_file(name) || UNIT_FILES.contains(&name) || name == BUILT_IN_FILE
}

/// The files of one folder that tell what it is.
struct Folder {
    names: Vec<String>,
    /// It lies in a folder called `modules`, where people keep what other repositories call.
    is_in_library: bool,
}

fn note_file(folders: &mut BTreeMap<PathBuf, Folder>, top: &Path, file: &Path, exists: impl Fn(&Path) -> bool) {
    let Some(folder) = file.parent() else { return };
    let Some(name) = file.file_name().and_then(|name| name.to_str()) else { return };
    let tells = is_source(name) || STATE_FILES.contains(&name);
    if tells
        && exists(file)
        && let Ok(inside) = folder.strip_prefix(top)
    {
        let fresh = || Folder { names: Vec::new(), is_in_library: inside.iter().any(|part| part == "modules") };
        folders.entry(folder.to_owned()).or_insert_with(fresh).names.push(name.to_owned());
    }
}

impl Folder {
    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|found| found == name)
    }

    fn has_state_file(&self) -> bool {
        STATE_FILES.iter().any(|name| self.has(name))
    }

    fn language(&self, path: &Path, sources: Sources<'_>) -> Option<Language> {
        if UNIT_FILES.iter().any(|name| self.has(name)) {
            Some(Language::Terragrunt)
        } else if self.names.iter().any(|name| name.ends_with(".tofu") || name.ends_with(".tofu.json")) {
            Some(Language::OpenTofu)
        } else if self.names.iter().any(|name| is_module_file(name)) {
            Some(Language::Terraform)
        } else {
            // Other tools have a `main.json` too; that of an Azure template also lists resources.
            let is_ours = |text: &str| text.contains("\"resources\"") && !text.contains("\"contentVersion\"");
            let is_built_in = self.has(BUILT_IN_FILE) && (self.has_state_file() || is_ours(&sources.main_json(path)));
            is_built_in.then_some(Language::BuiltIn)
        }
    }

    /// A `terragrunt.hcl` above other units that does not is the configuration that they include.
    fn deploys_something(&self, path: &Path, sources: Sources<'_>) -> bool {
        self.names.iter().any(|name| is_module_file(name))
            || sources.unit(path).is_none_or(|unit| unit.names_a_module())
    }
}

/// Where the files of a folder are read. All paths are absolute.
#[derive(Clone, Copy)]
enum Sources<'s> {
    OnDisk,
    Earlier(&'s dyn Files),
}

impl Sources<'_> {
    /// Gives `read` the repository around `folder`, and the folder's path in it.
    fn open<T>(self, folder: &Path, read: impl FnOnce(&dyn Files, &Path) -> T) -> T {
        match self {
            Self::Earlier(files) => read(files, folder.strip_prefix(files.top()).unwrap_or(folder)),
            Self::OnDisk => {
                let (checkout, inside) = in_repository(folder);
                read(&checkout, inside)
            }
        }
    }

    /// `None` if it does not parse.
    fn module(self, folder: &Path) -> Option<Module> {
        self.open(folder, |files, _| Module::load(files, folder, Dialect::OpenTofu).ok())
    }

    /// `None` if it does not parse.
    fn unit(self, folder: &Path) -> Option<Unit> {
        self.open(folder, |files, inside| {
            let mut unit = Unit::load(files, inside).ok()?;
            unit.module = unit.module.map(|module| normalize(&files.top().join(module)));
            Some(unit)
        })
    }

    /// Empty if it cannot be read; the engine will say why.
    fn main_json(self, folder: &Path) -> String {
        let bytes = self.open(folder, |files, inside| files.read(&inside.join(BUILT_IN_FILE)));
        bytes.ok().and_then(|bytes| encoding::decode(bytes).ok()).unwrap_or_default()
    }

    /// The folders that this one uses as modules. One that does not parse calls nothing, and fails when it is planned.
    fn calls(self, language: Language, folder: &Path) -> Vec<PathBuf> {
        match language {
            Language::Terraform | Language::OpenTofu => {
                let module = self.module(folder).unwrap_or_default();
                module.calls().filter_map(|call| module.called_folder(call)).collect()
            }
            Language::Terragrunt => self.unit(folder).and_then(|unit| unit.module).into_iter().collect(),
            Language::BuiltIn => {
                let config: serde_json::Value = serde_json::from_str(&self.main_json(folder)).unwrap_or_default();
                let local = |source: &str| normalize(&folder.join(source.replace('\\', "/")));
                built_in_sources(&config).into_iter().map(local).collect()
            }
        }
    }
}

/// The `source` of each module that a `main.json` calls.
pub(super) fn built_in_sources(config: &serde_json::Value) -> Vec<&str> {
    let calls = config.get("modules").and_then(|calls| calls.as_array()).into_iter().flatten();
    calls.filter_map(|call| call.get("source")?.as_str()).collect()
}

/// The files of the repository around `folder`, and the folder's path in it.
fn in_repository(folder: &Path) -> (Checkout, &Path) {
    let top = folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder);
    (Checkout { top: top.to_owned() }, folder.strip_prefix(top).unwrap_or(folder))
}
