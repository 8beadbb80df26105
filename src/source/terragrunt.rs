//! The two things a Terragrunt unit says about its sources: where its module is, and its inputs.

use std::path::{Path, PathBuf};

use super::block::{Argument, Document};
use super::expr::Expr;
use super::files::{self, Files, SourceError};

pub const UNIT_FILE: &str = "terragrunt.hcl";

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
