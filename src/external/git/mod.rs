//! Reading from a git repository through the `git` program.

mod merge_base;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet};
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
    #[error("`{name}` could be {meanings}, which are different commits; write the full name of the one that you mean")]
    Ambiguous { name: String, meanings: String },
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
    refuse_ambiguous(dir, reference)?;
    match line(dir, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{reference}^{{commit}}")]) {
        Err(GitError::Failed(said)) if said.is_empty() => Err(GitError::NoSuchCommit(reference.to_owned())),
        other => other,
    }
}

/// Git prefers a tag to a branch, a local branch to a remote one, and any of them to a shortened commit id. So whoever
/// can push a tag called `origin/main` would choose the commit.
fn refuse_ambiguous(dir: &Path, reference: &str) -> Result<(), GitError> {
    let name = reference.split(['^', '~', ':']).next().and_then(|name| name.split("@{").next()).unwrap_or_default();
    let is_hex = name.bytes().all(|byte| byte.is_ascii_hexdigit());
    if name.is_empty() || name == "HEAD" || name.starts_with("refs/") || is_hex && name.len() >= 40 {
        return Ok(());
    }
    let full_names = ["refs/", "refs/tags/", "refs/heads/", "refs/remotes/"].map(|start| format!("{start}{name}"));
    let mut arguments = vec!["for-each-ref", "--format=%(refname) %(*objectname) %(objectname)"];
    arguments.extend(full_names.iter().map(String::as_str));
    let listing = line(dir, &arguments)?;
    let mut meanings = BTreeMap::new();
    for entry in listing.lines() {
        // The second word is the commit, also for an annotated tag.
        let mut words = entry.split_whitespace();
        if let (Some(full_name), Some(id)) = (words.next(), words.next())
            && full_names.iter().any(|wanted| wanted == full_name)
        {
            meanings.insert(full_name, id);
        }
    }
    let may_be_id = is_hex && name.len() >= 4 && !meanings.is_empty();
    let ids = if may_be_id { line(dir, &["rev-parse", &format!("--disambiguate={name}")])? } else { String::new() };
    meanings.extend(ids.lines().map(|id| (id, id)));
    if meanings.values().collect::<BTreeSet<_>>().len() <= 1 {
        return Ok(());
    }
    let meanings: Vec<_> = meanings.keys().map(|full_name| format!("`{full_name}`")).collect();
    Err(GitError::Ambiguous { name: name.to_owned(), meanings: meanings.join(" or ") })
}
