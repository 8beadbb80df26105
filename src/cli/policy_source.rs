//! Finds the policy: the files named, or the nearest `plangate.toml`, on the disk or in a git commit.

use std::io;
use std::path::{Path, PathBuf};

use super::Failure;
use crate::encoding;
use crate::external::git;
use crate::policy::{self, FILE_NAME, Policy};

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
    /// The policy for the working directory; the default one where there is no file.
    pub fn load(&self) -> Result<Policy, Failure> {
        self.load_if_any(Path::new("."))?.map_or_else(|| Ok(Policy::load::<&Path>([])?), Ok)
    }

    /// The policy, unless none is named and no file is found from `dir` upwards.
    pub fn load_if_any(&self, dir: &Path) -> Result<Option<Policy>, Failure> {
        match &self.policy_ref {
            Some(reference) => self.load_from_commit(reference, dir),
            None if self.policies.is_empty() => Ok(nearest_file(dir)?.map(|file| Policy::load([file])).transpose()?),
            None => Ok(Some(Policy::load(&self.policies)?)),
        }
    }

    fn load_from_commit(&self, reference: &str, dir: &Path) -> Result<Option<Policy>, Failure> {
        let failed = |error: git::GitError| Failure::new(format!("--policy-ref: {error}"));
        let commit = git::commit(dir, reference).map_err(failed)?;
        let root = Path::new(&git::line(dir, &["rev-parse", "--show-toplevel"]).map_err(failed)?).canonicalize()?;
        let object = |path: &Path| -> io::Result<String> {
            let absolute = policy::normalise(&Path::new(".").canonicalize()?.join(path));
            let inside = absolute.strip_prefix(&root).map_err(|_| io::Error::other("it is outside the repository"))?;
            Ok(format!("{commit}:{}", inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")))
        };
        let exists =
            |path: &Path| object(path).is_ok_and(|name| git::run(&root, &["rev-parse", "--verify", &name]).is_ok());
        let read = |path: &Path| {
            let name = object(path)?;
            if !exists(path) {
                return Err(io::Error::other(format!("it is not in `{reference}`")));
            }
            encoding::decode(git::run(&root, &["cat-file", "blob", &name]).map_err(io::Error::other)?)
                .map_err(io::Error::other)
        };
        let paths = match self.policies.as_slice() {
            [] => candidates(dir)?.into_iter().find(|file| exists(file)).into_iter().collect(),
            named => named.to_vec(),
        };
        Ok(Some(paths).filter(|paths| !paths.is_empty()).map(|paths| policy::load(&paths, &read)).transpose()?)
    }
}

pub fn nearest_file(dir: &Path) -> io::Result<Option<PathBuf>> {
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
