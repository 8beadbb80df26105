//! `--run`, for `check` and `drift`: plans many roots at once, and shows how far it is.

mod review;
mod select;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use jiff::SignedDuration;

pub use review::ReviewRunArgs;
pub use select::Root;
use select::SelectionArgs;

use super::inputs::Outcome;
use super::{Failure, terminal};
use crate::external::engines::Engines;
use crate::external::planner::{Job, Planned, Planner, Purpose, Settings};
use crate::external::roots::Language;
use crate::os::signals::Cancellation;
use crate::os::threads;
use crate::plan::LARGEST_PLAN;
use crate::value::inert;

#[derive(clap::Args)]
#[command(next_help_heading = "Running the engine")]
pub struct RunArgs {
    /// Find the root modules under each DIR and plan them; --engine may be terraform, tofu, terragrunt or builtin
    #[arg(long)]
    pub run: bool,
    #[command(flatten)]
    pub selection: SelectionArgs,
    /// How many roots to plan at once [default: the number of cores]
    #[arg(long, short, value_name = "N", requires = "run")]
    jobs: Option<NonZero<usize>>,
    /// The time that each root gets, such as 90s or 1h
    #[arg(long, value_name = "TIME", default_value = "30m", requires = "run", value_parser = timeout)]
    timeout: Duration,
    /// The workspace to plan, which must exist in every root
    #[arg(long, value_name = "NAME", requires = "run")]
    workspace: Option<String>,
    /// More arguments for the engine's `plan`, such as -var-file=prod.tfvars
    #[arg(last = true, value_name = "ARGUMENT", requires = "run")]
    arguments: Vec<OsString>,
}

fn timeout(text: &str) -> Result<Duration, &'static str> {
    let with_unit = || text.parse::<SignedDuration>().ok()?.try_into().ok();
    let time = text.parse().ok().map(Duration::from_secs).or_else(with_unit);
    time.filter(|time| !time.is_zero()).ok_or("write a time above zero, such as 90s, 10m or 1h")
}

/// The programs that were found, and what is asked of them.
pub struct Runner {
    engines: Engines,
    planner: Planner,
    jobs: Option<NonZero<usize>>,
}

impl Runner {
    fn job(&self, folder: &Path, language: Language) -> Result<Job<'_>, Failure> {
        Ok(self.planner.job(folder.to_owned(), self.engines.choose(folder, language)?))
    }

    pub fn generate_stack(&self, folder: &Path) -> Result<(), Failure> {
        Ok(self.job(folder, Language::Terragrunt)?.generate_stack()?)
    }

    pub fn excluded_units(&self, folder: &Path) -> Result<BTreeSet<PathBuf>, Failure> {
        Ok(self.job(folder, Language::Terragrunt)?.excluded_units()?)
    }

    /// What `work` makes of every root's plan, in the given order, whatever becomes of the others.
    ///
    /// `in_a_word` is for the line of progress.
    pub fn plan_all<T: Send>(
        &self,
        roots: &[Root],
        work: impl Fn(&Root, Planned<'_, '_>) -> Result<T, Failure> + Sync,
        in_a_word: impl Fn(&T) -> &'static str + Sync,
    ) -> Result<Vec<Outcome<T>>, Failure> {
        if roots.len() > 1 && std::env::var_os("TF_DATA_DIR").is_some_and(|dir| Path::new(&dir).is_absolute()) {
            return Err(Failure::new(
                "TF_DATA_DIR would give all roots one backend; unset it, or make it a relative path",
            ));
        }
        let progress = Progress::new(roots.len());
        let prepare = |root: &Root| -> Result<Job<'_>, Failure> {
            let language = root.language.as_ref().map_err(|failure| Failure::new(failure.to_string()))?;
            let mut job = self.job(&root.folder, *language)?;
            if job.must_init_alone() {
                progress.start("init", &root.name);
                job.init()?;
            }
            Ok(job)
        };
        let jobs: Vec<_> = roots.iter().map(|root| (root, prepare(root))).collect();
        let finish = |(root, job): (&Root, Result<Job<'_>, Failure>)| {
            progress.start("plan", &root.name);
            let outcome = job.and_then(|job| job.plan(|planned| work(root, planned))?);
            progress.done(&root.name, outcome.as_ref().map_or("error", &in_a_word));
            (root.name.clone(), outcome)
        };
        let outcomes = threads::map_on_workers(self.jobs, jobs, finish);
        progress.bar.finish_and_clear();
        Ok(outcomes)
    }
}

impl RunArgs {
    /// `engine` is the value of `--engine`.
    pub fn runner(&self, engine: Option<&Path>, purpose: Purpose) -> Result<Runner, Failure> {
        let engines = Engines::new(engine)?;
        let settings = self.settings(purpose)?;
        Ok(Runner { engines, planner: Planner::new(settings, Cancellation::on_signals()?), jobs: self.jobs })
    }

    fn settings(&self, purpose: Purpose) -> Result<Settings, Failure> {
        for argument in self.arguments.iter().filter_map(|argument| argument.to_str()?.strip_prefix('-')) {
            let argument = argument.trim_start_matches('-');
            let (flag, value) = argument.split_once('=').unwrap_or((argument, "true"));
            let why = match flag {
                "out" if purpose == Purpose::Review => "pass `--keep-plans DIR` to keep the saved plans",
                _ if purpose == Purpose::Review => continue,
                "out" | "generate-config-out" => "`drift` leaves no files behind",
                "refresh" if value != "true" => "without a refresh no drift can be seen",
                "destroy" => "a destroy plan says nothing about drift",
                _ => continue,
            };
            return Err(Failure::new(format!("leave `-{flag}` out of the engine's arguments: {why}")));
        }
        Ok(Settings {
            purpose,
            workspace: self.workspace.clone(),
            arguments: self.arguments.clone(),
            built_in: super::engine::plan_options(&self.arguments),
            timeout: self.timeout,
            largest_plan: LARGEST_PLAN,
        })
    }
}

/// A bar on a terminal, and in a log one line for each root.
struct Progress {
    bar: ProgressBar,
    /// Keeps the lines in the order of their numbers.
    turn: Mutex<()>,
}

impl Progress {
    fn new(roots: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} roots {elapsed} {wide_msg}");
        let bar = ProgressBar::new(roots as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self { bar, turn: Mutex::new(()) }
    }

    fn start(&self, step: &str, name: &str) {
        self.bar.set_message(format!("{step} {}", inert(name)));
    }

    fn done(&self, name: &str, outcome: &str) {
        let _turn = self.turn.lock();
        self.bar.inc(1);
        if self.bar.is_hidden() {
            let done = self.bar.position();
            let all = self.bar.length().unwrap_or(0);
            terminal::note(format_args!("[{done}/{all}] {}: {outcome}", inert(name)));
        }
    }
}
