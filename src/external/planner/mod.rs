//! Gets the JSON plan of a root from its engine: init when needed, then plan, then show. It never applies.
//!
//! Wrappers rewrite exit statuses, so success is a readable plan that is not errored, and nothing else.

mod built_in;
mod terragrunt;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use super::diagnostics;
use super::engines::Engine;
use crate::engine::PlanOptions;
use crate::formats::saved_plan::SavedPlan;
use crate::os::encoding;
use crate::os::files::{self, MIB};
use crate::os::process::{Allowance, Finished, Stopped};
use crate::os::signals::Cancellation;
use crate::plan::{Plan, read_shown_plans};
use crate::value::Redactor;

const QUIET: [&str; 2] = ["-input=false", "-no-color"];
/// Nothing may ask a question, and Terragrunt, which then answers yes by itself, may not touch the state's bucket.
const ENVIRONMENT: [(&str, &str); 11] = [
    ("TF_INPUT", "0"),
    ("TF_IN_AUTOMATION", "1"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("TG_NON_INTERACTIVE", "true"),
    ("TG_NO_COLOR", "true"),
    ("TG_TF_FORWARD_STDOUT", "true"),
    ("TG_BACKEND_BOOTSTRAP", "false"),
    ("TG_BACKEND_REQUIRE_BOOTSTRAP", "true"),
    ("TG_DISABLE_BUCKET_UPDATE", "true"),
    ("TG_ALL", "false"),
    ("TG_GRAPH", "false"),
];

/// What the plans are made for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Review,
    Drift,
    /// Drift between the state and the real objects alone.
    RefreshOnly,
}

/// A root's plan, while it is in memory.
pub struct Planned<'p, 'a> {
    pub plan: &'p Plan<'a>,
    /// The bytes of the saved plan. Empty unless it is for a review.
    pub file: Vec<u8>,
}

/// What is asked of every root.
pub struct Settings {
    pub purpose: Purpose,
    pub workspace: Option<String>,
    /// For `plan`, after ours, so that they win. The variables among them go to the other steps too.
    pub arguments: Vec<OsString>,
    /// The same as the built-in engine takes them, or why it does not.
    pub built_in: Result<PlanOptions, String>,
    pub timeout: Duration,
    pub largest_plan: u64,
}

pub struct Planner {
    settings: Settings,
    cancellation: Cancellation,
    shares_plugin_cache: bool,
    /// An init rewrites files in a shared plugin cache, which other inits write too and other plans are running.
    plugin_cache: RwLock<()>,
    known_secrets: Redactor,
}

/// Why a root has no plan. No message holds a secret that could be recognised.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("`{0}` timed out after {1:#} and was stopped; if it only needs longer, raise `--timeout`")]
    TimedOut(String, jiff::SignedDuration),
    #[error("the run was cancelled before this root was checked")]
    Cancelled,
    #[error("cannot run `{0}`: {1}")]
    NotRun(String, std::io::Error),
    #[error("`{0}` failed: {1}")]
    Failed(String, String),
    #[error("this root has no workspace `{0}`; check `--workspace`, or `--exclude` the root")]
    NoWorkspace(String),
    #[error(
        "for a main.json the built-in engine takes neither `--workspace` nor arguments after `--`; `--exclude` this root"
    )]
    NotForBuiltIn,
    #[error("the built-in engine cannot use the arguments after `--`: {0}; `plangate plan --help` lists its flags")]
    BadArguments(String),
}

/// One root on its way to a plan.
pub struct Job<'p> {
    planner: &'p Planner,
    folder: PathBuf,
    engine: Engine,
    time: Allowance<'p>,
    ran_init: bool,
    /// The workspace that has been selected so far.
    workspace: Option<&'p str>,
}

impl Settings {
    /// The `-var` and `-var-file` arguments, which a backend, an encryption key or a module's source may need.
    fn variables(&self) -> Vec<OsString> {
        let mut variables = Vec::new();
        let mut arguments = self.arguments.iter();
        while let Some(argument) = arguments.next() {
            let text = argument.to_string_lossy();
            let flag = text.strip_prefix('-').unwrap_or_default().trim_start_matches('-');
            if matches!(flag.split('=').next(), Some("var" | "var-file")) {
                variables.push(argument.clone());
                if !flag.contains('=') {
                    variables.extend(arguments.next().cloned());
                }
            }
        }
        variables
    }
}

impl Planner {
    pub fn new(settings: Settings, cancellation: Cancellation) -> Self {
        let known_secrets = diagnostics::redactor_for(&settings.arguments);
        Self {
            settings,
            cancellation,
            shares_plugin_cache: has_plugin_cache(),
            plugin_cache: RwLock::new(()),
            known_secrets,
        }
    }

    pub fn job(&self, folder: PathBuf, engine: Engine) -> Job<'_> {
        let time = Allowance { left: self.settings.timeout, cancellation: &self.cancellation };
        Job { planner: self, folder, engine, time, ran_init: false, workspace: None }
    }
}

impl Job<'_> {
    /// Whether [`Self::init`] should be called before any root is planned, one root at a time.
    ///
    /// A Terragrunt unit also works in the folders of the units that it depends on.
    pub fn must_init_alone(&self) -> bool {
        self.needs_init() && (self.planner.shares_plugin_cache || matches!(self.engine, Engine::Terragrunt(..)))
    }

    fn needs_init(&self) -> bool {
        let has = |name: &OsStr| self.folder.join(name).is_dir();
        let data_dir = env::var_os("TF_DATA_DIR").filter(|dir| !dir.is_empty()).unwrap_or(".terraform".into());
        match self.engine {
            Engine::BuiltIn => false,
            _ if self.ran_init => false,
            Engine::Direct(_) => !has(&data_dir),
            Engine::Terragrunt(..) => !has(&data_dir) && !has(".terragrunt-cache".as_ref()),
        }
    }

    pub fn init(&mut self) -> Result<(), RunError> {
        let planner = self.planner;
        let _alone =
            planner.shares_plugin_cache.then(|| planner.plugin_cache.write().unwrap_or_else(PoisonError::into_inner));
        self.ran_init = true;
        let arguments = [QUIET.map(OsString::from).into(), planner.settings.variables()].concat();
        let init = self.run_before_workspace(|job| job.run("init", &arguments))?;
        if init.succeeded { Ok(()) } else { Err(self.failure("init", &init, None)) }
    }

    /// Plans the root and hands the plan to `work`. The saved plan is removed whatever happens.
    pub fn plan<T>(mut self, work: impl Fn(Planned<'_, '_>) -> T) -> Result<T, RunError> {
        if matches!(self.engine, Engine::BuiltIn) {
            return self.plan_built_in(work);
        }
        if self.needs_init() {
            self.init()?;
        }
        match self.plan_once(&work) {
            // The folder was initialised for other providers, modules or another backend.
            Err(RunError::Failed(_, why)) if !self.ran_init && asks_for_init(&why) => {
                self.init()?;
                self.plan_once(&work)
            }
            outcome => outcome,
        }
    }

    fn plan_once<T>(&mut self, work: &impl Fn(Planned<'_, '_>) -> T) -> Result<T, RunError> {
        let Planner { settings, plugin_cache, .. } = self.planner;
        let _shared = plugin_cache.read().unwrap_or_else(PoisonError::into_inner);
        self.select_workspace()?;
        // A saved plan holds secrets in the clear.
        let scratch =
            files::private_folder_in(&env::temp_dir()).map_err(|error| RunError::NotRun(self.step("plan"), error))?;
        let saved = scratch.path().join("tfplan");
        let mut out = OsString::from("-out=");
        out.push(&saved);
        // `-refresh=true` overrules TF_CLI_ARGS: a plan without a refresh would always look clean.
        let mut arguments: Vec<OsString> = QUIET.map(OsString::from).into();
        arguments.extend(["-lock=false", "-refresh=true"].map(OsString::from));
        if settings.purpose == Purpose::RefreshOnly {
            arguments.push("-refresh-only".into());
        }
        arguments.extend_from_slice(&settings.arguments);
        arguments.push(out);
        let planned = self.run("plan", arguments)?;
        if !saved.exists() {
            return Err(self.failure("plan", &planned, None));
        }
        let shown = self.run_with_variables_if_needed("show", &["-json", "-no-color"], Some(&saved))?;
        let unusable = |error| RunError::Failed(self.step("show"), format!("its output is unusable: {error}"));
        let bytes = shown.output(settings.largest_plan).map_err(unusable)?;
        let json = encoding::decode(bytes).map_err(std::io::Error::other).map_err(unusable)?;
        let file = match settings.purpose {
            Purpose::Review => files::read(&saved, settings.largest_plan),
            Purpose::Drift | Purpose::RefreshOnly => Ok(Vec::new()),
        };
        let file = file.map_err(|error| RunError::Failed(self.step("plan"), format!("cannot read it: {error}")))?;
        // Only the saved plan has the targets, and the sources of remote modules.
        let (opened, json) = match SavedPlan::open(&file) {
            Ok(opened) => (Some(opened.with_engine_json(json)), String::new()),
            Err(_) => (None, json),
        };
        match read_shown_plans(opened.as_ref().map_or(&json, |opened| &opened.json)).into_iter().next() {
            Some(Ok(plan)) if plan.errored => Err(self.failure("plan", &planned, Some(&plan.redactor()))),
            Some(Ok(mut plan)) => {
                plan.saved = opened.as_ref();
                Ok(work(Planned { plan: &plan, file }))
            }
            _ if !planned.succeeded && planned.log().contains("Error") => Err(self.failure("plan", &planned, None)),
            Some(Err(error)) if shown.succeeded => Err(RunError::Failed(self.step("show"), error.to_string())),
            _ => Err(self.failure("show", &shown, None)),
        }
    }

    /// An engine creates a workspace that does not exist as soon as it is selected, even in `init`. So it is left
    /// unselected until it has been seen, unless the backend has no default workspace to stand in.
    fn run_before_workspace(
        &mut self,
        step: impl Fn(&mut Self) -> Result<Finished, RunError>,
    ) -> Result<Finished, RunError> {
        let finished = step(self)?;
        let wanted = self.planner.settings.workspace.as_deref();
        if finished.succeeded || self.workspace == wanted || !finished.log().to_lowercase().contains("workspace") {
            return Ok(finished);
        }
        self.workspace = wanted;
        step(self)
    }

    /// Older engines refuse variables on these steps, and never need them there.
    fn run_with_variables_if_needed(
        &mut self,
        step: &str,
        flags: &[&str],
        file: Option<&Path>,
    ) -> Result<Finished, RunError> {
        let flags = || flags.iter().map(OsString::from);
        let file = file.map(OsString::from);
        let without = self.run(step, flags().chain(file.clone()))?;
        let variables = self.planner.settings.variables();
        if without.succeeded || variables.is_empty() {
            return Ok(without);
        }
        let with = self.run(step, flags().chain(variables).chain(file))?;
        Ok(if with.succeeded { with } else { without })
    }

    /// Selects the workspace. Against one that does not exist, the plan would be to create everything.
    fn select_workspace(&mut self) -> Result<(), RunError> {
        let Some(wanted) = &self.planner.settings.workspace else { return Ok(()) };
        let listed = self
            .run_before_workspace(|job| job.run_with_variables_if_needed("workspace", &["list", "-no-color"], None))?;
        self.workspace = Some(wanted);
        let names = listed.output(16 * MIB).unwrap_or_default();
        match String::from_utf8_lossy(&names).lines().any(|line| line.trim_start_matches('*').trim() == wanted) {
            true => Ok(()),
            false if listed.succeeded => Err(RunError::NoWorkspace(wanted.clone())),
            false => Err(self.failure("workspace", &listed, None)),
        }
    }

    fn run(
        &mut self,
        step: &str,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Finished, RunError> {
        let mut command = self.command()?;
        if matches!(self.engine, Engine::Terragrunt(..)) {
            command.args(["run", "--"]);
        }
        command.arg(step).args(arguments);
        self.time.run(command).map_err(|stopped| self.stopped(step, stopped))
    }

    /// The root's program with its folder and environment, and no arguments yet.
    fn command(&self) -> Result<Command, RunError> {
        let (Engine::Direct(program) | Engine::Terragrunt(program, _)) = &self.engine else {
            return Err(RunError::NotForBuiltIn);
        };
        let mut command = Command::new(program);
        if let Engine::Terragrunt(_, Some(inner)) = &self.engine {
            command.env("TG_TF_PATH", inner);
        }
        command.current_dir(&self.folder).envs(ENVIRONMENT);
        command.envs(self.workspace.map(|name| ("TF_WORKSPACE", name)));
        // A debug log holds every request in the clear, and would end up in the report.
        if env::var_os("TF_LOG_PATH").is_none() {
            command.env_remove("TF_LOG").env_remove("TF_LOG_CORE").env_remove("TF_LOG_PROVIDER");
        }
        Ok(command)
    }

    fn step(&self, step: &str) -> String {
        format!("{} {step}", self.engine.name())
    }

    fn stopped(&self, step: &str, stopped: Stopped) -> RunError {
        match stopped {
            Stopped::TimedOut => {
                RunError::TimedOut(self.step(step), self.planner.settings.timeout.try_into().unwrap_or_default())
            }
            Stopped::Cancelled => RunError::Cancelled,
            Stopped::Broken(error) => RunError::NotRun(self.step(step), error),
        }
    }

    fn failure(&self, step: &str, finished: &Finished, of_plan: Option<&Redactor>) -> RunError {
        let redactors: Vec<_> = of_plan.into_iter().chain([&self.planner.known_secrets]).collect();
        let said = Some(diagnostics::summary(&finished.log(), &redactors)).filter(|said| !said.is_empty());
        RunError::Failed(
            self.step(step),
            said.unwrap_or_else(|| "it gave no reason; run it in this folder to see more".into()),
        )
    }
}

fn asks_for_init(error: &str) -> bool {
    ["terraform init", "tofu init", "initialization required", "plugins are not installed"]
        .iter()
        .any(|hint| error.contains(hint))
}

/// Whether the environment or a CLI configuration file names a plugin cache.
fn has_plugin_cache() -> bool {
    let path = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let inside = |variable, name| path(variable).map(|folder| folder.join(name));
    let named = [
        path("TF_CLI_CONFIG_FILE"),
        inside("HOME", ".terraformrc"),
        inside("HOME", ".tofurc"),
        inside("XDG_CONFIG_HOME", "opentofu/tofurc"),
        inside("APPDATA", "terraform.rc"),
        inside("APPDATA", "tofu.rc"),
    ];
    let fragments = inside("HOME", ".terraform.d").and_then(|folder| folder.read_dir().ok()).into_iter().flatten();
    let fragments =
        fragments.filter_map(|entry| Some(entry.ok()?.path())).filter(|file| file.extension() == Some("tfrc".as_ref()));
    let names_cache = |file: &Path| files::read_text(file, MIB).is_ok_and(|text| text.contains("plugin_cache_dir"));
    path("TF_PLUGIN_CACHE_DIR").is_some() || named.into_iter().flatten().chain(fragments).any(|file| names_cache(&file))
}
