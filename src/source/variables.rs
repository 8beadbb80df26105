//! Which root variables were edited.
//!
//! A plan does not say which `-var-file` or `-var` it was made with, but it holds the resulting values. So an edit to
//! a default or to a file of values counts only if the plan really has the new value.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::changed::{ChangedFiles, is_values_file};
use super::edits::Sides;
use super::trace::Outline;
use crate::config::terragrunt::{Given, UNIT_FILES, Unit};
use crate::config::{self, Argument, BlockId, Files, SourceError, Tree, is_module_file};
use crate::lang::syntax::Parser;
use crate::lang::{Constants, Edition, Value};

type Values = BTreeMap<String, Given>;

pub(super) struct EditedVariable {
    pub old: Option<Given>,
    pub new: Given,
}

/// A file of values on both sides of the edit.
pub(super) struct ValueFile {
    strength: Strength,
    before: Values,
    after: Values,
}

impl ValueFile {
    /// Whether the engine reads it without being told to.
    fn is_automatic(&self) -> bool {
        self.strength != Strength::Named
    }

    /// Whether the plan may have been made with it.
    fn may_be_used(&self, plan: &dyn Outline) -> bool {
        let latest = if self.after.is_empty() { &self.before } else { &self.after };
        self.is_automatic() || latest.iter().all(|(name, given)| is_in_plan(plan, name, given))
    }

    /// Whether it gives the variable the same value as before.
    fn keeps(&self, name: &str) -> bool {
        self.after.get(name).is_some_and(|new| is_same(self.before.get(name), new))
    }
}

/// The files that may have given values to the root module that is run in `root`, the weakest first.
pub(super) fn value_files(
    files: Sides<&dyn Files>,
    root: &Path,
    changed: &ChangedFiles,
) -> Result<Vec<ValueFile>, SourceError> {
    let edited = changed.0.iter().filter(|path| is_values_file(&path.to_string_lossy()));
    let folders: BTreeSet<_> = edited.filter_map(|path| path.parent()).chain([root]).collect();
    let mut found = Vec::new();
    for folder in folders {
        let old_names = config::list(files.old, folder)?;
        let new_names = config::list(files.new, folder)?;
        let names: BTreeSet<_> = old_names.iter().chain(&new_names).collect();
        let is_another_root = folder != root && names.iter().any(|name| is_module_file(name) || is_unit(name));
        if is_another_root {
            continue;
        }
        for name in names.into_iter().filter(|name| is_values_file(name) || is_unit(name)) {
            let strength = if folder == root { strength(name) } else { Strength::Named };
            let read = || {
                let before = values_if_listed(files.old, folder, &old_names, name)?;
                let after = values_if_listed(files.new, folder, &new_names, name)?;
                Ok(ValueFile { strength, before, after })
            };
            match read() {
                Ok(file) => found.push(file),
                Err(error) if folder.starts_with(root) => return Err(error),
                // A broken file elsewhere in the repository is not this plan's.
                Err(_) => {}
            }
        }
    }
    found.sort_by_key(|file| file.strength);
    Ok(found)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Environment,
    Standard,
    Auto,
    Named,
}

fn strength(name: &str) -> Strength {
    match name.strip_suffix(".json").unwrap_or(name) {
        _ if is_unit(name) => Strength::Environment,
        "terraform.tfvars" => Strength::Standard,
        other if other.ends_with(".auto.tfvars") => Strength::Auto,
        _ => Strength::Named,
    }
}

fn is_unit(name: &str) -> bool {
    UNIT_FILES.contains(&name)
}

/// `listing` has the sorted names of the files in `folder`.
fn values_if_listed(
    files: &dyn Files,
    folder: &Path,
    listing: &[String],
    name: &String,
) -> Result<Values, SourceError> {
    if listing.binary_search(name).is_err() {
        return Ok(Values::new());
    }
    if is_unit(name) {
        return Ok(Unit::load(files, folder)?.inputs);
    }
    let document = config::parse(files, &folder.join(name))?;
    Ok(document.values.into_iter().map(|(name, argument)| (name, constant(&argument))).collect())
}

fn constant(argument: &Argument) -> Given {
    Given { value: argument.expr.evaluate_leniently(&Constants(Edition::Terraform)), span: argument.span.clone() }
}

fn is_same(old: Option<&Given>, new: &Given) -> bool {
    old.is_some_and(|old| old.value.digest() == new.value.digest())
}

/// The variables whose edits reached the plan.
pub(super) fn edited(trees: Sides<&Tree>, files: &[ValueFile], plan: &dyn Outline) -> HashMap<String, EditedVariable> {
    let (used, others): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.may_be_used(plan));
    let mut edited = HashMap::new();
    for name in variable_names(trees.new, files) {
        // Two files may both agree with the plan; if either has always given this value, that may be the one in use.
        if used.iter().any(|file| !file.is_automatic() && file.keeps(name)) {
            continue;
        }
        let block = &BlockId::Variable(name.clone());
        let defaults = trees.map(|tree| tree.module(&[])?.written(block, "default").map(constant));
        let strongest = Sides {
            old: used.iter().rev().find_map(|file| file.before.get(name)).or(defaults.old.as_ref()),
            new: used.iter().rev().find_map(|file| file.after.get(name)).or(defaults.new.as_ref()),
        };
        // A shared file of which another overrides a part agrees with the plan only in part.
        let shared =
            others.iter().map(|file| Sides { old: file.before.get(name).or(strongest.old), new: file.after.get(name) });
        let mut candidates = [strongest].into_iter().chain(shared);
        let in_use = candidates.find(|given| given.new.is_some_and(|new| is_in_plan(plan, name, new)));
        if let Some(Sides { old, new: Some(new) }) = in_use
            && !is_same(old, new)
        {
            edited.insert(name.clone(), EditedVariable { old: old.cloned(), new: new.clone() });
        }
    }
    edited
}

/// Those that the root module declares, and those that some file gives.
fn variable_names<'t>(tree: &'t Tree, files: &'t [ValueFile]) -> BTreeSet<&'t String> {
    let mut names: BTreeSet<_> = files.iter().flat_map(|file| file.after.keys()).collect();
    for block in tree.module(&[]).into_iter().flat_map(|root| root.blocks()) {
        if let BlockId::Variable(name) = block {
            names.insert(name);
        }
    }
    names
}

/// A plan that does not record the variable rules no value out.
fn is_in_plan(plan: &dyn Outline, name: &str, given: &Given) -> bool {
    plan.supplied(name).is_none_or(|supplied| agrees(&given.value, &supplied))
}

/// Whether a written value can have become the plan's, after conversion to the variable's type.
fn agrees(written: &Value, supplied: &Value) -> bool {
    if let (Some(written), Some(supplied)) = (written.items(), supplied.items()) {
        let mut pairs = written.iter().zip(supplied);
        let in_order = written.len() == supplied.len() && pairs.all(|(written, supplied)| agrees(written, supplied));
        return in_order || members(written).is_some_and(|set| Some(set) == members(supplied));
    }
    // The plan's value may have more keys: the defaults of optional attributes.
    if let (Some(written), Some(supplied)) = (written.entries(), supplied.entries()) {
        return written.iter().all(|(key, value)| supplied.get(key).is_some_and(|found| agrees(value, found)));
    }
    if written.is_unknown() {
        return true;
    }
    if written.is_null() {
        return supplied.is_null();
    }
    if let Ok(text) = written.to_text() {
        return supplied.to_text().is_ok_and(|supplied| supplied == text);
    }
    // Terragrunt and `TF_VAR_` hand collections over as text.
    let Some(text) = supplied.as_str() else { return false };
    let parsed = Parser::default().expression(text).and_then(|expr| expr.evaluate(&Constants(Edition::Terraform)));
    parsed.is_ok_and(|parsed| parsed.as_str().is_none() && agrees(written, &parsed))
}

fn members(items: &[Value]) -> Option<BTreeSet<String>> {
    items.iter().map(|item| item.to_text().ok().map(String::from)).collect()
}
