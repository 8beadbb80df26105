//! The roots that the merge base has and the checkout has not.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{STACK_FOLDER, Search, Sources, Stacks, classify, is_searched_name, note_file};
use crate::config::terragrunt::STACK_FILE;
use crate::config::{self, Files, normalize};
use crate::external::git::MergeBase;

/// `now` is what [`super::find`] has found under `tops`. All paths are absolute.
pub fn removed(tops: &[PathBuf], stacks: &Stacks, now: &Search, base: &MergeBase) -> BTreeSet<PathBuf> {
    let edited: Vec<_> = base.changed.0.iter().map(|file| base.top().join(file)).collect();
    let with_sources = now.roots.keys().chain(&now.skipped).map(PathBuf::as_path);
    let candidates: BTreeSet<_> = with_sources.chain(edited.iter().filter_map(|file| file.parent())).collect();
    let mut folders = BTreeMap::new();
    for top in tops {
        for folder in candidates.iter().filter(|folder| is_searched_from(top, folder)) {
            for name in base.list(folder).unwrap_or_default() {
                note_file(&mut folders, top, &folder.join(name), |_| true);
            }
        }
    }
    let mut earlier = Search::default();
    classify(folders, stacks, Sources::Earlier(base), &mut earlier);
    let mut removed: BTreeSet<_> = earlier.roots.into_keys().filter(|root| !now.roots.contains_key(root)).collect();

    for stack in edited.iter().filter(|file| file.ends_with(STACK_FILE)) {
        let remaining = units_of_stack(&base.checkout, stack);
        removed.extend(units_of_stack(base, stack).difference(&remaining).cloned());
    }
    removed
}

fn is_searched_from(top: &Path, folder: &Path) -> bool {
    folder.strip_prefix(top).is_ok_and(|inside| inside.iter().all(|name| is_searched_name(&name.to_string_lossy())))
}

/// Where a stack generates its units. The label stands in for a path that is not written out.
fn units_of_stack(files: &dyn Files, stack: &Path) -> BTreeSet<PathBuf> {
    let document = config::parse(files, stack).unwrap_or_default();
    let mut units = BTreeSet::new();
    for block in &document.blocks {
        let written = block.argument("path").and_then(|path| path.as_str());
        if let Some(path) = written.or(block.labels.first().map(String::as_str)) {
            units.insert(normalize(&stack.with_file_name(STACK_FOLDER).join(path)));
        }
    }
    units
}
