//! What has been edited since the merge base, and whether a root uses any of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::used_files::UsedFiles;
use crate::config::{Checkout, Files, LOCK_FILE, normalize, path_between};
use crate::engine::state;
use crate::external::git::{GitError, MergeBase};
use crate::external::roots::is_source;
use crate::policy::FILE_NAME as POLICY_FILE;
use crate::source::{ChangedFiles, is_values_file};

/// Version managers look for these from the working directory upwards.
const VERSION_FILES: [&str; 6] =
    [".terraform-version", ".opentofu-version", ".terragrunt-version", ".tool-versions", "mise.toml", ".mise.toml"];
const CACHES: [&str; 4] = [".git", ".terraform", ".terragrunt-cache", "node_modules"];

pub struct Edit<'e> {
    base: &'e MergeBase,
    /// With every link that leads to an edited file.
    changed: ChangedFiles,
    /// Those that count for all the roots below them.
    inherited: Vec<PathBuf>,
    outside_git: BTreeSet<PathBuf>,
}

struct Link {
    path: PathBuf,
    /// As it is written, and with all links followed.
    targets: [PathBuf; 2],
}

impl<'e> Edit<'e> {
    pub fn since(base: &'e MergeBase) -> Result<Self, GitError> {
        let edited = base.changed.0.iter().filter(|file| !is_left_by_a_run(base, file));
        let changed = ChangedFiles(edited.cloned().collect());
        let mut edit = Self { base, changed, inherited: Vec::new(), outside_git: base.outside_git()? };
        edit.add_links();
        edit.inherited = edit.changed.0.iter().filter(|file| is_inherited(file)).cloned().collect();
        Ok(edit)
    }

    fn add_links(&mut self) {
        let mut links = links_in(&self.base.checkout);
        // A link may lead to another.
        loop {
            let leads_to_edit = |link: &mut Link| link.targets.iter().any(|target| self.at(target, |_| true).is_some());
            let reached: Vec<_> = links.extract_if(.., leads_to_edit).map(|link| link.path).collect();
            if reached.is_empty() {
                return;
            }
            self.changed.0.extend(reached);
        }
    }

    /// The first edited path that is among these files.
    pub fn first_in(&self, used: &UsedFiles) -> Option<PathBuf> {
        let checkout = &self.base.checkout;
        // As it is written, and where its links lead.
        let at_either = |path: &Path, counts: &dyn Fn(&Path) -> bool| {
            self.at(path, counts).or_else(|| self.at(&checkout.relative(path), counts))
        };
        match used {
            UsedFiles::Module(folder) => self.at(folder, |file| self.belongs_to_module(file, folder)),
            UsedFiles::Path(path) => at_either(path, &|_| true),
            UsedFiles::Within { folder, ending } => at_either(folder, &|file| self.may_end_with(file, ending)),
            UsedFiles::Mentioned(path) => self.at(path, |_| true),
            UsedFiles::Above(root) => {
                self.inherited.iter().find(|file| file.parent().is_some_and(|above| root.starts_with(above))).cloned()
            }
            UsedFiles::Anywhere => self.changed.0.first().cloned(),
        }
    }

    /// Whether git does not track the file, and so cannot say if it has changed.
    pub fn cannot_see(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.outside_git.contains(above))
    }

    /// An edited link or submodule on the way to `path`, or else an edit in it that `counts`.
    fn at(&self, path: &Path, counts: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let on_the_way = path.ancestors().find_map(|above| self.changed.0.get(above));
        on_the_way.or_else(|| self.changed.under(path).find(|file| counts(file))).cloned()
    }

    /// Documents and the policy count only for a root that names them.
    fn belongs_to_module(&self, file: &Path, folder: &Path) -> bool {
        let is_document = name_of(file).ends_with(".md") || name_of(file) == POLICY_FILE;
        let mut between = file.ancestors().skip(1).take_while(|above| *above != folder);
        !is_document && !between.any(|above| has_sources(&self.base.checkout, above))
    }

    /// A link or a submodule may hold files of any name.
    fn may_end_with(&self, file: &Path, ending: &str) -> bool {
        file.iter().any(|name| name.to_string_lossy().ends_with(ending))
            || self.base.was_link_or_submodule(file)
            || self.base.top().join(file).is_dir()
    }
}

fn is_left_by_a_run(base: &MergeBase, file: &Path) -> bool {
    base.is_untracked(file) && (is_state(file) || name_of(file) == LOCK_FILE)
}

fn is_inherited(file: &Path) -> bool {
    holds_values(file) || VERSION_FILES.contains(&name_of(file))
}

/// `path` and all below it, except what tools keep for themselves.
pub fn entries_under(path: &Path) -> impl Iterator<Item = walkdir::DirEntry> + use<> {
    let is_open = |entry: &walkdir::DirEntry| entry.depth() == 0 || !CACHES.contains(&name_of(entry.path()));
    WalkDir::new(path).into_iter().filter_entry(is_open).flatten()
}

fn links_in(checkout: &Checkout) -> Vec<Link> {
    let links = entries_under(&checkout.top).filter(walkdir::DirEntry::path_is_symlink);
    links.filter_map(|entry| read_link(checkout, entry.path())).collect()
}

fn read_link(checkout: &Checkout, link: &Path) -> Option<Link> {
    let written = normalize(&link.parent()?.join(link.read_link().ok()?));
    let targets = [path_between(&checkout.top, &written), checkout.relative(link)];
    Some(Link { path: path_between(&checkout.top, link), targets })
}

pub fn has_sources(checkout: &Checkout, folder: &Path) -> bool {
    checkout.list(folder).is_ok_and(|names| names.iter().any(|name| is_source(name)))
}

pub fn is_state(file: &Path) -> bool {
    name_of(file).contains(".tfstate") || state::OWN_FILES.contains(&name_of(file))
}

pub fn holds_values(file: &Path) -> bool {
    is_values_file(name_of(file))
}

fn name_of(file: &Path) -> &str {
    file.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
