//! The plans that a command is given: files, standard input, directories and saved plans.

mod body;
mod directory;
mod find;
mod kind;
mod open;
mod saved;
mod text;
mod twins;

use std::path::{Path, PathBuf};

use crate::os::threads;
use crate::plan::{Plan, PlanError};
use crate::policy::Policy;
use crate::review::report::Skipped;
use crate::value::counted;
pub use body::FileBody;
use body::Wanted;
use find::Input;
pub use find::name_of;
pub use kind::FileKind;
pub use open::Opened;

const NO_PLAN_IN_DIRECTORY: &str = "this directory holds no plan; write one with `terraform show -json tfplan > \
    plan.json`, or Terragrunt's `--json-out-dir`; to plan the root modules in it, use `check --run` or `drift --run`";

/// How to read plans.
#[derive(Clone, Copy, Default)]
pub struct Reader<'r> {
    /// How many plans there must be.
    pub expect: Option<usize>,
    /// The name of a single plan, or a prefix to the names of several.
    pub name: Option<&'r str>,
    /// The program that reads a saved plan.
    pub engine: Option<&'r Path>,
    /// The root module's folder.
    pub chdir: Option<&'r Path>,
}

/// Why a plan could not be read, in words that name the cause and the fix.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct InputError(String);

impl InputError {
    pub fn new(why: impl ToString) -> Self {
        Self(why.to_string())
    }

    pub fn unreadable(error: std::io::Error) -> Self {
        Self(format!("cannot read it: {error}"))
    }
}

/// A plan that was read, while its text is in memory.
pub struct Found<'f, 'a> {
    pub name: &'f str,
    pub plan: &'f Plan<'a>,
    /// `None` for standard input.
    pub path: Option<&'f Path>,
    /// The folder in which it was planned, if this run did that.
    pub root: Option<&'f Path>,
    /// Whether its file is the only input.
    pub is_alone: bool,
}

impl Found<'_, '_> {
    /// Drops what was made of the plan, unless the process is about to end anyway.
    pub fn release<T>(&self, made: T) {
        body::release(made, self.is_alone);
    }
}

/// A file that should hold a plan, read to its end.
pub struct InputFile<'f> {
    pub name: &'f str,
    /// Whether the name says which root this is, and is not just the file's.
    pub names_root: bool,
    /// `None` for standard input.
    pub path: Option<&'f Path>,
    pub body: FileBody<'f>,
}

/// What became of one plan, under its name.
pub type Outcome<T, E> = (String, Result<T, E>);

/// What became of all the arguments.
pub struct Batch<T, E> {
    pub outcomes: Vec<Outcome<T, E>>,
    /// What was passed over in directories.
    pub skipped: Vec<Skipped>,
    /// The files that were read as plans.
    pub files: Vec<PathBuf>,
}

impl<'r> Reader<'r> {
    /// Calls `work` on every plan, on all cores and with only those plans in memory. Outcomes keep the given order.
    ///
    /// Whatever should have been a plan and is not, a wrong count included, is an outcome too. `policy` decides how much
    /// of a plan's text is kept.
    pub fn each_plan<T: Send, E: From<InputError> + Send>(
        &self,
        arguments: &[PathBuf],
        policy: &Policy,
        work: impl Fn(&Found<'_, '_>) -> Result<T, E> + Sync,
    ) -> Batch<T, E> {
        self.each_input(arguments, Wanted { sha256: false, policy: Some(policy) }, |file| self.plans_in(file, &work))
    }

    /// As [`Self::each_plan`], for callers that need a file's digest. With a policy they go on with [`Self::plans_in`].
    pub fn each_file<T: Send, E: From<InputError> + Send>(
        &self,
        arguments: &[PathBuf],
        policy: Option<&Policy>,
        work: impl Fn(InputFile<'_>) -> Vec<Outcome<T, E>> + Sync,
    ) -> Batch<T, E> {
        self.each_input(arguments, Wanted { sha256: true, policy }, work)
    }

    fn each_input<T: Send, E: From<InputError> + Send>(
        &self,
        arguments: &[PathBuf],
        wanted: Wanted<'_>,
        work: impl Fn(InputFile<'_>) -> Vec<Outcome<T, E>> + Sync,
    ) -> Batch<T, E> {
        let (mut inputs, skipped) = find::find(arguments, self.chdir);
        let is_alone = inputs.len() == 1;
        if let Some(name) = self.name {
            for input in &mut inputs {
                input.name = if is_alone { name.to_owned() } else { format!("{name}/{}", input.name) };
                input.names_root = true;
            }
        }
        let read = |input: &Input| {
            let outcomes = body::with_file(input, wanted, is_alone, &work);
            outcomes.unwrap_or_else(|failure| vec![(input.name.clone(), Err(failure.into()))])
        };
        let by_input = threads::map_on_workers(None, inputs.iter().collect(), read);
        let mut by_argument: Vec<Vec<Outcome<T, E>>> = arguments.iter().map(|_| Vec::new()).collect();
        for (input, outcomes) in inputs.iter().zip(by_input) {
            by_argument[input.argument].extend(outcomes);
        }
        let mut outcomes = Vec::new();
        for (given, of_argument) in arguments.iter().zip(by_argument) {
            if of_argument.is_empty() {
                outcomes.push((name_of(given), Err(InputError::new(NO_PLAN_IN_DIRECTORY).into())));
            }
            outcomes.extend(of_argument);
        }
        let plans_read = outcomes.iter().filter(|(_, outcome)| outcome.is_ok()).count();
        if let Err(mismatch) = self.check_count(plans_read) {
            outcomes.push(("--expect".into(), Err(mismatch.into())));
        }
        let files = inputs.iter().filter_map(Input::path).map(Path::to_owned).collect();
        Batch { outcomes, skipped, files }
    }

    fn check_count(&self, read: usize) -> Result<(), InputError> {
        let Some(expected) = self.expect.filter(|expected| *expected != read) else { return Ok(()) };
        let hint = if read < expected {
            "a unit that failed to plan leaves no file"
        } else {
            "files from an earlier run may be left"
        };
        Err(InputError::new(format!("expected {}, but read {read}; {hint}", counted(expected, "plan"))))
    }

    /// Calls `work` on each plan in one file.
    pub fn plans_in<T, E: From<InputError>>(
        &self,
        file: InputFile<'_>,
        work: impl Fn(&Found<'_, '_>) -> Result<T, E>,
    ) -> Vec<Outcome<T, E>> {
        let InputFile { name, path, body, .. } = file;
        let is_alone = matches!(&body, FileBody::Text(text) if text.is_alone);
        let outcome = |name: String, plan: &Result<Plan<'_>, PlanError>| {
            let result = match plan {
                Ok(plan) => work(&Found { name: &name, plan, path, root: None, is_alone }),
                Err(error) => Err(InputError::new(error).into()),
            };
            (name, result)
        };
        match body {
            FileBody::Bytes(bytes) => match self.open(bytes, path) {
                Ok(opened) => opened.plans(name).map(|(name, plan)| outcome(name, &plan)).collect(),
                Err(failure) => vec![(name.to_owned(), Err(failure.into()))],
            },
            FileBody::Text(text) => {
                let plans = open::numbered(name, text.plans.iter().collect());
                let outcomes = plans.map(|(name, plan)| outcome(name, plan)).collect();
                body::release(text.plans, is_alone);
                outcomes
            }
        }
    }

    /// Opens the bytes of a plan file, whichever kind it is.
    pub fn open(&self, bytes: Vec<u8>, path: Option<&Path>) -> Result<Opened, InputError> {
        Opened::new(bytes, self.engine, self.engine_dir(path))
    }

    /// `--chdir`, else the saved plan's own folder if it is initialised, else the working directory.
    pub fn engine_dir(self, plan: Option<&'r Path>) -> &'r Path {
        let beside =
            plan.and_then(Path::parent).filter(|dir| !dir.as_os_str().is_empty() && dir.join(".terraform").is_dir());
        self.chdir.or(beside).unwrap_or(Path::new("."))
    }
}
