//! The files that were edited, added or removed since the base.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::trace::{EditedFiles, Outline, Site, Tracer};
use crate::address::Address;
use crate::config::{Files, Tree, is_module_file};

#[derive(Debug, Default)]
pub struct ChangedFiles(pub BTreeSet<PathBuf>);

impl ChangedFiles {
    /// Whether any is a source of `tree`, or gives values to a plan that is made in `folder`.
    pub fn touch(&self, tree: &Tree, folder: &Path) -> bool {
        let name = |file: &Path| file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_source_in = |module: &Path, file: &Path| file.parent() == Some(module) && is_module_file(&name(file));
        let is_values = |file: &Path| name(file).trim_end_matches(".json").ends_with(".tfvars");
        let is_included =
            |file: &Path| name(file).ends_with(".hcl") && file.parent().is_some_and(|it| folder.starts_with(it));
        tree.own_modules().any(|module| self.under(&module.folder).any(|file| is_source_in(&module.folder, file)))
            || self.under(folder).any(|file| is_values(file))
            || self.0.iter().any(|file| is_included(file))
    }

    /// Whether an argument of one of these instances reads any, as through `templatefile` or a module's `source_path`.
    pub fn are_read_by<'a>(
        &self,
        mut instances: impl Iterator<Item = &'a Address>,
        tree: &Tree,
        files: &dyn Files,
        plan: &dyn Outline,
    ) -> bool {
        let (plain, mut reading) = (Tracer::new(Some(tree), plan), Tracer::new(Some(tree), plan));
        reading.edited_files = Some(EditedFiles::new(tree.folder(), self, files, "changed file"));
        let reads_one = |instance: &Address| {
            let site = Site { module: &instance.module.0, block: &instance.into(), key: instance.key.as_ref() };
            plain.arguments(site).digest() != reading.arguments(site).digest()
        };
        !self.0.is_empty() && instances.any(reads_one)
    }

    /// Those that are `path` or inside it.
    pub fn under<'s>(&'s self, path: &'s Path) -> impl Iterator<Item = &'s PathBuf> {
        self.0.range::<Path, _>((Bound::Included(path), Bound::Unbounded)).take_while(move |f| f.starts_with(path))
    }
}
