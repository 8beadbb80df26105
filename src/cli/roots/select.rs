//! Which roots a run covers, and what they are called.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet};

use super::Runner;
use crate::cli::inputs::InputArgs;
use crate::cli::{Failure, terminal};
use crate::drift::Shard;
use crate::drift::report::ShardReport;
use crate::external::git::MergeBase;
use crate::external::roots::{self, Language, Search, Stacks};
use crate::review::report::{SkipReason, Skipped};
use crate::value::{Redactor, Text, counted, listed};

#[derive(clap::Args)]
pub struct SelectionArgs {
    /// Only the roots in folders that match; repeatable
    #[arg(long, value_name = "GLOB", requires = "run", value_parser = glob)]
    include: Vec<Glob>,
    /// Leave out the roots in folders that match; repeatable
    #[arg(long, value_name = "GLOB", requires = "run", value_parser = glob)]
    exclude: Vec<Glob>,
    /// Only the I-th of N stable parts of the roots; `plangate report` merges the parts
    #[arg(long, value_name = "I/N", requires = "run")]
    shard: Option<Shard>,
}

pub struct Root {
    pub name: String,
    pub folder: PathBuf,
    /// Or why the folder cannot be planned.
    pub language: Result<Language, Failure>,
}

pub struct Selection {
    /// Those of all shards.
    pub roots: Vec<Root>,
    /// The names of those that `--include` or `--exclude` leaves out.
    pub filtered: Vec<String>,
    /// The names of those that only the merge base has.
    pub removed: Vec<String>,
    pub shard: Option<ShardReport>,
    pub errors: Vec<Text>,
    pub skipped: Vec<Skipped>,
}

/// A folder to search, as it was given and as it really is.
struct Top<'a> {
    given: &'a Path,
    real: PathBuf,
}

fn glob(text: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(text.trim_start_matches("./").trim_end_matches('/')).literal_separator(true).build()
}

/// The folders to search, and the globs that choose among what is found.
struct Choice<'a> {
    tops: Vec<Top<'a>>,
    include: GlobSet,
    exclude: GlobSet,
}

impl Choice<'_> {
    /// A folder's path within its top, and the same with the top in front.
    fn paths(&self, folder: &Path) -> Option<[String; 2]> {
        let (top, inside) = self.tops.iter().find_map(|top| Some((top, folder.strip_prefix(&top.real).ok()?)))?;
        Some([slashed(inside), slashed(&top.given.join(inside))])
    }

    fn matches(&self, globs: &GlobSet, folder: &Path) -> bool {
        let Some(paths) = self.paths(folder) else { return false };
        let mut with_ancestors = paths.iter().flat_map(|path| Path::new(path).ancestors());
        with_ancestors.any(|path| globs.is_match(path))
    }

    /// As with plans, two trees may hold the same folders, so with several arguments a name says which.
    fn name(&self, folder: &Path) -> Option<String> {
        let [short, long] = self.paths(folder)?;
        Some(if self.tops.len() > 1 || short == "." { long } else { short })
    }

    fn is_chosen(&self, folder: &Path) -> bool {
        let is_included = self.include.is_empty() || self.matches(&self.include, folder);
        is_included && !self.matches(&self.exclude, folder)
    }

    fn name_if_chosen(&self, folder: &Path) -> Option<String> {
        self.name(folder).filter(|_| self.is_chosen(folder))
    }

    /// Generates the units of stacks first. A stack for which that fails stands as a root with its error.
    ///
    /// Also returns the roots that have been removed since `base`.
    fn search(&self, runner: &Runner, base: Option<&MergeBase>) -> (Search, BTreeSet<PathBuf>) {
        let tops: Vec<_> = self.tops.iter().map(|top| top.real.clone()).collect();
        let stacks = Stacks::under(&tops);
        let wanted = stacks.folders.iter().filter(|folder| !self.matches(&self.exclude, folder));
        let failures: Vec<_> =
            wanted.filter_map(|folder| Some((folder, runner.generate_stack(folder).err()?))).collect();
        let mut search = roots::find(&tops, &stacks);
        for (folder, failure) in failures {
            search.roots.insert(folder.clone(), Err(failure.to_string()));
        }
        let removed = base.map(|base| roots::removed(&tops, &stacks, &search, base));
        (search, removed.unwrap_or_default())
    }

    /// Takes out the units that Terragrunt's own runs leave out. One that was named as a folder to search stays.
    fn take_excluded_units(&self, roots: &mut Vec<Root>, runner: &Runner) -> Vec<Root> {
        let mut excluded = BTreeSet::new();
        for top in &self.tops {
            let is_unit_below = |root: &Root| {
                let is_below = root.folder.starts_with(&top.real) && root.folder != top.real;
                is_below && matches!(root.language, Ok(Language::Terragrunt))
            };
            if roots.iter().any(is_unit_below) {
                match runner.excluded_units(&top.real) {
                    Ok(units) => excluded.extend(units),
                    Err(failure) => terminal::note(format_args!("note: `exclude` blocks are not heeded: {failure}")),
                }
            }
        }
        let is_named = |root: &Root| self.tops.iter().any(|top| top.real == root.folder);
        roots.extract_if(.., |root| excluded.contains(&root.folder) && !is_named(root)).collect()
    }
}

impl SelectionArgs {
    pub fn is_in_shard(&self, name: &str) -> bool {
        self.shard.is_none_or(|shard| shard.holds(name))
    }

    pub fn find(
        &self,
        folders: &[PathBuf],
        input: &InputArgs,
        runner: &Runner,
        base: Option<&MergeBase>,
    ) -> Result<Selection, Failure> {
        let tops =
            folders.iter().map(|given| Top::new(given, input.chdir.as_deref())).collect::<Result<Vec<_>, _>>()?;
        let choice = Choice { tops, include: GlobSet::new(&self.include)?, exclude: GlobSet::new(&self.exclude)? };
        let (search, removed) = choice.search(runner, base);
        let mut errors = Vec::new();
        for top in &choice.tops {
            let mut with_sources = search.roots.keys().chain(&search.skipped).chain(&removed);
            if !with_sources.any(|folder| folder.starts_with(&top.real)) {
                let given = top.given.display();
                errors.push(format!("{given} holds no root module: no .tf, .tofu, terragrunt.hcl or main.json file"));
            }
        }
        let no_roots: Vec<_> = search.skipped.iter().filter_map(|folder| choice.name_if_chosen(folder)).collect();
        if !no_roots.is_empty() {
            let names = listed(&no_roots);
            terminal::note(format_args!("note: skipped as child modules or shared configuration: {names}"));
        }
        let mut skipped: Vec<_> = no_roots.iter().map(|name| Skipped::new(name, SkipReason::NoRoot)).collect();
        let mut roots = Vec::new();
        let mut filtered = Vec::new();
        for (folder, language) in search.roots {
            match choice.name_if_chosen(&folder) {
                Some(name) => roots.push(Root { name, folder, language: language.map_err(Failure::new) }),
                None => filtered.extend(choice.name(&folder)),
            }
        }
        let mut removed: Vec<_> = removed.iter().filter_map(|folder| choice.name_if_chosen(folder)).collect();
        let excluded = choice.take_excluded_units(&mut roots, runner);
        skipped.extend(excluded.iter().map(|unit| Skipped::new(&unit.name, SkipReason::Excluded)));
        if let Some(given) = &input.name {
            let is_alone = roots.len() == 1;
            for root in &mut roots {
                root.name = if is_alone { given.clone() } else { format!("{given}/{}", root.name) };
            }
            for name in removed.iter_mut().chain(&mut filtered) {
                *name = format!("{given}/{name}");
            }
        }
        roots.sort_by(|one, other| one.name.cmp(&other.name));
        if roots.is_empty() && removed.is_empty() && errors.is_empty() {
            errors.push(
                "no root module is left to check; see `--include` and `--exclude`, or name a root's folder".into(),
            );
        }
        if let Some(expected) = input.expect.filter(|expected| *expected != roots.len()) {
            errors.push(format!("expected {}, but found {}", counted(expected, "root"), roots.len()));
        }
        for error in &errors {
            terminal::note(format_args!("error: {error}"));
        }
        let shard = self.shard.map(|shard| shard.report(roots.iter().map(|root| root.name.as_str())));
        let errors = errors.into_iter().map(Redactor::without_plan).collect();
        Ok(Selection { roots, filtered, removed, shard, errors, skipped })
    }
}

impl<'a> Top<'a> {
    fn new(given: &'a Path, chdir: Option<&Path>) -> Result<Self, Failure> {
        let cannot = |why: String| Failure::new(format!("cannot search {} for root modules: {why}", given.display()));
        let real =
            chdir.unwrap_or(Path::new(".")).join(given).canonicalize().map_err(|error| cannot(error.to_string()))?;
        if !real.is_dir() {
            return Err(cannot("it is not a folder; to read a plan, leave `--run` out".into()));
        }
        Ok(Self { given, real })
    }
}

/// With forward slashes and no `./`, so that a name reads the same everywhere.
fn slashed(path: &Path) -> String {
    let name = crate::config::normalize(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if name.is_empty() { ".".into() } else { name }
}
