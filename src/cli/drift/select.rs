//! Which roots a run covers, and what they are called.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use crate::cli::inputs::InputArgs;
use crate::cli::{Failure, terminal};
use crate::drift::Shard;
use crate::drift::report::ShardReport;
use crate::external::roots::{self, Language};
use crate::value::{Text, counted, listed};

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
    pub language: std::io::Result<Language>,
}

pub struct Selection {
    pub roots: Vec<Root>,
    pub shard: Option<ShardReport>,
    pub errors: Vec<Text>,
}

/// A folder to search, as it was given and as it really is.
struct Top<'a> {
    given: &'a Path,
    real: PathBuf,
}

fn glob(text: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(text.trim_start_matches("./").trim_end_matches('/')).literal_separator(true).build()
}

fn set(globs: &[Glob]) -> Result<GlobSet, globset::Error> {
    globs.iter().fold(&mut GlobSetBuilder::new(), |set, glob| set.add(glob.clone())).build()
}

impl SelectionArgs {
    pub fn find(&self, folders: &[PathBuf], input: &InputArgs) -> Result<Selection, Failure> {
        let tops =
            folders.iter().map(|given| Top::new(given, input.chdir.as_deref())).collect::<Result<Vec<_>, _>>()?;
        let search = roots::find(&tops.iter().map(|top| top.real.clone()).collect::<Vec<_>>());
        let mut errors: Vec<_> = (tops.iter())
            .filter(|top| !search.roots.keys().chain(&search.skipped).any(|folder| folder.starts_with(&top.real)))
            .map(|top| {
                format!("{} holds no root module: no .tf, .tofu, terragrunt.hcl or main.json file", top.given.display())
            })
            .collect();
        let (include, exclude) = (set(&self.include)?, set(&self.exclude)?);
        let name_if_chosen = |folder: &Path| {
            let (top, inside) = tops.iter().find_map(|top| Some((top, folder.strip_prefix(&top.real).ok()?)))?;
            let (short, long) = (slashed(inside), slashed(&top.given.join(inside)));
            let matches = |globs: &GlobSet| {
                [&short, &long].iter().any(|name| Path::new(name).ancestors().any(|at| globs.is_match(at)))
            };
            let is_chosen = (include.is_empty() || matches(&include)) && !matches(&exclude);
            // As with plans, two trees may hold the same folders, so with several arguments a name says which.
            is_chosen.then(|| if tops.len() > 1 || short == "." { long.clone() } else { short.clone() })
        };
        let skipped: Vec<_> = search.skipped.iter().filter_map(|folder| name_if_chosen(folder)).collect();
        if !skipped.is_empty() {
            terminal::note(format_args!("note: skipped as child modules or shared configuration: {}", listed(skipped)));
        }
        let mut roots: Vec<_> = (search.roots.into_iter())
            .filter_map(|(folder, language)| Some(Root { name: name_if_chosen(&folder)?, folder, language }))
            .collect();
        if let Some(given) = &input.name {
            let alone = roots.len() == 1;
            roots
                .iter_mut()
                .for_each(|root| root.name = if alone { given.clone() } else { format!("{given}/{}", root.name) });
        }
        roots.sort_by(|a, b| a.name.cmp(&b.name));
        if roots.is_empty() && errors.is_empty() {
            errors.push(
                "no root module is left to check; see `--include` and `--exclude`, or name a root's folder".into(),
            );
        }
        if let Some(expected) = input.expect.filter(|expected| *expected != roots.len()) {
            errors.push(format!("expected {}, but found {}", counted(expected, "root"), roots.len()));
        }
        errors.iter().for_each(|error| terminal::note(format_args!("error: {error}")));
        let shard = self.shard.map(|shard| shard.report(roots.iter().map(|root| root.name.as_str())));
        roots.retain(|root| self.shard.is_none_or(|shard| shard.holds(&root.name)));
        Ok(Selection { roots, shard, errors: errors.into_iter().map(Text::plain).collect() })
    }
}

impl<'a> Top<'a> {
    fn new(given: &'a Path, chdir: Option<&Path>) -> Result<Self, Failure> {
        let cannot = |why: String| Failure::new(format!("cannot search {} for root modules: {why}", given.display()));
        let real =
            chdir.unwrap_or(Path::new(".")).join(given).canonicalize().map_err(|error| cannot(error.to_string()))?;
        match real.is_dir() {
            true => Ok(Self { given, real }),
            false => Err(cannot("it is not a folder; to read a plan, leave `--run` out".into())),
        }
    }
}

/// With forward slashes and no `./`, so that a name reads the same everywhere.
fn slashed(path: &Path) -> String {
    let name = crate::source::normalize(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if name.is_empty() { ".".into() } else { name }
}
