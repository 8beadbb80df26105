//! The files that were edited, added or removed since the base.

use std::borrow::Cow;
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
        tree.own_modules().any(|module| self.hold_source_of(&module.folder))
            || self.under(folder).any(|file| is_values_file(&name_of(file)))
            || self.0.iter().any(|file| may_be_included_from(folder, file))
    }

    fn hold_source_of(&self, module: &Path) -> bool {
        self.under(module).any(|file| file.parent() == Some(module) && is_module_file(&name_of(file)))
    }

    /// Whether an argument of one of these instances reads any, as through `templatefile` or a module's `source_path`.
    pub fn are_read_by<'a>(
        &self,
        mut instances: impl Iterator<Item = &'a Address>,
        tree: &Tree,
        files: &dyn Files,
        plan: &dyn Outline,
    ) -> bool {
        let plain = Tracer::new(Some(tree), plan);
        let mut reading = Tracer::new(Some(tree), plan);
        reading.edited_files = Some(EditedFiles::new(tree.folder(), self, files, "changed file"));
        let reads_one = |instance: &Address| {
            let site = Site { module: &instance.module.0, block: &instance.into(), key: instance.key.as_ref() };
            plain.arguments(site).digest() != reading.arguments(site).digest()
        };
        !self.0.is_empty() && instances.any(reads_one)
    }

    /// Those that are `path` or inside it.
    pub fn under<'s>(&'s self, path: &'s Path) -> impl Iterator<Item = &'s PathBuf> {
        let from_there_on = self.0.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_there_on.take_while(move |file| file.starts_with(path))
    }
}

fn name_of(file: &Path) -> Cow<'_, str> {
    file.file_name().unwrap_or_default().to_string_lossy()
}

pub fn is_values_file(name: &str) -> bool {
    name.ends_with(".tfvars") || name.ends_with(".tfvars.json")
}

/// A Terragrunt unit includes `.hcl` files from the folders above it.
fn may_be_included_from(unit: &Path, file: &Path) -> bool {
    name_of(file).ends_with(".hcl") && file.parent().is_some_and(|parent| unit.starts_with(parent))
}
