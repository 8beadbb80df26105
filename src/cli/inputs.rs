//! The arguments that say how plans are read, and the notes on what could not be.

use std::path::{Path, PathBuf};

use super::{Failure, terminal};
use crate::input::{self, Reader};
pub use crate::input::{Found, InputFile, name_of};
use crate::policy::Policy;

/// How to read plans. The PLAN arguments themselves belong to each command.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Reading plans")]
pub struct InputArgs {
    /// Fail unless exactly N plans are read (a unit that failed to plan leaves no file)
    #[arg(long, value_name = "N")]
    pub expect: Option<usize>,
    /// The plan's name in reports, waivers and receipts; with several plans, a prefix to their names
    #[arg(long)]
    pub name: Option<String>,
    /// The engine to run [default: terraform or tofu from PATH]
    #[arg(long, value_name = "PATH")]
    pub engine: Option<PathBuf>,
    /// The root module's folder, where the engine runs and the sources are
    #[arg(long, value_name = "DIR")]
    pub chdir: Option<PathBuf>,
}

/// What became of one plan, under its name.
pub type Outcome<T> = input::Outcome<T, Failure>;
pub type Batch<T> = input::Batch<T, Failure>;

impl InputArgs {
    pub fn reader(&self) -> Reader<'_> {
        Reader {
            expect: self.expect,
            name: self.name.as_deref(),
            engine: self.engine.as_deref(),
            chdir: self.chdir.as_deref(),
        }
    }

    /// As [`Reader::each_plan`], with each failure noted on standard error.
    pub fn each_plan<T: Send>(
        &self,
        arguments: &[PathBuf],
        policy: &Policy,
        work: impl Fn(&Found<'_, '_>) -> Result<T, Failure> + Sync,
    ) -> Batch<T> {
        let batch = self.reader().each_plan(arguments, policy, work);
        note_failures(&batch.outcomes);
        batch
    }

    /// As [`Reader::each_file`], with each failure noted on standard error.
    pub fn each_file<T: Send>(
        &self,
        arguments: &[PathBuf],
        policy: Option<&Policy>,
        work: impl Fn(InputFile<'_>) -> Vec<Outcome<T>> + Sync,
    ) -> Batch<T> {
        let batch = self.reader().each_file(arguments, policy, work);
        note_failures(&batch.outcomes);
        batch
    }

    /// Calls `work` on each plan in one file.
    pub fn plans_in<T>(
        &self,
        file: InputFile<'_>,
        work: impl Fn(&Found<'_, '_>) -> Result<T, Failure>,
    ) -> Vec<Outcome<T>> {
        self.reader().plans_in(file, work)
    }

    pub fn engine_dir<'p>(&'p self, plan: Option<&'p Path>) -> &'p Path {
        self.reader().engine_dir(plan)
    }
}

pub fn note_failures<T>(outcomes: &[Outcome<T>]) {
    for (name, outcome) in outcomes {
        if let Err(failure) = outcome {
            terminal::note(format_args!("error: {name}: {failure}"));
        }
    }
}
