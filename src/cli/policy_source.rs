//! Finds the policy: the files named, or the nearest `plangate.toml`, on the disk or in a git commit.

use std::io;
use std::path::{Path, PathBuf};

use super::{Failure, terminal};
use crate::external::git::Snapshot;
use crate::policy::{self, FILE_NAME, LARGEST_FILE, Policy};

/// Not `plangate.json`, which is as likely to be a report.
const MISNAMED: [&str; 2] = [".plangate.toml", "plangate.toml.txt"];

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Policy")]
pub struct PolicyArgs {
    /// A TOML or JSON policy, or `strict`; repeatable [default: plangate.toml, here or in a folder above]
    #[arg(long = "policy", value_name = "FILE")]
    pub policies: Vec<PathBuf>,
    /// Read the policy from this git commit, so that a pull request cannot loosen its own gate
    #[arg(long, value_name = "REF")]
    pub policy_ref: Option<String>,
}

impl PolicyArgs {
    /// The same files on the disk, whatever `--policy-ref` says.
    pub fn in_checkout(&self) -> Self {
        Self { policies: self.policies.clone(), policy_ref: None }
    }

    /// The policy for the working directory; the default one where there is no file.
    pub fn load(&self) -> Result<Policy, Failure> {
        Ok(self.load_if_any(Path::new("."))?.unwrap_or_default())
    }

    /// The policy, unless none is named and no file is found from `dir` upwards.
    pub fn load_if_any(&self, dir: &Path) -> Result<Option<Policy>, Failure> {
        match &self.policy_ref {
            Some(reference) => {
                let policy = self.load_from_commit(reference, dir)?;
                if policy.is_none() {
                    terminal::note(format_args!("note: `{reference}` has no {FILE_NAME}, so no policy file applies"));
                }
                Ok(policy)
            }
            None if self.policies.is_empty() => match nearest_file(dir)? {
                Some(file) => Ok(Some(Policy::load([file])?)),
                None => refuse_misnamed(dir, |file| Ok(file.is_file())).map(|()| None),
            },
            None => Ok(Some(Policy::load(&self.policies)?)),
        }
    }

    pub fn load_from_commit(&self, reference: &str, dir: &Path) -> Result<Option<Policy>, Failure> {
        let commit = Snapshot::open(dir, reference).map_err(|error| Failure::new(format!("--policy-ref: {error}")))?;
        let read = |path: &Path| commit.read_text(path, LARGEST_FILE);
        if !self.policies.is_empty() {
            return Ok(Some(policy::load(&self.policies, &read)?));
        }
        for file in candidates(dir)? {
            if commit.has(&file)? {
                return Ok(Some(policy::load(&[file], &read)?));
            }
        }
        refuse_misnamed(dir, |file| commit.has(file))?;
        Ok(None)
    }
}

/// Falling back to the default policy beside such a file would quietly switch its rules off.
fn refuse_misnamed(dir: &Path, exists: impl Fn(&Path) -> io::Result<bool>) -> Result<(), Failure> {
    for file in candidates(dir)?.iter().flat_map(|file| MISNAMED.map(|name| file.with_file_name(name))) {
        if exists(&file)? {
            let file = file.display();
            return Err(Failure::new(format!(
                "only {FILE_NAME} is found by itself, and {file} looks like a policy; rename it, or pass `--policy \
                 {file}` (or `--policy default`)"
            )));
        }
    }
    Ok(())
}

fn nearest_file(dir: &Path) -> io::Result<Option<PathBuf>> {
    // A dangling link counts, and then fails to load: it must not quietly give the default policy.
    Ok(candidates(dir)?.into_iter().find(|file| file.symlink_metadata().is_ok()))
}

/// Where a policy may be, nearest first: from `dir` up to the repository's root.
fn candidates(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let (here, start) = (Path::new(".").canonicalize()?, dir.canonicalize()?);
    let mut files = Vec::new();
    for folder in start.ancestors() {
        // Relative where it can be, so that reports do not depend on where the repository is checked out.
        let up = here.strip_prefix(folder).map(|below| below.iter().map(|_| "..").collect::<PathBuf>());
        files.push(up.unwrap_or_else(|_| folder.strip_prefix(&here).unwrap_or(folder).to_owned()).join(FILE_NAME));
        if folder.join(".git").exists() {
            break;
        }
    }
    Ok(files)
}
