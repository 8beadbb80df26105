//! `plan`.

use std::path::{Path, PathBuf};

use super::arguments::{Folder, Locking, Mode, Planning};
use crate::cli::overwrites::Destinations;
use crate::cli::{Exit, Failure, terminal};
use crate::engine::{self, Config, Goal, Plan, human, saved_plan, state};
use crate::policy::FILE_NAME;

#[derive(clap::Args)]
pub struct Arguments {
    /// Save the plan, for `check`, `show` and `apply`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Exit 2 when there are changes, and 0 only when there are none
    #[arg(long)]
    detailed_exitcode: bool,
    /// With false, plan without the state's lock, even during an apply
    #[arg(long, value_name = "BOOL", action = clap::ArgAction::Set, default_value_t = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    lock: bool,
    #[command(flatten)]
    mode: Mode,
    #[command(flatten)]
    planning: Planning,
    #[command(flatten)]
    locking: Locking,
    #[command(flatten)]
    folder: Folder,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Failure> {
    let (dir, cancellation) = (arguments.folder.dir()?, arguments.folder.catch_signals()?);
    let options = arguments.planning.options(arguments.mode.goal(), cancellation.as_ref())?;
    let mut destinations = Destinations::default();
    destinations.add("-out", arguments.out.iter().map(|out| dir.join(out)))?;
    destinations.spare("the variables in", arguments.planning.variable_files().map(|file| dir.join(file)))?;
    destinations.spare("the policy", [dir.join(FILE_NAME), FILE_NAME.into()])?;
    destinations.spare("the state", arguments.out.iter().filter_map(|_| state::local_file(dir)))?;
    let config = load_config(dir, options.goal)?;
    let plan = match arguments.lock {
        true => engine::plan(dir, config, arguments.locking.open(dir)?.state(), &options),
        false => engine::plan(dir, config, &arguments.folder.state()?, &options),
    }?;
    // An errored plan is saved too, so that a later step cannot pick up an older file in its place.
    arguments.out.iter().try_for_each(|out| saved_plan::write(&plan, &dir.join(out)))?;
    present(&plan, &arguments.folder)?;
    if let Some(out) = &arguments.out {
        terminal::note(format_args!(
            "Saved the plan to {}; `plangate apply` with that file does exactly this.",
            out.display()
        ));
    }
    let is_pending = plan.has_changes() || plan.defers();
    Ok(if arguments.detailed_exitcode && is_pending { Exit::Changes } else { Exit::Fine })
}

/// Only a destroy may do without a configuration: for anything else its absence would read as "delete everything".
pub fn load_config(dir: &Path, goal: Goal) -> Result<Config, Failure> {
    let has_configuration = dir.join(engine::CONFIG_FILE).exists() || engine::dialect_in(dir).is_some();
    let destroys_by_state = goal == Goal::Destroy && !has_configuration && state::exists(dir);
    Ok(if destroys_by_state { Config::empty() } else { Config::load(dir) }?)
}

/// Prints the plan and its warnings, and fails with its errors.
pub fn present(plan: &Plan, folder: &Folder) -> Result<(), Failure> {
    folder.print(human::plan_text(plan))?;
    plan.warnings.iter().for_each(|warning| terminal::note(format_args!("warning: {warning}")));
    if plan.errors.is_empty() { Ok(()) } else { Err(engine::combined(&plan.errors).into()) }
}
