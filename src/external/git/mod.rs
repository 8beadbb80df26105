//! Reading from a git repository through the `git` program.

mod merge_base;
mod snapshot;

use std::path::Path;
use std::process::{Command, Stdio};

pub use merge_base::{MergeBase, merge_base};
pub use snapshot::Snapshot;

/// How many symbolic links are followed to one file.
const MOST_LINKS: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git: {0}; install it and put it on PATH")]
    NotRun(std::io::Error),
    #[error("git says: {0}")]
    Failed(String),
    #[error(
        "`{0}` is not a commit in this repository; in a shallow clone, fetch it first (`git fetch origin BRANCH`, or \
         `fetch-depth: 0` in the checkout step)"
    )]
    NoSuchCommit(String),
    #[error(
        "this clone is shallow and does not reach back to where HEAD left `{0}`; fetch the base with \
         `git fetch --unshallow`, or check out with `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)"
    )]
    Shallow(String),
    #[error("`{0}` and HEAD have no commit in common; name the branch that this one will be merged into")]
    Unrelated(String),
}

/// Runs git in `dir` and returns what it printed.
pub fn run(dir: &Path, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
    let output = Command::new("git").arg("-C").arg(dir).args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(GitError::NotRun)?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(GitError::Failed(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
    }
}

/// Runs git for one line of output.
pub fn line(dir: &Path, arguments: &[&str]) -> Result<String, GitError> {
    Ok(String::from_utf8_lossy(&run(dir, arguments)?).trim_end_matches(['\r', '\n']).to_owned())
}

/// The id of the commit that `reference` names.
pub fn commit(dir: &Path, reference: &str) -> Result<String, GitError> {
    match line(dir, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{reference}^{{commit}}")]) {
        Err(GitError::Failed(said)) if said.is_empty() => Err(GitError::NoSuchCommit(reference.to_owned())),
        other => other,
    }
}
