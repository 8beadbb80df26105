//! The files as they were where HEAD left another branch.
//!
//! They are read as the checkout with its changes undone. So uncommitted edits count, and a file that git ignores,
//! such as a generated `provider.tf`, is the same on both sides.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{GitError, MOST_LINKS, commit, line, run};
use crate::config::{Checkout, Files, normalize};
use crate::source::ChangedFiles;

pub struct MergeBase {
    pub checkout: Checkout,
    pub changed: Arc<ChangedFiles>,
    /// What the other branch has changed since.
    pub ahead: ChangedFiles,
    was: BTreeMap<PathBuf, Was>,
}

/// What a changed path held at the base.
enum Was {
    Nothing,
    /// Nothing, and git has not been told of it since.
    Untracked,
    File {
        blob: String,
    },
    Link {
        blob: String,
    },
    Submodule,
}

/// The id of the commit at which HEAD left `reference`.
pub fn merge_base(dir: &Path, reference: &str) -> Result<String, GitError> {
    match line(dir, &["merge-base", &commit(dir, reference)?, "HEAD"]) {
        Err(GitError::Failed(said)) if said.is_empty() => {
            let is_shallow = line(dir, &["rev-parse", "--is-shallow-repository"])? == "true";
            let reference = reference.to_owned();
            Err(if is_shallow { GitError::Shallow(reference) } else { GitError::Unrelated(reference) })
        }
        other => other,
    }
}

impl MergeBase {
    pub fn of(checkout: &Checkout, reference: &str) -> Result<Self, GitError> {
        let top = &checkout.top;
        let base = merge_base(top, reference)?;
        let mut was: BTreeMap<_, _> = untracked(top)?.into_iter().map(|path| (path, Was::Untracked)).collect();
        let options = ["diff", "--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty", &base, "--"];
        let listing = run(top, &options)?;
        for [summary, path] in fields(&listing).as_chunks().0 {
            was.insert(path.into(), Was::from_summary(summary));
        }
        let ahead =
            run(top, &["diff-tree", "-r", "--name-only", "-z", "--no-renames", &base, &commit(top, reference)?, "--"])?;
        let ahead = ChangedFiles(fields(&ahead).into_iter().map(PathBuf::from).collect());
        let changed = Arc::new(ChangedFiles(was.keys().cloned().collect()));
        Ok(Self { checkout: checkout.clone(), changed, ahead, was })
    }

    pub fn is_untracked(&self, path: &Path) -> bool {
        matches!(self.was.get(path), Some(Was::Untracked))
    }

    pub fn was_link_or_submodule(&self, path: &Path) -> bool {
        matches!(self.was.get(path), Some(Was::Link { .. } | Was::Submodule))
    }

    /// All that git does not track at this moment, ignored or not. A folder that holds nothing else stands for it all.
    pub fn outside_git(&self) -> Result<BTreeSet<PathBuf>, GitError> {
        let options = ["ls-files", "--others", "--directory", "--no-empty-directory", "-z"];
        Ok(fields(&run(&self.checkout.top, &options)?).into_iter().map(PathBuf::from).collect())
    }

    fn is_in_moved_submodule(&self, path: &Path) -> bool {
        path.ancestors().any(|above| matches!(self.was.get(above), Some(Was::Submodule)))
    }

    fn blob(&self, id: &str) -> io::Result<Vec<u8>> {
        run(&self.checkout.top, &["cat-file", "blob", id]).map_err(io::Error::other)
    }
}

impl Was {
    /// Reads `:OLD_MODE NEW_MODE OLD_BLOB NEW_BLOB STATUS`.
    fn from_summary(summary: &str) -> Self {
        let mut words = summary.split(' ');
        let mode = words.next();
        let blob = words.nth(1).unwrap_or_default().to_owned();
        match mode {
            Some(":000000") | None => Self::Nothing,
            Some(":120000") => Self::Link { blob },
            Some(":160000") => Self::Submodule,
            Some(_) => Self::File { blob },
        }
    }
}

/// Untracked files of values are left out: a pipeline writes those, and they would excuse every reader of a variable.
fn untracked(top: &Path) -> Result<Vec<PathBuf>, GitError> {
    let mut arguments = vec!["ls-files", "--others", "--exclude-standard", "-z"];
    for pattern in [".terraform/", ".terragrunt-cache/", "*.tfvars", "*.tfvars.json"] {
        arguments.extend(["--exclude", pattern]);
    }
    let listing = run(top, &arguments)?;
    Ok(fields(&listing).into_iter().map(PathBuf::from).collect())
}

fn fields(listing: &[u8]) -> Vec<String> {
    let fields = listing.split(|byte| *byte == 0).filter(|field| !field.is_empty());
    fields.map(|field| String::from_utf8_lossy(field).into_owned()).collect()
}

impl Files for MergeBase {
    fn top(&self) -> &Path {
        &self.checkout.top
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let folder = self.checkout.relative(folder);
        if self.is_in_moved_submodule(&folder) {
            return Ok(Vec::new());
        }
        let mut names: BTreeSet<_> = self.checkout.list(&folder)?.into_iter().collect();
        for path in self.changed.under(&folder).filter(|path| path.parent() == Some(&folder)) {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            match self.was.get(path) {
                Some(Was::File { .. } | Was::Link { .. }) => names.insert(name),
                _ => names.remove(&name),
            };
        }
        Ok(names.into_iter().collect())
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        let mut path = file.to_owned();
        for _ in 0..MOST_LINKS {
            match self.was.get(&path).or_else(|| self.was.get(&self.checkout.relative(&path))) {
                Some(Was::File { blob }) => return self.blob(blob),
                Some(Was::Link { blob }) => {
                    let target = self.blob(blob)?;
                    let folder = path.with_file_name("");
                    path = normalize(&folder.join(&*String::from_utf8_lossy(&target)));
                }
                _ => break,
            }
        }
        self.checkout.read(&path)
    }
}
