//! Finds the policy: the files named, or the nearest `plangate.toml`, on the disk or in a git commit.

use std::io;
use std::path::{Path, PathBuf};

use super::{Failure, terminal};
use crate::config::path_between;
use crate::external::git::{GitError, Snapshot};
use crate::policy::rego::{Disk, Files, MOST_FILES, RegoEntry};
use crate::policy::{self, FILE_NAME, LARGEST_FILE, Policy};

/// Not `plangate.json`, which is as likely to be a report.
const MISNAMED: [&str; 2] = [".plangate.toml", "plangate.toml.txt"];

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Policy")]
pub struct PolicyArgs {
    /// A TOML or JSON policy, or `strict`; repeatable [default: plangate.toml, here or in a folder above]
    #[arg(long = "policy", value_name = "FILE")]
    pub policies: Vec<PathBuf>,
    /// A folder or a file of conftest policies, or of their data; repeatable
    #[arg(long, value_name = "PATH")]
    pub rego: Vec<PathBuf>,
    /// Evaluate only this Rego package; repeatable [default: every package]
    #[arg(long = "rego-namespace", value_name = "NAME")]
    pub rego_namespaces: Vec<String>,
    /// Read the policy from this git commit, so that a pull request cannot loosen its own gate
    #[arg(long, value_name = "REF")]
    pub policy_ref: Option<String>,
}

impl PolicyArgs {
    /// The same files on the disk, whatever `--policy-ref` says.
    pub fn in_checkout(&self) -> Self {
        Self { policy_ref: None, ..self.clone() }
    }

    /// The policy for the working directory; the default one where there is no file.
    pub fn load(&self) -> Result<Policy, Failure> {
        self.load_for(None)
    }

    /// The policy for the working directory and for the root module that `-chdir` names.
    pub fn load_for(&self, chdir: Option<&Path>) -> Result<Policy, Failure> {
        Ok(self.load_if_any(chdir)?.unwrap_or_default())
    }

    /// As [`Self::load_for`], unless no policy is named and no file is found.
    pub fn load_if_any(&self, chdir: Option<&Path>) -> Result<Option<Policy>, Failure> {
        let Some(reference) = &self.policy_ref else { return self.load_from(&Source::Disk, &search_starts(chdir)) };
        let policy = self.load_from_commit(reference, chdir)?;
        if policy.is_none() {
            terminal::note(format_args!("note: `{reference}` has no {FILE_NAME}, so no policy file applies"));
        }
        Ok(policy)
    }

    /// The two folders may lie in different repositories. One whose repository lacks the commit is not searched.
    pub fn load_from_commit(&self, reference: &str, chdir: Option<&Path>) -> Result<Option<Policy>, Failure> {
        let failure = |error: GitError| Failure::new(format!("--policy-ref: {error}"));
        let mut commits = Vec::new();
        let mut starts = Vec::new();
        let mut missing = Vec::new();
        for start in search_starts(chdir) {
            match Snapshot::open(start, reference) {
                Ok(commit) => {
                    commits.push(commit);
                    starts.push(start);
                }
                Err(error @ GitError::Ambiguous { .. }) => return Err(failure(error)),
                Err(error) => missing.push((start, error)),
            }
        }
        for (start, error) in missing {
            if commits.is_empty() {
                return Err(failure(error));
            }
            terminal::note(format_args!("note: no policy is searched for from {}: {error}", start.display()));
        }
        self.load_from(&Source::Commits(commits), &starts)
    }

    fn load_from(&self, source: &Source<'_>, starts: &[&Path]) -> Result<Option<Policy>, Failure> {
        let written = self.load_files(source, starts)?;
        if written.is_none() && self.rego.is_empty() && self.rego_namespaces.is_empty() {
            return Ok(None);
        }
        let mut policy = written.unwrap_or_default();
        for path in &self.rego {
            policy.rego_entries.push(RegoEntry { path: path.clone(), ..RegoEntry::default() });
        }
        if !self.rego_namespaces.is_empty() {
            if policy.rego_entries.is_empty() {
                return Err(Failure::new(
                    "--rego-namespace picks among Rego packages, and there are none; add `--rego PATH`",
                ));
            }
            for entry in &mut policy.rego_entries {
                entry.namespaces.clone_from(&self.rego_namespaces);
            }
        }
        Ok(Some(policy.with_rego(source)?))
    }

    fn load_files(&self, source: &Source<'_>, starts: &[&Path]) -> Result<Option<Policy>, Failure> {
        let read = |path: &Path| source.read(path);
        if !self.policies.is_empty() {
            return Ok(Some(policy::load(&self.policies, &read)?));
        }
        let mut found = Vec::new();
        for start in starts {
            found.extend(nearest_file(source, start)?);
        }
        found.dedup();
        match found.as_slice() {
            [] => {
                for start in starts {
                    refuse_misnamed(source, start)?;
                }
                Ok(None)
            }
            [first, second] => Ok(Some(policy::load_both(first, second, &read)?)),
            only => Ok(Some(policy::load(only, &read)?)),
        }
    }
}

/// Where policy files are read from.
enum Source<'r> {
    Disk,
    /// The commit, in the repository of each folder that the search starts from.
    Commits(Vec<Snapshot<'r>>),
}

impl Source<'_> {
    fn has(&self, file: &Path) -> io::Result<bool> {
        match self {
            // A dangling link counts, and then fails to load: it must not quietly give the default policy.
            Self::Disk => Ok(file.symlink_metadata().is_ok()),
            Self::Commits(commits) => commit_for(commits, file)?.has(file),
        }
    }
}

impl Files for Source<'_> {
    fn list(&self, path: &Path) -> io::Result<Option<Vec<String>>> {
        match self {
            Self::Disk => Disk.list(path),
            Self::Commits(commits) => commit_for(commits, path)?.list(path, MOST_FILES),
        }
    }

    fn read(&self, file: &Path) -> io::Result<String> {
        match self {
            Self::Disk => Disk.read(file),
            Self::Commits(commits) => commit_for(commits, file)?.read_text(file, LARGEST_FILE),
        }
    }
}

/// The commit of the innermost repository that `file` lies in.
fn commit_for<'c, 'r>(commits: &'c [Snapshot<'r>], file: &Path) -> io::Result<&'c Snapshot<'r>> {
    let around = commits.iter().filter(|commit| commit.path_inside(file).is_ok());
    around.max_by_key(|commit| commit.root()).ok_or_else(|| io::Error::other("it is outside the repository"))
}

/// A `-chdir` that is no folder is reported by the command itself.
fn search_starts(chdir: Option<&Path>) -> Vec<&Path> {
    let here = Path::new(".");
    std::iter::once(here).chain(chdir.filter(|dir| *dir != here && dir.is_dir())).collect()
}

/// Falling back to the default policy beside such a file would quietly switch its rules off.
fn refuse_misnamed(source: &Source<'_>, dir: &Path) -> Result<(), Failure> {
    for file in candidates(dir)?.iter().flat_map(|file| MISNAMED.map(|name| file.with_file_name(name))) {
        if source.has(&file)? {
            let file = file.display();
            return Err(Failure::new(format!(
                "only {FILE_NAME} is found by itself, and {file} looks like a policy; rename it, or pass `--policy \
                 {file}` (or `--policy default`)"
            )));
        }
    }
    Ok(())
}

fn nearest_file(source: &Source<'_>, dir: &Path) -> io::Result<Option<PathBuf>> {
    for file in candidates(dir)? {
        if source.has(&file)? {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

/// Where a policy may be, nearest first: from `dir` up to the repository's root.
fn candidates(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let here = Path::new(".").canonicalize()?;
    let start = dir.canonicalize()?;
    let mut files = Vec::new();
    for folder in start.ancestors() {
        // Relative, so that reports do not depend on where the repository is checked out.
        files.push(path_between(&here, folder).join(FILE_NAME));
        if folder.join(".git").exists() {
            break;
        }
    }
    Ok(files)
}
