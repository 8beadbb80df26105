//! Reads files out of a commit without checking it out.

use std::io;
use std::path::{Path, PathBuf};

use super::{GitError, MOST_LINKS, commit, line, run};
use crate::config::normalize;
use crate::os::{encoding, files};

/// The files of one git commit, under the paths that they would have in the working tree.
pub struct Snapshot<'r> {
    reference: &'r str,
    id: String,
    root: PathBuf,
}

struct Entry {
    is_link: bool,
    object: String,
}

impl<'r> Snapshot<'r> {
    pub fn open(dir: &Path, reference: &'r str) -> Result<Self, GitError> {
        let id = commit(dir, reference)?;
        let root = line(dir, &["rev-parse", "--show-toplevel"])?;
        Ok(Self { reference, id, root: Path::new(&root).canonicalize().map_err(GitError::NotRun)? })
    }

    /// The top of the repository.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `path`, which starts from the working directory, as git names it.
    pub fn path_inside(&self, path: &Path) -> io::Result<String> {
        let absolute = normalize(&Path::new(".").canonicalize()?.join(path));
        let inside = absolute.strip_prefix(&self.root).map_err(|_| io::Error::other("it is outside the repository"))?;
        Ok(inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// False only when git says that there is no such file; any other failure is an error.
    pub fn has(&self, path: &Path) -> io::Result<bool> {
        Ok(self.entry(path)?.is_some())
    }

    /// The files below a folder, by their paths from there. `None` if `path` is a file.
    pub fn list(&self, path: &Path, limit: usize) -> io::Result<Option<Vec<String>>> {
        let folder = self.path_inside(path)?;
        if !folder.is_empty() && self.has(path)? {
            return Ok(None);
        }
        let missing = |_| io::Error::other(format!("it is not in `{}`", self.reference));
        let listing = line(&self.root, &["ls-tree", "-r", "-z", &format!("{}:{folder}", self.id)]).map_err(missing)?;
        let mut names = Vec::new();
        for (about, name) in listing.split('\0').filter_map(|entry| entry.split_once('\t')) {
            if about.contains(" commit ") {
                return Err(io::Error::other(format!(
                    "`{name}` is a submodule, whose files are not in `{}`",
                    self.reference
                )));
            }
            names.push(name.to_owned());
        }
        if names.len() > limit { Err(files::too_many(limit)) } else { Ok(Some(names)) }
    }

    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        let name = self.path_inside(path)?;
        let listing = line(&self.root, &["--literal-pathspecs", "ls-tree", &self.id, "--", &name]);
        let listing = listing.map_err(io::Error::other)?;
        let words: Vec<_> = listing.split_whitespace().collect();
        Ok(match words.as_slice() {
            [mode, "blob", object, ..] => Some(Entry { is_link: *mode == "120000", object: (*object).to_owned() }),
            _ => None,
        })
    }

    pub fn read_text(&self, path: &Path, limit: u64) -> io::Result<String> {
        let git = |arguments: &[&str]| run(&self.root, arguments).map_err(io::Error::other);
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let missing = || io::Error::other(format!("it is not in `{}`", self.reference));
            let entry = self.entry(&path)?.ok_or_else(missing)?;
            let size = String::from_utf8_lossy(&git(&["cat-file", "-s", &entry.object])?).trim().parse::<u64>();
            if size.is_ok_and(|size| size > limit) {
                return Err(files::too_large(limit));
            }
            let text = encoding::decode(git(&["cat-file", "blob", &entry.object])?).map_err(io::Error::other)?;
            if !entry.is_link {
                return Ok(text);
            }
            path = path.with_file_name(text);
        }
        Err(io::Error::other("it is a loop of links"))
    }
}
