//! The parts of a repository that a plan may depend on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Paths are from the top of the repository.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum UsedFiles {
    /// The files in and below a module's folder, except those of other modules.
    Module(PathBuf),
    /// A file, or a folder with all that is in it.
    Path(PathBuf),
    /// A path of which only the folder that it starts with and the text that it ends with are known.
    Within { folder: PathBuf, ending: String },
    /// What any other string would name if it were a path.
    Mentioned(PathBuf),
    /// The files of values and of versions in the folders above a root, which a wrapper may use.
    Above(PathBuf),
    /// A path of which nothing is known.
    Anywhere,
}

/// What the sources of one root use.
#[derive(Default)]
pub struct Uses {
    pub files: BTreeSet<UsedFiles>,
    /// Those of the files that `templatefile` reads.
    pub templates: BTreeSet<UsedFiles>,
    /// The words that start with `..`, which a module may join to a folder of its own.
    pub climbing: BTreeSet<String>,
    /// The Terragrunt units whose outputs or inputs it may read.
    pub dependencies: BTreeSet<PathBuf>,
}

impl Uses {
    pub fn add(&mut self, used: UsedFiles) {
        self.files.insert(used);
    }

    /// The paths that are known in full.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter_map(|used| match used {
            UsedFiles::Path(path) | UsedFiles::Mentioned(path) => Some(path.as_path()),
            _ => None,
        })
    }

    /// The folders in which it reads files of unknown names.
    pub fn searched_folders(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter_map(|used| match used {
            UsedFiles::Within { folder, .. } => Some(folder.as_path()),
            _ => None,
        })
    }

    /// The folders to which the sources may join a value.
    pub fn open_folders(&self) -> BTreeSet<PathBuf> {
        // `path.module` stands by itself in `format` and `join`.
        let modules = self.paths().filter(|path| self.files.contains(&UsedFiles::Module(path.to_path_buf())));
        self.searched_folders().chain(modules).map(Path::to_owned).collect()
    }
}
