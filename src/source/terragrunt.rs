//! What Terragrunt's files say about sources: a unit's module, includes and inputs, and what a stack copies.

use std::path::{Path, PathBuf};

use super::block::{Argument, Document};
use super::expr::Expr;
use super::files::{self, Files, SourceError};

pub const UNIT_FILE: &str = "terragrunt.hcl";
pub const STACK_FILE: &str = "terragrunt.stack.hcl";

/// A unit whose module is not in this repository, or is named in a file that the unit includes.
pub(super) struct RemoteUnit {
    pub file: PathBuf,
    pub line: usize,
    /// A digest of the `source` expression.
    pub source: u64,
}

/// The folder of the module that the unit in `folder` deploys, if it names one in this repository.
pub fn module_of_unit(files: &dyn Files, folder: &Path) -> Result<Option<PathBuf>, SourceError> {
    let unit = read(files, folder)?;
    Ok(source(&unit).and_then(|source| local_path(&source.expr, folder)).map(|path| files::normalize(&path)))
}

/// The folders in this repository from which the stack in `folder` copies its units and stacks.
pub fn templates_of_stack(files: &dyn Files, folder: &Path) -> Result<Vec<PathBuf>, SourceError> {
    let stack = files::parse(files, &folder.join(STACK_FILE))?;
    let sources = stack.blocks.iter().filter_map(|block| block.arguments.get("source"));
    Ok(sources.filter_map(|source| local_path(&source.expr, folder)).map(|path| files::normalize(&path)).collect())
}

/// The files that the unit in `folder` includes, and then its own. An include that cannot be followed is left out.
pub(super) fn with_includes(files: &dyn Files, folder: &Path) -> Result<Vec<Document>, SourceError> {
    let unit = read(files, folder)?;
    let paths =
        unit.blocks.iter().filter(|block| block.kind == "include").filter_map(|block| block.arguments.get("path"));
    let included = paths.filter_map(|path| included_file(files, &path.expr, folder));
    let mut documents: Vec<_> =
        included.filter_map(|file| files::parse(files, &files::normalize(&file)).ok()).collect();
    documents.push(unit);
    Ok(documents)
}

fn included_file(files: &dyn Files, path: &Expr, unit: &Path) -> Option<PathBuf> {
    let Expr::Call(function, arguments) = path else { return Some(unit.join(path.as_text()?)) };
    match (function.as_str(), arguments.as_slice()) {
        ("find_in_parent_folders", arguments) => {
            let name = arguments.first().map_or(Some(UNIT_FILE), Expr::as_text)?;
            let exists = |path: &PathBuf| files.read(path).is_ok() || files.list(path).is_ok_and(|all| !all.is_empty());
            unit.ancestors().skip(1).map(|above| above.join(name)).find(exists)
        }
        ("dirname", [inner]) => Some(included_file(files, inner, unit)?.parent()?.to_owned()),
        (Expr::TEMPLATE, [only]) => included_file(files, only, unit),
        (Expr::TEMPLATE, [start, Expr::Scalar(rest)]) => local_path(path, unit)
            .or_else(|| Some(included_file(files, start, unit)?.join(rest.text.trim_start_matches('/')))),
        _ => None,
    }
}

pub(super) fn remote_unit(files: &dyn Files, folder: &Path) -> Result<Option<RemoteUnit>, SourceError> {
    let unit = read(files, folder)?;
    let included = unit.blocks.iter().find(|block| block.kind == "include").map(|block| (block.line, 0));
    let named = source(&unit).map(|source| (source.line, sealed(&source.expr, locals(&unit)).digest()));
    Ok(named.or(included).map(|(line, source)| RemoteUnit { file: folder.join(UNIT_FILE), line, source }))
}

fn read(files: &dyn Files, folder: &Path) -> Result<Document, SourceError> {
    let is_unit = files::list(files, folder)?.iter().any(|name| name == UNIT_FILE);
    if is_unit { files::parse(files, &folder.join(UNIT_FILE)) } else { Ok(Document::default()) }
}

fn source(unit: &Document) -> Option<&Argument> {
    unit.blocks.iter().find(|block| block.kind == "terraform")?.arguments.get("source")
}

fn locals(unit: &Document) -> u64 {
    let all = unit.blocks.iter().filter(|block| block.kind == "locals").flat_map(|block| &block.arguments);
    Expr::Object(all.map(|(name, local)| (Expr::string(name), local.expr.clone())).collect()).digest()
}

fn local_path(source: &Expr, unit: &Path) -> Option<PathBuf> {
    match source {
        Expr::Scalar(path) if path.text.starts_with('.') => Some(unit.join(&path.text)),
        Expr::Call(template, parts) if template == Expr::TEMPLATE => {
            let [Expr::Call(function, _), Expr::Scalar(rest)] = parts.as_slice() else { return None };
            let start = match function.as_str() {
                "get_repo_root" | "get_path_to_repo_root" => Path::new(""),
                "get_terragrunt_dir" => unit,
                _ => return None,
            };
            Some(start.join(rest.text.trim_start_matches('/')))
        }
        _ => None,
    }
}

/// The unit's `inputs`. Terragrunt's own expressions are not evaluated: one is edited when it or the unit's locals are.
pub(super) fn inputs(unit: &Document) -> Vec<(String, Expr)> {
    let locals = locals(unit);
    let written = unit.values.get("inputs").map_or(&[][..], |inputs| match &inputs.expr {
        Expr::Call(function, maps) if function == "merge" => maps,
        map => std::slice::from_ref(map),
    });
    written.iter().flat_map(Expr::entries).map(|(name, value)| (name.to_owned(), sealed(value, locals))).collect()
}

fn sealed(value: &Expr, locals: u64) -> Expr {
    match value {
        Expr::Null | Expr::Scalar(_) => value.clone(),
        Expr::List(items) => Expr::List(items.iter().map(|item| sealed(item, locals)).collect()),
        Expr::Object(entries) => {
            Expr::Object(entries.iter().map(|(key, value)| (sealed(key, locals), sealed(value, locals))).collect())
        }
        _ => Expr::call(Expr::OPAQUE, vec![Expr::string(format!("{} {locals}", value.digest()))]),
    }
}
