//! Which root variables were edited.
//!
//! A plan does not say which `-var-file` or `-var` it was made with, but it holds the resulting values. So an edit to
//! a default or to a file of values counts only if the plan really has the new value.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::changed::ChangedFiles;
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
    /// The engine reads it without being told to.
    automatic: bool,
    before: Values,
    after: Values,
}

/// The files that may have given values to the root module that is run in `folder`, the weakest first.
pub(super) fn value_files(
    Sides { old: before, new: after }: Sides<&dyn Files>,
    folder: &Path,
    changed: &ChangedFiles,
) -> Result<Vec<ValueFile>, SourceError> {
    let is_values = |name: &str| name.ends_with(".tfvars") || name.ends_with(".tfvars.json");
    let edited = changed.0.iter().filter(|path| is_values(&path.to_string_lossy()));
    let folders: BTreeSet<_> = edited.filter_map(|path| path.parent()).chain([folder]).collect();
    let mut found = Vec::new();
    for place in folders {
        let (old, new) = (config::list(before, place)?, config::list(after, place)?);
        let names: BTreeSet<_> = old.iter().chain(&new).collect();
        let is_own = place == folder;
        if !is_own && names.iter().any(|name| is_module_file(name) || is_unit(name)) {
            continue;
        }
        for name in names.into_iter().filter(|name| is_values(name) || is_unit(name)) {
            let read = |files, names: &[String]| match names.binary_search(name) {
                Ok(_) => values(files, place, name),
                Err(_) => Ok(Values::new()),
            };
            let strength = if is_own { strength(name) } else { Strength::Named };
            match read(before, &old).and_then(|before| Ok((before, read(after, &new)?))) {
                Ok((before, after)) => {
                    found.push((strength, ValueFile { automatic: strength != Strength::Named, before, after }));
                }
                Err(error) if place.starts_with(folder) => return Err(error),
                // A broken file elsewhere in the repository is not this plan's.
                Err(_) => {}
            }
        }
    }
    found.sort_by_key(|(strength, _)| *strength);
    Ok(found.into_iter().map(|(_, file)| file).collect())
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

fn values(files: &dyn Files, folder: &Path, name: &str) -> Result<Values, SourceError> {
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
    let in_plan = |name: &str, given: &Given| plan.supplied(name).is_none_or(|it| agrees(&given.value, &it));
    let is_used = |file: &&ValueFile| {
        let latest = if file.after.is_empty() { &file.before } else { &file.after };
        file.automatic || latest.iter().all(|(name, value)| in_plan(name, value))
    };
    let (used, others): (Vec<_>, Vec<_>) = files.iter().partition(is_used);
    let mut edited = HashMap::new();
    let blocks = trees.new.module(&[]).into_iter().flat_map(|root| root.blocks());
    let declared = blocks.filter_map(|block| if let BlockId::Variable(name) = block { Some(name) } else { None });
    for name in declared.chain(files.iter().flat_map(|file| file.after.keys())).collect::<BTreeSet<_>>() {
        // Two files may both agree with the plan; if either has always given this value, that may be the one in use.
        let keeps = |file: &&ValueFile| file.after.get(name).is_some_and(|new| is_same(file.before.get(name), new));
        if used.iter().filter(|file| !file.automatic).any(keeps) {
            continue;
        }
        let block = &BlockId::Variable(name.clone());
        let defaults = trees.map(|tree| tree.module(&[])?.written(block, "default").map(constant));
        let old = used.iter().rev().find_map(|file| file.before.get(name)).or(defaults.old.as_ref());
        let new = used.iter().rev().find_map(|file| file.after.get(name)).or(defaults.new.as_ref());
        // A shared file of which another overrides a part agrees with the plan only in part.
        let shared = others.iter().map(|file| (file.before.get(name).or(old), file.after.get(name)));
        let mut candidates = [(old, new)].into_iter().chain(shared);
        let giver = candidates.find_map(|(old, new)| Some((old, new.filter(|new| in_plan(name, new))?)));
        if let Some((old, new)) = giver.filter(|(old, new)| !is_same(*old, new)) {
            edited.insert(name.clone(), EditedVariable { old: old.cloned(), new: new.clone() });
        }
    }
    edited
}

/// Whether a written value can have become the plan's, after conversion to the variable's type.
fn agrees(written: &Value, supplied: &Value) -> bool {
    if let (Some(written), Some(supplied)) = (written.items(), supplied.items()) {
        let in_order = written.len() == supplied.len() && written.iter().zip(supplied).all(|(a, b)| agrees(a, b));
        return in_order || members(written).is_some_and(|set| Some(set) == members(supplied));
    }
    // The plan's value may have more keys: the defaults of optional attributes.
    if let (Some(written), Some(supplied)) = (written.entries(), supplied.entries()) {
        return written.iter().all(|(key, value)| supplied.get(key).is_some_and(|found| agrees(value, found)));
    }
    match (written.to_text(), supplied.as_str()) {
        _ if written.is_unknown() => true,
        _ if written.is_null() => supplied.is_null(),
        (Ok(text), _) => supplied.to_text().is_ok_and(|supplied| supplied == text),
        // Terragrunt and `TF_VAR_` hand collections over as text.
        (Err(_), Some(text)) => {
            let parsed = Parser::default().expression(text).and_then(|it| it.evaluate(&Constants(Edition::Terraform)));
            parsed.is_ok_and(|parsed| parsed.as_str().is_none() && agrees(written, &parsed))
        }
        (Err(_), None) => false,
    }
}

fn members(items: &[Value]) -> Option<BTreeSet<String>> {
    items.iter().map(|item| item.to_text().ok().map(String::from)).collect()
}
