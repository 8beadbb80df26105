//! Which providers were bumped since the base.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::edits::Sides;
use crate::config::{self, Files, LOCK_FILE, SourceError, Tree};
use crate::lang::Expr;

/// For each provider, by its short name, a clause that says how its version changed.
pub(super) fn bumps(
    files: Sides<&dyn Files>,
    trees: Sides<&Tree>,
    folder: &Path,
) -> Result<HashMap<String, String>, SourceError> {
    let mut bumps = HashMap::new();
    let old_modules: HashMap<_, _> = trees.old.own_modules().map(|module| (&module.folder, module)).collect();
    for module in trees.new.own_modules() {
        let Some(old_module) = old_modules.get(&module.folder) else { continue };
        for (local_name, wanted) in &module.requirements {
            if old_module.requirements.get(local_name).and_then(constraint) != constraint(wanted) {
                let name = short_name(wanted.entry("source").and_then(Expr::as_str).unwrap_or(local_name));
                bumps.insert(name.to_owned(), format!("the required version of provider {name} was edited"));
            }
        }
    }
    let old_locks = locked(files.old, folder)?;
    for (name, new) in locked(files.new, folder)? {
        let clause = match old_locks.get(&name) {
            Some(old) if *old != new => format!("provider {name} went from {old} to {new} in {LOCK_FILE}"),
            _ => continue,
        };
        bumps.insert(name, clause);
    }
    Ok(bumps)
}

fn constraint(requirement: &Expr) -> Option<&str> {
    requirement.entry("version").unwrap_or(requirement).as_str()
}

fn short_name(source: &str) -> &str {
    source.rsplit('/').next().unwrap_or(source)
}

fn locked(files: &dyn Files, folder: &Path) -> Result<BTreeMap<String, String>, SourceError> {
    if !config::list(files, folder)?.iter().any(|name| name == LOCK_FILE) {
        return Ok(BTreeMap::new());
    }
    let blocks = config::parse(files, &folder.join(LOCK_FILE))?.blocks;
    let versions = blocks.iter().filter_map(|block| {
        let name = short_name(block.labels.first()?);
        let version = block.argument("version")?.as_str()?;
        Some((name.to_owned(), version.to_owned()))
    });
    Ok(versions.collect())
}
