//! `check --run`: plans the roots that an edit reaches, and hands each plan to the review.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use super::RunArgs;
use super::select::{Root, Selection};
use crate::cli::inputs::{self, Batch, Found, InputArgs};
use crate::cli::scope::Declared;
use crate::cli::verify::Identity;
use crate::cli::{Failure, terminal};
use crate::external::planner::{Planned, Purpose};
use crate::external::reach::Reach;
use crate::policy::Policy;
use crate::review::Reviewed;
use crate::review::report::{SkipReason, Skipped};
use crate::value::{counted, inert};

const KEPT_PLAN: &str = "tfplan";

#[derive(clap::Args)]
#[command(next_help_heading = "Running the engine")]
pub struct ReviewRunArgs {
    #[command(flatten)]
    roots: RunArgs,
    /// Keep each root's saved plan as DIR/NAME/tfplan, for `verify` and `apply`; DIR must be new or empty
    #[arg(long, value_name = "DIR", requires = "run")]
    keep_plans: Option<PathBuf>,
}

impl ReviewRunArgs {
    pub fn is_given(&self) -> bool {
        self.roots.run
    }

    /// Without `--run`, what follows `--` is more plans.
    pub fn with_trailing(&self, plans: &[PathBuf]) -> Vec<PathBuf> {
        let trailing = self.roots.arguments.iter().filter(|_| !self.is_given());
        plans.iter().cloned().chain(trailing.map(PathBuf::from)).collect()
    }

    /// Calls `work` on the plan of each root under `folders`, or with `--since` of each that the edit reaches.
    ///
    /// There is at least one outcome, so that a run with nothing to plan has a verdict too.
    pub fn each_root<T: Default + Send>(
        &self,
        folders: &[PathBuf],
        input: &InputArgs,
        declared: &Declared,
        policy: &Policy,
        work: impl Fn(&Found<'_, '_>, &Identity) -> Result<(Reviewed, T), Failure> + Sync,
    ) -> Result<Batch<(Reviewed, T)>, Failure> {
        if folders.is_empty() {
            return Err(Failure::new("name a folder to search, as in `plangate check --run .`"));
        }
        let runner = self.roots.runner(input.engine.as_deref(), Purpose::Review)?;
        self.keep_plans.as_deref().map(prepare_for_plans).transpose()?;
        let mut selection = self.roots.selection.find(folders, input, &runner, declared.merge_base())?;
        let left_out = self.narrow(&mut selection, input, declared)?;

        let review = |root: &Root, planned: Planned<'_, '_>| {
            if let Some(folder) = &self.keep_plans {
                keep(folder, &root.name, &planned.file)?;
            }
            let found =
                Found { name: &root.name, plan: planned.plan, path: None, root: Some(&root.folder), is_alone: false };
            work(&found, &Identity::of_bytes(&planned.file, true))
        };
        let mut outcomes = runner.plan_all(&selection.roots, review, |_| "planned")?;
        inputs::note_failures(&outcomes);
        for name in selection.removed {
            let reviewed = Reviewed::of_removed_root(&name, policy);
            outcomes.push((name, Ok((reviewed, T::default()))));
        }
        for error in &selection.errors {
            outcomes.push(("--run".to_owned(), Err(Failure::new(error.to_string()))));
        }
        if outcomes.is_empty() {
            let (name, why) = match selection.shard {
                Some(_) => ("no root in this shard", "This shard has no root module to plan."),
                None => ("no root reached", "The edit reaches no root module, so nothing was planned."),
            };
            outcomes.push((name.to_owned(), Ok((Reviewed::of_nothing(name, why), T::default()))));
        }
        for (reviewed, _) in outcomes.iter_mut().filter_map(|(_, outcome)| outcome.as_mut().ok()) {
            reviewed.has_unplanned_siblings = !left_out.is_empty();
        }
        Ok(Batch { outcomes, skipped: [selection.skipped, left_out].concat(), files: Vec::new() })
    }

    /// Keeps the roots that are for this run to review, and returns the others.
    fn narrow(
        &self,
        selection: &mut Selection,
        input: &InputArgs,
        declared: &Declared,
    ) -> Result<Vec<Skipped>, Failure> {
        let mut left_out: Vec<_> =
            selection.filtered.iter().map(|name| Skipped::new(name, SkipReason::NotChosen)).collect();
        if let Some(base) = declared.merge_base() {
            let reach = Reach::new(base, &self.roots.arguments, input.engine.as_deref());
            let unreached = take_unreached(&mut selection.roots, reach?);
            left_out.extend(unreached.iter().map(|root| Skipped::new(&root.name, SkipReason::NotReached)));
        }
        let is_elsewhere = |name: &str| !self.roots.selection.is_in_shard(name);
        let roots = selection.roots.extract_if(.., |root| is_elsewhere(&root.name)).map(|root| root.name);
        let removed = selection.removed.extract_if(.., |name| is_elsewhere(name));
        left_out.extend(roots.chain(removed).map(|name| Skipped::new(&name, SkipReason::OtherShard)));
        Ok(left_out)
    }
}

/// Says why each of the others stays. A folder that could not be read stays too, for its error.
fn take_unreached(roots: &mut Vec<Root>, mut reach: Reach<'_>) -> Vec<Root> {
    let is_unreached = |root: &mut Root| {
        let reason = reach.reason_to_plan(&root.folder);
        if let Some(reason) = &reason {
            terminal::note(format_args!("note: {}: {}", inert(&root.name), inert(reason)));
        }
        reason.is_none() && root.language.is_ok()
    };
    let unreached: Vec<_> = roots.extract_if(.., is_unreached).collect();
    let all = counted(roots.len() + unreached.len(), "root");
    terminal::note(format_args!("note: the edit reaches {} of {all}", roots.len()));
    unreached
}

/// A plan from an earlier run could be applied as if it were from this one.
fn prepare_for_plans(folder: &Path) -> Result<(), Failure> {
    let failure = |why: String| Failure::new(format!("--keep-plans {}: {why}", folder.display()));
    let listing = fs::create_dir_all(folder).and_then(|()| folder.read_dir());
    match listing.map_err(|error| failure(format!("cannot create it: {error}")))?.next() {
        Some(_) => Err(failure("it is not empty; remove what an earlier run left, or name a new folder".into())),
        None => Ok(()),
    }
}

fn keep(folder: &Path, name: &str, saved_plan: &[u8]) -> Result<(), Failure> {
    // The name of a root outside the working directory must not lead out of the folder.
    let inside: PathBuf = Path::new(name).components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let home = folder.join(inside);
    let file = home.join(KEPT_PLAN);
    let written = fs::create_dir_all(&home).and_then(|()| write_private(&file, saved_plan));
    written.map_err(|error| Failure::new(format!("cannot keep the plan as {}: {error}", file.display())))
}

/// A saved plan holds secrets in the clear, and a temporary file is for its owner alone.
fn write_private(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    draft.write_all(bytes)?;
    draft.persist_noclobber(file).map(drop).map_err(|failure| failure.error)
}
