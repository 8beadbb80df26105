//! The flags that several of the engine's commands share, spelt as Terraform spells them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::error::ContextKind;
use clap::{ArgAction, ArgMatches, Args, CommandFactory, FromArgMatches, Parser};

use crate::address::Address;
use crate::cli::{Failure, terminal, terraform_flags};
use crate::engine::state::{self, State, Store};
use crate::engine::{self, Assignment, Goal, PlanOptions, Target};
use crate::os::signals::Cancellation;
use crate::render::defuse_log_commands;

#[derive(Args)]
pub struct Folder {
    /// The folder with the .tf files or main.json; other paths are relative to it
    #[arg(long, value_name = "DIR", default_value = ".")]
    chdir: PathBuf,
    /// Print without colour
    #[arg(long)]
    pub no_color: bool,
}

impl Folder {
    pub fn dir(&self) -> Result<&Path, Failure> {
        match self.chdir.is_dir() {
            true => Ok(&self.chdir),
            false => Err(Failure::new(format!("-chdir: {} is not a folder", self.chdir.display()))),
        }
    }

    /// A run of `.tf` files holds providers and perhaps a remote lock, so from its start a signal only asks it to end.
    pub fn catch_signals(&self) -> Result<Option<Cancellation>, Failure> {
        Ok(engine::dialect_in(self.dir()?).map(|_| Cancellation::on_first_signal()).transpose()?)
    }

    /// The state, read without its lock.
    pub fn state(&self) -> Result<State, Failure> {
        let (state, notes) = state::read_with_notes(self.dir()?)?;
        print_notes(&notes);
        Ok(state)
    }

    /// Prints text for people, with nothing in it that a CI runner would take for a command.
    pub fn print(&self, text: String) -> Result<(), Failure> {
        let text = if self.no_color { anstream::adapter::strip_str(&text).to_string() } else { text };
        terminal::print(&defuse_log_commands(text))
    }
}

#[derive(Args)]
pub struct Locking {
    /// How long to wait for another run's lock, such as 30s or 5m
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = duration)]
    pub lock_timeout: Duration,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let signed = text.parse::<jiff::SignedDuration>().ok().or((text == "0").then_some(jiff::SignedDuration::ZERO));
    signed.and_then(|signed| signed.try_into().ok()).ok_or("write a time with its unit, such as 30s or 5m")
}

impl Locking {
    pub fn open(&self, dir: &Path) -> Result<Store, Failure> {
        let store = Store::open(dir, self.lock_timeout)?;
        print_notes(store.notes());
        Ok(store)
    }
}

fn print_notes(notes: &[String]) {
    for note in notes {
        terminal::note(format_args!("note: {note}"));
    }
}

#[derive(Args)]
pub struct Mode {
    /// Plan to delete everything in the state
    #[arg(long)]
    destroy: bool,
    /// Plan only to update the state with what really exists
    #[arg(long, conflicts_with = "destroy")]
    refresh_only: bool,
}

impl Mode {
    pub fn goal(&self) -> Goal {
        match (self.destroy, self.refresh_only) {
            (true, _) => Goal::Destroy,
            (_, true) => Goal::RefreshOnly,
            _ => Goal::Normal,
        }
    }
}

#[derive(Args)]
pub struct Planning {
    #[command(flatten)]
    variables: Variables,
    /// Plan only this resource or module and what it needs; repeatable
    #[arg(long = "target", value_name = "ADDRESS")]
    targets: Vec<Target>,
    /// Replace this instance even if nothing forces it; repeatable
    #[arg(long, value_name = "ADDRESS")]
    replace: Vec<Address>,
    /// Whether to read the real objects first
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, default_value_t = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    refresh: bool,
    /// Leave what cannot be planned yet for a later plan, instead of failing
    #[arg(long)]
    allow_deferral: bool,
    /// The folder that files are managed under [default: the state's root, or else the configuration's folder]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// How many provider calls run at once
    #[arg(long, value_name = "N", default_value_t = engine::DEFAULT_PARALLELISM as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    parallelism: u16,
    /// With false, fail instead of asking anything
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, default_value_t = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub input: bool,
}

impl Planning {
    pub fn parallelism(&self) -> usize {
        self.parallelism.into()
    }

    pub fn variable_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.variables.0.iter().filter_map(|assignment| match assignment {
            Assignment::File(file) => Some(file),
            Assignment::Text(_) => None,
        })
    }

    pub fn assignments(&self) -> &[Assignment] {
        &self.variables.0
    }

    /// Whether any flag but a variable was given that only makes sense when a plan is being made.
    pub fn shapes_a_plan(&self) -> bool {
        !(self.targets.is_empty() && self.replace.is_empty() && self.refresh && !self.allow_deferral)
    }

    pub fn options(&self, goal: Goal, cancellation: Option<&Cancellation>) -> Result<PlanOptions, Failure> {
        if goal == Goal::RefreshOnly && !self.refresh {
            return Err(Failure::new("-refresh-only with -refresh=false would do nothing; drop one of them"));
        }
        if goal != Goal::Normal && !self.replace.is_empty() {
            return Err(Failure::new("-replace cannot be used when destroying or only refreshing"));
        }
        Ok(PlanOptions {
            goal,
            refresh: self.refresh,
            allow_deferral: self.allow_deferral,
            targets: self.targets.clone(),
            replace: self.replace.clone(),
            assignments: self.variables.0.clone(),
            root: self.root.clone(),
            parallelism: self.parallelism(),
            cancellation: cancellation.cloned().unwrap_or_default(),
            workspace: None,
            progress: Some(|slot| terminal::note(format_args!("{slot}: Reading..."))),
        })
    }
}

/// What `--run` passes on to `plan`.
#[derive(clap::Parser)]
#[command(args_override_self = true, disable_help_flag = true)]
struct PassedOn {
    #[command(flatten)]
    mode: Mode,
    #[command(flatten)]
    planning: Planning,
    /// It takes no lock, so `-lock=true` is refused.
    #[arg(long, value_parser = ["false"])]
    lock: Option<String>,
    /// These make no difference to a run that waits for no lock and prints no plan.
    #[arg(long, aliases = ["lock-timeout", "compact-warnings"], num_args = 0..=1, require_equals = true)]
    no_color: Option<String>,
}

/// Reads the arguments after the `--` of `--run`. The error quotes no value, since one may be a secret.
pub fn plan_options(arguments: &[OsString]) -> Result<PlanOptions, String> {
    let line = std::iter::once(OsString::from("plan")).chain(arguments.iter().cloned());
    let passed = PassedOn::try_parse_from(terraform_flags::normalise(&PassedOn::command(), line)).map_err(|error| {
        let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).filter(|flag| flag.starts_with("--"));
        format!("{}{}", error.kind(), flag.map(|flag| format!(" ({flag})")).unwrap_or_default())
    })?;
    let options = passed.planning.options(passed.mode.goal(), None).map_err(|failure| failure.to_string())?;
    Ok(PlanOptions { progress: None, ..options })
}

/// `-var` and `-var-file` in the order given, since the later one wins whichever kind it is.
struct Variables(Vec<Assignment>);

#[derive(Args)]
struct VariableFlags {
    /// Set a variable; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Set variables from a JSON or .tfvars file; repeatable
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
}

impl FromArgMatches for Variables {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let VariableFlags { var, var_file } = VariableFlags::from_arg_matches(matches)?;
        let positions = |flag| matches.indices_of(flag).into_iter().flatten();
        let texts = positions("var").zip(var.into_iter().map(Assignment::Text));
        let mut all: Vec<_> =
            texts.chain(positions("var_file").zip(var_file.into_iter().map(Assignment::File))).collect();
        all.sort_by_key(|(position, _)| *position);
        Ok(Self(all.into_iter().map(|(_, assignment)| assignment).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl Args for Variables {
    fn augment_args(command: clap::Command) -> clap::Command {
        VariableFlags::augment_args(command)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        VariableFlags::augment_args_for_update(command)
    }
}
