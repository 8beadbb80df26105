//! What a Terragrunt unit uses: its module, the files that it includes or reads, and the units that it depends on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::edit::has_sources;
use super::modules::is_fetched_from_disk;
use super::spelling::{Scanner, arguments};
use super::used_files::{UsedFiles, Uses};
use super::{Reach, Reason};
use crate::config::terragrunt::{UNIT_FILES, Unit};
use crate::config::{Document, normalize};
use crate::lang::Expr;

/// With these, Terragrunt takes a unit's module or configuration from somewhere else.
const REDIRECTIONS: [&str; 6] =
    ["TG_SOURCE", "TG_SOURCE_MAP", "TG_CONFIG", "TERRAGRUNT_SOURCE", "TERRAGRUNT_SOURCE_MAP", "TERRAGRUNT_CONFIG"];

/// One of Terragrunt's files.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Configuration {
    file: PathBuf,
    /// The folder that its paths start from. For an included file it is that of the unit.
    start: PathBuf,
}

impl Reach<'_> {
    pub(super) fn add_unit(&mut self, root: &Path, uses: &mut Uses) -> Result<(), Reason> {
        let own = UNIT_FILES.iter().map(|name| Configuration { file: root.join(name), start: root.to_owned() });
        let mut waiting = Vec::from_iter(own);
        let mut seen = BTreeSet::new();
        while let Some(next) = waiting.pop() {
            if self.checkout.top.join(&next.file).is_file() && seen.insert(next.clone()) {
                waiting.extend(self.add_configuration(&next, uses)?);
            }
        }
        // A `generate` block may call a module, and the calls of that one count too.
        let named: Vec<_> = uses.paths().filter(|path| has_sources(self.checkout, path)).map(Path::to_owned).collect();
        for module in self.module_of(root)?.into_iter().chain(named) {
            self.add_modules(&module, uses)?;
        }
        Ok(())
    }

    /// `None` if it is remote, or the unit's own folder.
    fn module_of(&self, root: &Path) -> Result<Option<PathBuf>, Reason> {
        let unknown = || Reason::UnknownSource(root.to_owned());
        if REDIRECTIONS.iter().any(|name| std::env::var_os(name).is_some()) {
            return Err(unknown());
        }
        let unit = Unit::load(self.checkout, root).map_err(|_| Reason::Unreadable(root.to_owned()))?;
        let Some(source) = unit.source() else { return Ok(None) };
        let source = source.as_str().filter(|source| !is_fetched_from_disk(source)).ok_or_else(unknown)?;
        let below = Some(normalize(&root.join(source))).filter(|folder| self.checkout.top.join(folder).is_dir());
        Ok(unit.module.clone().or(below))
    }

    /// Returns the other configurations that it includes or reads.
    fn add_configuration(
        &mut self,
        configuration: &Configuration,
        uses: &mut Uses,
    ) -> Result<Vec<Configuration>, Reason> {
        let Configuration { file, start } = configuration;
        let document = self.parse(file)?;
        let scanner = Scanner::new(self.checkout, start, folder_of(file)).with_locals(&[&document]);
        uses.add(UsedFiles::Path(file.clone()));
        scanner.unit_file(&document, uses);
        let unknown = || Reason::UnknownSource(file.clone());
        // Of the JSON syntax, only some blocks are read.
        if file.extension().is_some_and(|extension| extension == "json") {
            return Err(unknown());
        }
        if runs_a_program(&document) {
            return Err(Reason::RunsProgram(file.clone()));
        }
        let exact = |path: &Expr| scanner.exact_path(path).ok_or_else(unknown);
        let mut others = Vec::new();
        for (kind, name, value) in arguments(&document) {
            match (kind, name) {
                ("include", "path") => others.push(Configuration { file: exact(value)?, start: start.clone() }),
                ("dependency", "config_path") | ("dependencies", "paths") => {
                    for path in value.bodies() {
                        uses.dependencies.insert(self.unit_folder(exact(path)?));
                    }
                }
                _ => {}
            }
            for path in first_arguments(value, "read_terragrunt_config") {
                let written = exact(path)?;
                let is_folder = self.checkout.top.join(&written).is_dir();
                let file = if is_folder { written.join(UNIT_FILES[0]) } else { written };
                others.push(Configuration { start: folder_of(&file).to_owned(), file });
            }
        }
        // One that has been deleted counts too.
        uses.files.extend(others.iter().map(|other| UsedFiles::Path(other.file.clone())));
        Ok(others)
    }

    /// A dependency may be named by its folder or by its file.
    fn unit_folder(&self, path: PathBuf) -> PathBuf {
        if self.checkout.top.join(&path).is_file() { folder_of(&path).to_owned() } else { path }
    }
}

fn runs_a_program(document: &Document) -> bool {
    arguments(document).any(|(kind, name, value)| {
        matches!((kind, name), ("terraform", "before_hook" | "after_hook"))
            || first_arguments(value, "run_cmd").next().is_some()
    })
}

/// The first argument of each call of `function`.
fn first_arguments<'e>(expr: &'e Expr, function: &'e str) -> impl Iterator<Item = &'e Expr> {
    expr.walk().filter_map(move |part| match part {
        Expr::Call(call) if call.name == function => call.arguments.first(),
        _ => None,
    })
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}
