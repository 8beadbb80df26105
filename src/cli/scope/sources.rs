//! Finds the folder that a plan was made in.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use walkdir::WalkDir;

use super::belonging::{Fit, fit};
use crate::cli::inputs::Found;
use crate::config::terragrunt::{UNIT_FILES, Unit};
use crate::config::{Checkout, Dialect, Manifest, SourceError, Tree, is_module_file};
use crate::plan::Plan;
use crate::value::listed;

pub struct Sources {
    /// From the top of the repository: the root module's folder, or that of the Terragrunt unit that deploys it.
    pub folder: PathBuf,
    pub tree: Arc<Tree>,
}

#[derive(Debug, thiserror::Error)]
pub enum Missing {
    #[error("{0}")]
    Unreadable(Arc<SourceError>),
    #[error(
        "found no sources with this plan's resources and modules; pass the root module's folder with --chdir, and plan \
         again if blocks were added or removed since"
    )]
    NoneFits,
    #[error("the sources in {0} all fit this plan; choose with --chdir, or keep each plan in its root module's folder")]
    SeveralFit(String),
}

type Loaded = Result<Arc<Tree>, Arc<SourceError>>;

pub struct Finder {
    pub checkout: Checkout,
    /// `--chdir` or the working directory, from the top of the repository.
    start: PathBuf,
    is_start_given: bool,
    /// Many plans may share one root module.
    trees: Mutex<HashMap<(PathBuf, Dialect), Loaded>>,
    folders_below: OnceLock<BTreeSet<PathBuf>>,
}

impl Finder {
    pub fn new(chdir: Option<&Path>) -> io::Result<Self> {
        let start = chdir.unwrap_or(Path::new(".")).canonicalize()?;
        let checkout = Checkout::around(&start)?;
        Ok(Self {
            start: checkout.relative(&start),
            checkout,
            is_start_given: chdir.is_some(),
            trees: Mutex::default(),
            folders_below: OnceLock::new(),
        })
    }

    /// When the sources are `required`, other constants are tolerated and the folders below the start are searched.
    pub fn find(&self, found: &Found<'_, '_>, required: bool) -> Result<Sources, Missing> {
        // Only Terraform says whether a plan is complete.
        let guess = if found.plan.complete.is_some() { Dialect::Terraform } else { Dialect::OpenTofu };
        let dialect = found.plan.saved.map_or(guess, |saved| saved.sources.dialect);
        if let Some(root) = found.root {
            let folder = self.checkout.relative(root);
            let tree = self.load(&folder, dialect).map_err(Missing::Unreadable)?;
            return if tree.is_empty() { Err(Missing::NoneFits) } else { Ok(Sources { folder, tree }) };
        }
        let mut first_error = None;
        let mut with_other_constants = None;
        for folder in self.likely_folders(found) {
            match self.load(&folder, dialect) {
                Err(error) => first_error = first_error.or(Some(error)),
                Ok(tree) if tree.is_empty() && !(required && folder == self.start) => {}
                Ok(tree) => match fit(&tree, found.plan) {
                    Fit::Same => return Ok(Sources { folder, tree }),
                    Fit::SameBlocks => with_other_constants = with_other_constants.or(Some(Sources { folder, tree })),
                    Fit::Other => {}
                },
            }
        }
        if let Some(error) = first_error {
            return Err(Missing::Unreadable(error));
        }
        if !required {
            return Err(Missing::NoneFits);
        }
        with_other_constants.map_or_else(|| self.search(found, dialect), Ok)
    }

    /// The sources with those of the remote modules: from a saved plan, or else from `init` if they fit the plan.
    pub fn whole_tree(&self, own: &Tree, plan: &Plan<'_>) -> Option<Tree> {
        if !own.calls_remote_modules() {
            return None;
        }
        if let Some(saved) = plan.saved {
            return Some(saved.sources.clone());
        }
        let manifest = Manifest::installed(&self.checkout, own.folder())?;
        let installed = Tree::load_whole(&self.checkout, own.folder(), own.dialect, &manifest).ok()?;
        (fit(&installed, plan) != Fit::Other).then_some(installed)
    }

    /// A plan named `prod/app`, as in a Terragrunt tree of plans, belongs to the folder of that name.
    fn likely_folders(&self, found: &Found<'_, '_>) -> Vec<PathBuf> {
        let beside = found.path.and_then(|path| Some(self.checkout.relative(path.canonicalize().ok()?.parent()?)));
        let names = std::iter::successors(Some(found.name), |name| Some(name.split_once('/')?.1));
        let named = names.map(|name| self.checkout.relative(&self.start.join(name)));
        let given = self.is_start_given.then(|| self.start.clone());
        let mut folders: Vec<_> = given.into_iter().chain(beside).chain(named).chain([self.start.clone()]).collect();
        folders.dedup();
        folders
    }

    fn search(&self, found: &Found<'_, '_>, dialect: Dialect) -> Result<Sources, Missing> {
        let mut fitting = Vec::new();
        let mut unreadable = None;
        for folder in self.folders_below.get_or_init(|| self.walk()) {
            match self.load(folder, dialect) {
                // A remote module would fit any plan.
                Ok(tree) if tree.is_empty() || tree.is_remote() => {}
                Ok(tree) => {
                    let is_namesake = folder.file_name() == Path::new(found.name).file_name();
                    fitting.push(((fit(&tree, found.plan), is_namesake), Sources { folder: folder.clone(), tree }));
                }
                Err(error) => unreadable = unreadable.or(Some(error)),
            }
        }
        let best = fitting.iter().map(|(rank, _)| *rank).max().filter(|(fit, _)| *fit != Fit::Other);
        fitting.retain(|(rank, _)| Some(*rank) == best);
        if fitting.len() > 1 {
            return Err(Missing::SeveralFit(listed(fitting.iter().map(|(_, sources)| sources.folder.display()))));
        }
        match fitting.pop() {
            Some((_, sources)) => Ok(sources),
            None => Err(unreadable.map_or(Missing::NoneFits, Missing::Unreadable)),
        }
    }

    fn walk(&self) -> BTreeSet<PathBuf> {
        let is_open = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules")
        };
        let entries = WalkDir::new(self.checkout.top.join(&self.start)).into_iter().filter_entry(is_open).flatten();
        let is_source = |name: &str| is_module_file(name) || UNIT_FILES.contains(&name);
        let sources = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_source));
        sources.filter_map(|entry| Some(entry.path().parent()?.strip_prefix(&self.checkout.top).ok()?.into())).collect()
    }

    fn load(&self, folder: &Path, dialect: Dialect) -> Loaded {
        let root = Unit::load(&self.checkout, folder).map_err(Arc::new)?.module.unwrap_or_else(|| folder.to_owned());
        let trees = || self.trees.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (root.clone(), dialect);
        if let Some(loaded) = trees().get(&key) {
            return loaded.clone();
        }
        let loaded = Tree::load(&self.checkout, &root, dialect).map(Arc::new).map_err(Arc::new);
        trees().insert(key, loaded.clone());
        loaded
    }
}
