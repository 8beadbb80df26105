//! Which root variables were edited.
//!
//! A plan does not say which `-var-file` or `-var` it was made with, but it holds the resulting values. So an edit to
//! a default or to a file of values counts only if the plan really has the new value.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::block::BlockId;
use super::evaluate::Outline;
use super::expr::Expr;
use super::files::{self, ChangedFiles, Files, SourceError};
use super::module::is_module_file;
use super::terragrunt::{self, UNIT_FILE};
use super::tree::Tree;

type Values = HashMap<String, Expr>;

/// A file of values on both sides of the edit.
pub(super) struct ValueFile {
    /// The engine reads it without being told to.
    automatic: bool,
    before: Values,
    after: Values,
}

/// The files that may have given values to the root module that is run in `folder`, the weakest first.
pub(super) fn value_files(
    [before, after]: [&dyn Files; 2],
    folder: &Path,
    changed: &ChangedFiles,
) -> Result<Vec<ValueFile>, SourceError> {
    let is_values = |name: &str| name.ends_with(".tfvars") || name.ends_with(".tfvars.json");
    let edited = changed.0.iter().filter(|path| is_values(&path.to_string_lossy()));
    let folders: BTreeSet<_> = edited.filter_map(|path| path.parent()).chain([folder]).collect();
    let mut found = Vec::new();
    for place in folders {
        let (old, new) = (files::list(before, place)?, files::list(after, place)?);
        let names: BTreeSet<_> = old.iter().chain(&new).collect();
        let is_own = place == folder;
        if !is_own && names.iter().any(|name| is_module_file(name) || *name == UNIT_FILE) {
            continue;
        }
        for name in names.into_iter().filter(|name| is_values(name) || *name == UNIT_FILE) {
            let read = |files, names: &[String]| match names.binary_search(name) {
                Ok(_) => values(files, &place.join(name)),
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
        UNIT_FILE => Strength::Environment,
        "terraform.tfvars" => Strength::Standard,
        other if other.ends_with(".auto.tfvars") => Strength::Auto,
        _ => Strength::Named,
    }
}

fn values(files: &dyn Files, path: &Path) -> Result<Values, SourceError> {
    let document = files::parse(files, path)?;
    Ok(if path.ends_with(UNIT_FILE) {
        terragrunt::inputs(&document).into_iter().collect()
    } else {
        document.values.into_iter().map(|(name, value)| (name, value.expr)).collect()
    })
}

/// The old and the new values of the variables whose edits reached the plan.
pub(super) fn edited([before, after]: [&Tree; 2], files: &[ValueFile], plan: &dyn Outline) -> [Values; 2] {
    let in_plan = |name: &str, value: &Expr| plan.supplied(name).is_none_or(|supplied| agrees(value, &supplied));
    let is_used = |file: &&ValueFile| {
        let latest = if file.after.is_empty() { &file.before } else { &file.after };
        file.automatic || latest.iter().all(|(name, value)| in_plan(name, value))
    };
    let (used, others): (Vec<_>, Vec<_>) = files.iter().partition(is_used);
    let [mut old_values, mut new_values] = [Values::new(), Values::new()];
    let blocks = after.module(&[]).into_iter().flat_map(|root| root.blocks());
    let declared = blocks.filter_map(|block| if let BlockId::Variable(name) = block { Some(name) } else { None });
    for name in declared.chain(files.iter().flat_map(|file| file.after.keys())).collect::<BTreeSet<_>>() {
        // Two files may both agree with the plan; if either has always given this value, that may be the one in use.
        let keeps = |file: &&ValueFile| file.after.get(name).is_some_and(|new| file.before.get(name) == Some(new));
        if used.iter().filter(|file| !file.automatic).any(keeps) {
            continue;
        }
        let block = &BlockId::Variable(name.clone());
        let [old_default, new_default] = [before, after].map(|tree| tree.module(&[])?.argument(block, "default"));
        let old = used.iter().rev().find_map(|file| file.before.get(name)).or(old_default);
        let new = used.iter().rev().find_map(|file| file.after.get(name)).or(new_default);
        // A shared file of which another overrides a part agrees with the plan only in part.
        let shared = others.iter().map(|file| (file.before.get(name).or(old), file.after.get(name)));
        let mut candidates = [(old, new)].into_iter().chain(shared);
        let giver = candidates.find_map(|(old, new)| Some((old, new.filter(|new| in_plan(name, new))?)));
        if let Some((old, new)) = giver.filter(|(old, new)| *old != Some(new)) {
            old_values.insert(name.clone(), old.cloned().unwrap_or(Expr::Null));
            new_values.insert(name.clone(), new.clone());
        }
    }
    [old_values, new_values]
}

/// Whether a written value can have become the plan's, after conversion to the variable's type.
fn agrees(written: &Expr, supplied: &Expr) -> bool {
    match (written, supplied) {
        (Expr::Null, Expr::Null) => true,
        (Expr::Scalar(written), Expr::Scalar(supplied)) => written.text == supplied.text,
        (Expr::List(written), Expr::List(supplied)) => {
            let in_order = written.len() == supplied.len() && written.iter().zip(supplied).all(|(a, b)| agrees(a, b));
            in_order || members(written).is_some_and(|set| Some(set) == members(supplied))
        }
        // The plan's value may have more keys: the defaults of optional attributes.
        (Expr::Object(_), Expr::Object(_)) => {
            let supplied: HashMap<_, _> = supplied.entries().collect();
            written.entries().all(|(key, value)| supplied.get(key).is_some_and(|found| agrees(value, found)))
        }
        // Terragrunt and `TF_VAR_` hand collections over as text.
        (Expr::List(_) | Expr::Object(_), Expr::Scalar(text)) => {
            let parsed = super::hcl::parse_expression(&text.text);
            parsed.is_some_and(|parsed| parsed.as_text().is_none() && agrees(written, &parsed))
        }
        (Expr::Null | Expr::Scalar(_) | Expr::List(_) | Expr::Object(_), _) => false,
        _ => true,
    }
}

fn members(items: &[Expr]) -> Option<BTreeSet<&str>> {
    items.iter().map(Expr::as_text).collect()
}
