//! Which providers were bumped since the base.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use crate::config::{self, Files, SourceError, Tree};
use crate::lang::Expr;

const LOCK_FILE: &str = ".terraform.lock.hcl";

/// For each provider, by its short name, a clause that says how its version changed.
pub(super) fn bumps(
    files: [&dyn Files; 2],
    [before, after]: [&Tree; 2],
    folder: &Path,
) -> Result<HashMap<String, String>, SourceError> {
    let mut bumps = HashMap::new();
    let old_modules: HashMap<_, _> = before.own_modules().map(|module| (&module.folder, module)).collect();
    for module in after.own_modules() {
        let Some(old_module) = old_modules.get(&module.folder) else { continue };
        for (local_name, wanted) in &module.requirements {
            if old_module.requirements.get(local_name).and_then(constraint) != constraint(wanted) {
                let name = short_name(wanted.entry("source").and_then(Expr::as_str).unwrap_or(local_name));
                bumps.insert(name.to_owned(), format!("the required version of provider {name} was edited"));
            }
        }
    }
    let [old_locks, new_locks] = files.map(|files| locked(files, folder));
    let old_locks = old_locks?;
    for (name, new) in new_locks? {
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
        Some((short_name(block.labels.first()?).to_owned(), block.argument("version")?.as_str()?.to_owned()))
    });
    Ok(versions.collect())
}
