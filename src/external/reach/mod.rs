//! Whether an edit can change the plan of a root, judged from the sources alone.
//!
//! A root that is planned for nothing costs time, and one that is left out goes unreviewed. So doubt counts as yes.

mod edit;
mod modules;
mod spelling;
mod templates;
mod terragrunt;
mod used_files;

use std::collections::{BTreeSet, HashMap};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use edit::{Edit, holds_values, is_state};
use spelling::Scanner;
use templates::Templates;
use used_files::{UsedFiles, Uses};

use super::git::{GitError, MergeBase};
use super::roots::{STACK_FOLDER, is_source};
use crate::config::terragrunt::{STACK_FILE, UNIT_FILES};
use crate::config::{self, Checkout, Document, Files, normalize};
use crate::engine::CONFIG_FILE;
use crate::lang::Expr;

/// Why a root must be planned. Paths are from the top of the repository.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Reason {
    #[error("it uses {}, which has changed", .0.display())]
    Edited(PathBuf),
    #[error("it depends on {}, which the edit may reach", .0.display())]
    Dependency(PathBuf),
    #[error("it cannot be ruled out, since it reads a path that only a plan can tell")]
    UnknownPath,
    #[error("it cannot be ruled out, since a stack generates it")]
    InStack,
    #[error("it cannot be ruled out, since only the engine can tell what {} calls or includes", .0.display())]
    UnknownSource(PathBuf),
    #[error("it cannot be ruled out, since {} runs a program", .0.display())]
    RunsProgram(PathBuf),
    #[error("it cannot be ruled out, since git does not track {}", .0.display())]
    Untracked(PathBuf),
    #[error("it cannot be ruled out, since {} cannot be read", .0.display())]
    Unreadable(PathBuf),
}

pub struct Reach<'r> {
    checkout: &'r Checkout,
    edit: Edit<'r>,
    templates: Templates,
    /// What every engine is given, which may name files.
    arguments: Vec<String>,
    /// Many roots share a module. `None` for a file that does not parse.
    parsed: HashMap<PathBuf, Option<Rc<Document>>>,
    /// For each folder, the units that it depends on, unless it has a reason of its own to be planned.
    examined: HashMap<PathBuf, Result<BTreeSet<PathBuf>, Reason>>,
}

impl<'r> Reach<'r> {
    /// `for_plan` are the arguments for the engine's `plan`, and `engine` is the value of `--engine`.
    pub fn new(base: &'r MergeBase, for_plan: &[OsString], engine: Option<&Path>) -> Result<Self, GitError> {
        let mut arguments: Vec<_> = for_plan.iter().map(|argument| argument.to_string_lossy().into_owned()).collect();
        for (name, value) in env::vars_os() {
            if ["TF_CLI_ARGS", "TF_VAR_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
                arguments.extend(value.to_string_lossy().split_whitespace().map(str::to_owned));
            }
        }
        // It may be a wrapper that the repository holds.
        let program = engine.and_then(|engine| engine.canonicalize().ok()).filter(|program| program.is_file());
        arguments.extend(program.map(|program| program.to_string_lossy().into_owned()));
        Ok(Self {
            checkout: &base.checkout,
            edit: Edit::since(base)?,
            templates: Templates::default(),
            arguments,
            parsed: HashMap::new(),
            examined: HashMap::new(),
        })
    }

    /// `None` if the edit cannot change the plan of the root in the absolute `folder`.
    pub fn reason_to_plan(&mut self, folder: &Path) -> Option<Reason> {
        let root = self.checkout.relative(folder);
        let mut waiting = vec![root.clone()];
        let mut seen = BTreeSet::new();
        while let Some(unit) = waiting.pop() {
            if !self.examined.contains_key(&unit) {
                let outcome = self.examine(&unit);
                self.examined.insert(unit.clone(), outcome);
            }
            match &self.examined[&unit] {
                Ok(dependencies) => {
                    for dependency in dependencies {
                        if seen.insert(dependency.clone()) {
                            waiting.push(dependency.clone());
                        }
                    }
                }
                Err(reason) if unit == root => return Some(reason.clone()),
                Err(_) => return Some(Reason::Dependency(unit)),
            }
        }
        None
    }

    fn examine(&mut self, root: &Path) -> Result<BTreeSet<PathBuf>, Reason> {
        let mut uses = Uses::default();
        let is_understood = self.gather(root, &mut uses);
        // An edited file is the better reason to give, so the doubts come after it.
        let mut known = uses.files.iter().filter(|used| **used != UsedFiles::Anywhere);
        if let Some(file) = known.find_map(|used| self.edit.first_in(used)) {
            return Err(Reason::Edited(file));
        }
        is_understood?;
        let reads_through_template =
            uses.templates.iter().any(|template| self.templates.read_files(self.checkout, template));
        if reads_through_template || uses.files.contains(&UsedFiles::Anywhere) {
            return Err(Reason::UnknownPath);
        }
        // The pipeline may have built it from anything. States and files of values it only fetches.
        let is_built = |path: &&Path| self.edit.cannot_see(path) && !is_state(path) && !holds_values(path);
        if let Some(built) = uses.paths().chain(uses.searched_folders()).find(is_built) {
            return Err(Reason::Untracked(built.to_owned()));
        }
        Ok(uses.dependencies)
    }

    /// Adds all that the plan of `root` depends on.
    fn gather(&mut self, root: &Path, uses: &mut Uses) -> Result<(), Reason> {
        uses.add(UsedFiles::Above(root.to_owned()));
        self.add_modules(root, uses)?;
        let names = self.names_in(root)?;
        // A stack's units are generated from templates, which git does not connect with them.
        if root.iter().any(|name| name == STACK_FOLDER) || names.iter().any(|name| name == STACK_FILE) {
            return Err(Reason::InStack);
        }
        if names.iter().any(|name| name == CONFIG_FILE) {
            self.add_built_in_modules(root, uses)?;
        }
        if names.iter().any(|name| UNIT_FILES.contains(&name.as_str())) {
            self.add_unit(root, uses)?;
        }
        self.add_values(root, uses)?;
        for folder in uses.open_folders() {
            uses.files.extend(uses.climbing.iter().map(|word| spelling::files_named(&folder, word)));
        }
        Ok(())
    }

    /// The files that the engine's arguments name, and the paths that any file of values holds.
    fn add_values(&mut self, root: &Path, uses: &mut Uses) -> Result<(), Reason> {
        let scanner = Scanner::new(self.checkout, root, root);
        for argument in &self.arguments {
            scanner.expression(&Expr::text(argument), uses);
            let value = argument.rsplit('=').next().unwrap_or_default().trim_matches(['"', '\'']);
            if !value.is_empty() {
                uses.add(UsedFiles::Path(normalize(&root.join(value))));
            }
        }
        let own = self.names_in(root)?.into_iter().map(|name| root.join(name));
        let mut files: BTreeSet<_> = uses.paths().map(Path::to_owned).chain(own).collect();
        files.retain(|file| holds_values(file) && self.checkout.top.join(file).is_file());
        for file in files {
            for value in self.parse(&file)?.values.values() {
                scanner.expression(&value.expr, uses);
            }
        }
        Ok(())
    }

    /// Adds a module's folder, and returns where it really is.
    fn add_folder(&self, written: &Path, uses: &mut Uses) -> Result<PathBuf, Reason> {
        let folder = self.checkout.relative(written);
        uses.add(UsedFiles::Module(written.to_owned()));
        uses.add(UsedFiles::Module(folder.clone()));
        let names = self.names_in(&folder)?;
        let sources: Vec<_> = names.iter().filter(|name| is_source(name)).map(|name| folder.join(name)).collect();
        let is_generated = !sources.is_empty() && sources.iter().all(|file| self.edit.cannot_see(file));
        if is_generated || folder.starts_with("..") { Err(Reason::Untracked(folder)) } else { Ok(folder) }
    }

    fn names_in(&self, folder: &Path) -> Result<Vec<String>, Reason> {
        self.checkout.list(folder).map_err(|_| Reason::Unreadable(folder.to_owned()))
    }

    fn parse(&mut self, file: &Path) -> Result<Rc<Document>, Reason> {
        let checkout = self.checkout;
        let parse = || config::parse(checkout, file).ok().map(Rc::new);
        let parsed = self.parsed.entry(file.to_owned()).or_insert_with(parse);
        parsed.clone().ok_or_else(|| Reason::Unreadable(file.to_owned()))
    }
}
