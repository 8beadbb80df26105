//! The folder that the local provider acts under, and the rules that keep it there.
//!
//! Errors here never repeat the path, which may be sensitive; callers add it through a value that knows.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::engine::disk::if_present;
use crate::engine::state::OWN_FILES;
use crate::lang::error::{At, Result, error, fail};

const LONGEST_PATH: usize = 4096;

/// A path under the root in its one spelling: relative, with `/` and without `.` or `..`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RootedPath(String);

impl RootedPath {
    pub fn from_stored(spelling: String) -> Self {
        Self(spelling)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The folders around this place, nearest first, without the root.
    pub fn parents(&self) -> impl Iterator<Item = Self> {
        self.0.rmatch_indices('/').filter_map(|(end, _)| self.0.get(..end)).map(|parent| Self(parent.to_owned()))
    }

    pub fn contains(&self, other: &Self) -> bool {
        other.0.strip_prefix(&self.0).is_some_and(|rest| rest.starts_with('/'))
    }

    /// The places that sort between the ends of this range are those inside this one.
    pub fn inside(&self) -> std::ops::Range<Self> {
        Self(format!("{}/", self.0))..Self(format!("{}0", self.0))
    }

    /// Spells a relative path the one way; `None` if it leaves the root or is the root.
    pub fn from_relative(path: &Path) -> Option<Self> {
        let mut steps = Vec::new();
        for component in path.components() {
            match component {
                Component::Normal(name) => steps.push(name.to_str()?),
                Component::CurDir => {}
                Component::ParentDir => drop(steps.pop()?),
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        (!steps.is_empty()).then(|| Self(steps.join("/")))
    }
}

#[derive(Debug, Clone)]
pub struct Root {
    folder: PathBuf,
    /// The configuration's folder, which holds the state.
    home: PathBuf,
}

impl Root {
    /// `root` is relative to `dir`, and is `dir` itself when absent.
    pub fn new(dir: &Path, root: Option<&Path>) -> Result<Self> {
        let home = fs::canonicalize(dir).at(dir.display())?;
        let Some(root) = root else { return Ok(Self { folder: home.clone(), home }) };
        match fs::canonicalize(home.join(root)) {
            Ok(folder) if folder.is_dir() => Ok(Self { folder, home }),
            _ => fail!("the root {} is not a folder; create it, or give another with --root", root.display()),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// Judges a path by its text alone.
    pub fn place(&self, path: &str) -> Result<RootedPath> {
        if path.contains('\0') || path.len() > LONGEST_PATH {
            fail!("a path holds no NUL character and at most {LONGEST_PATH} bytes");
        }
        let path = Path::new(path);
        let place = RootedPath::from_relative(path.strip_prefix(&self.folder).unwrap_or(path));
        let place = place.ok_or_else(|| {
            error!("it is outside the root {}, or is the root; use a path inside it, or --root", self.folder.display())
        })?;
        let full = self.folder.join(&place.0);
        let name = full.strip_prefix(&self.home).ok().and_then(|inside| inside.iter().next()?.to_str());
        if name.is_some_and(|name| OWN_FILES.iter().any(|own| own.eq_ignore_ascii_case(name))) {
            fail!("the engine keeps its state there; choose another path");
        }
        Ok(place)
    }

    /// The full path, once no step of it is a symbolic link.
    pub fn resolve(&self, place: &RootedPath) -> Result<PathBuf> {
        // A stored place has not been through `place`.
        let place = self.place(&place.0)?;
        let mut full = self.folder.clone();
        for step in place.0.split('/') {
            full.push(step);
            if if_present(fs::symlink_metadata(&full)).at("cannot look at it")?.is_some_and(|found| found.is_symlink())
            {
                fail!("it is or goes through a symbolic link, which may lead outside the root; use the real path");
            }
        }
        Ok(full)
    }

    /// What is at `place` now, if anything.
    pub fn look(&self, place: &RootedPath) -> Result<Option<fs::Metadata>> {
        if_present(fs::symlink_metadata(self.resolve(place)?)).at("cannot look at it")
    }
}
