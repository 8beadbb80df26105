//! The plans that a command is given: files, standard input, directories and saved plans.

mod directory;
mod find;
mod kind;
mod large;
mod open;
mod saved;
mod twins;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use crate::os::{files, threads};
use crate::plan::{LARGEST_PLAN, Plan, PlanError};
use crate::policy::Policy;
use crate::review::report::Skipped;
use crate::value::counted;
pub use find::name_of;
use find::{Input, InputSource};
pub use kind::FileKind;
pub use open::Opened;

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
}

/// A plan that was read, while its text is in memory.
pub struct Found<'f, 'a> {
    pub name: &'f str,
    pub plan: &'f Plan<'a>,
    /// `None` for standard input.
    pub path: Option<&'f Path>,
    /// The folder in which it was planned, if this run did that.
    pub root: Option<&'f Path>,
}

/// A file that should hold a plan, read but not yet parsed.
pub struct InputFile<'f> {
    pub name: &'f str,
    /// Whether the name says which root this is, and is not just the file's.
    pub names_root: bool,
    /// `None` for standard input.
    pub path: Option<&'f Path>,
    pub bytes: Vec<u8>,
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
    /// of a large plan is kept.
    pub fn each_plan<T: Send, E: From<InputError> + Send>(
        &self,
        arguments: &[PathBuf],
        policy: &Policy,
        work: impl Fn(&Found<'_, '_>) -> Result<T, E> + Sync,
    ) -> Batch<T, E> {
        self.each_input(arguments, |input, is_alone| {
            let (name, path) = (&input.name, input.path());
            let of_large = |plan: Plan<'_>| {
                let result = work(&Found { name, plan: &plan, path, root: None });
                // Freeing it piece by piece would take a tenth of the run, and the process is about to end.
                if is_alone {
                    std::mem::forget(plan);
                }
                vec![(name.clone(), result)]
            };
            let outcomes = path.filter(|_| policy.rego.is_none()).and_then(|path| large::with_plan(path, of_large));
            outcomes.unwrap_or_else(|| with_bytes(input, |file| self.plans_in(file, &work)))
        })
    }

    /// As [`Self::each_plan`], for callers that need a file's bytes. They go on with [`Self::plans_in`].
    pub fn each_file<T: Send, E: From<InputError> + Send>(
        &self,
        arguments: &[PathBuf],
        work: impl Fn(InputFile<'_>) -> Vec<Outcome<T, E>> + Sync,
    ) -> Batch<T, E> {
        self.each_input(arguments, |input, _| with_bytes(input, &work))
    }

    /// `work` is also told whether its input is the only one.
    fn each_input<T: Send, E: From<InputError> + Send>(
        &self,
        arguments: &[PathBuf],
        work: impl Fn(&Input, bool) -> Vec<Outcome<T, E>> + Sync,
    ) -> Batch<T, E> {
        let (mut inputs, skipped) = find::find(arguments, self.chdir);
        let is_alone = inputs.len() == 1;
        if let Some(name) = self.name {
            for input in &mut inputs {
                input.name = if is_alone { name.to_owned() } else { format!("{name}/{}", input.name) };
                input.names_root = true;
            }
        }
        let by_input = threads::map_on_workers(None, inputs.iter().collect(), |input| work(input, is_alone));
        let mut by_argument: Vec<Vec<Outcome<T, E>>> = arguments.iter().map(|_| Vec::new()).collect();
        for (input, outcomes) in inputs.iter().zip(by_input) {
            by_argument[input.argument].extend(outcomes);
        }
        for (given, outcomes) in arguments.iter().zip(&mut by_argument).filter(|(_, outcomes)| outcomes.is_empty()) {
            let why = "this directory holds no plan; write one with `terraform show -json tfplan > plan.json`, or \
                       Terragrunt's `--json-out-dir`; to plan the root modules in it, use `check --run` or `drift --run`";
            outcomes.push((name_of(given), Err(InputError::new(why).into())));
        }
        let mut outcomes: Vec<_> = by_argument.into_iter().flatten().collect();
        let read = outcomes.iter().filter(|(_, outcome)| outcome.is_ok()).count();
        if let Some(expected) = self.expect.filter(|expected| *expected != read) {
            let hint = if read < expected {
                "a unit that failed to plan leaves no file"
            } else {
                "files from an earlier run may be left"
            };
            let why = format!("expected {}, but read {read}; {hint}", counted(expected, "plan"));
            outcomes.push(("--expect".into(), Err(InputError::new(why).into())));
        }
        let files = inputs.iter().filter_map(Input::path).map(Path::to_owned).collect();
        Batch { outcomes, skipped, files }
    }

    /// Calls `work` on each plan in one file.
    pub fn plans_in<T, E: From<InputError>>(
        &self,
        file: InputFile<'_>,
        work: impl Fn(&Found<'_, '_>) -> Result<T, E>,
    ) -> Vec<Outcome<T, E>> {
        let opened = match self.open(file.bytes, file.path) {
            Ok(opened) => opened,
            Err(failure) => return vec![(file.name.to_owned(), Err(failure.into()))],
        };
        let outcome = |(name, plan): (String, Result<Plan<'_>, PlanError>)| {
            let result = plan
                .map_err(|error| InputError::new(error).into())
                .and_then(|plan| work(&Found { name: &name, plan: &plan, path: file.path, root: None }));
            (name, result)
        };
        opened.plans(file.name).map(outcome).collect()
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

fn with_bytes<T, E: From<InputError>>(
    input: &Input,
    work: impl Fn(InputFile<'_>) -> Vec<Outcome<T, E>>,
) -> Vec<Outcome<T, E>> {
    match bytes_of(input) {
        Ok(bytes) => work(InputFile { name: &input.name, names_root: input.names_root, path: input.path(), bytes }),
        Err(failure) => vec![(input.name.clone(), Err(failure.into()))],
    }
}

fn bytes_of(input: &Input) -> Result<Vec<u8>, InputError> {
    let bytes = match &input.source {
        InputSource::Missing(why) => return Err(InputError::new(why)),
        InputSource::StandardInput if std::io::stdin().is_terminal() => {
            return Err(InputError::new("nothing is piped in; run `terraform show -json tfplan | plangate check -`"));
        }
        InputSource::StandardInput => files::read_stream(std::io::stdin().lock(), 0, LARGEST_PLAN),
        InputSource::File(path) => files::read(path, LARGEST_PLAN),
    };
    bytes.map_err(|error| InputError::new(format!("cannot read it: {error}")))
}
