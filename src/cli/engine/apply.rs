//! `apply` and `destroy`: the plan, the gate, the question, then the work.

use std::io::{self, BufRead, Read};
use std::path::PathBuf;
use std::time::Duration;

use super::arguments::{Folder, Locking, Mode, Planning};
use super::plan::{load_config, present};
use super::progress::Progress;
use crate::cli::policy_source::PolicyArgs;
use crate::cli::verify::{ApplyArgs, Next};
use crate::cli::{Exit, Failure, gate, terminal};
use crate::engine::saved_plan::{self, SavedPlan};
use crate::engine::state::Store;
use crate::engine::{self, ApplyOptions, Goal, Outcome, Plan, Tally, human, json_plan};
use crate::input::FileKind;
use crate::os::process::Allowance;
use crate::os::signals::Cancellation;
use crate::value::counted;

const ALREADY_PLANNED: &str = "a saved plan already holds its variables, targets and mode; give those to `plan`";

#[derive(clap::Args)]
pub struct Arguments {
    /// A saved plan to carry out exactly, without asking
    plan: Option<PathBuf>,
    #[command(flatten)]
    mode: Mode,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    receipt: ApplyArgs,
}

#[derive(clap::Args)]
pub struct Common {
    /// Do not ask for confirmation
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    planning: Planning,
    #[command(flatten)]
    locking: Locking,
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    policy: PolicyArgs,
}

pub fn run(Arguments { plan, mode, common, receipt }: &Arguments) -> Result<Exit, Failure> {
    let file = match plan {
        Some(file) => file,
        None if receipt.is_given() => {
            return Err(Failure::new("--receipt needs the saved plan: `apply PLAN --receipt FILE`"));
        }
        None => return plan_and_apply(common, mode.goal()),
    };
    if mode.goal() != Goal::Normal || common.planning.shapes_a_plan() {
        return Err(Failure::new(ALREADY_PLANNED));
    }
    let dir = common.folder.dir()?;
    if !receipt.is_given() {
        let bytes = saved_plan::read(&dir.join(file))?;
        if FileKind::of(&bytes) == FileKind::Zip {
            return Err(Failure::new(
                "this is not a saved plan of the built-in engine; to apply one of Terraform or OpenTofu, give \
                 `--receipt FILE`, which `check --receipt FILE` writes",
            ));
        }
        return apply_saved(&bytes, common, Gate::Again);
    }
    // Another engine would be run without them.
    if !common.planning.assignments().is_empty() && !saved_plan::is_saved_plan(&saved_plan::read(&dir.join(file))?) {
        return Err(Failure::new(ALREADY_PLANNED));
    }
    match receipt.verify_and_apply(file, dir, &common.policy, &common.terraform_flags())? {
        Next::ApplyBuiltIn(bytes) if receipt.has_approvals() => apply_saved(&bytes, common, Gate::Approved),
        Next::ApplyBuiltIn(bytes) => apply_saved(&bytes, common, Gate::Again),
        Next::Exit(exit) => Ok(exit),
    }
}

impl Common {
    /// The flags that mean the same to `terraform apply`. Defaults are left to it, and to `TF_CLI_ARGS_apply`.
    fn terraform_flags(&self) -> Vec<String> {
        let (parallelism, wait) = (self.planning.parallelism(), self.locking.lock_timeout);
        let flags = [
            (parallelism != engine::DEFAULT_PARALLELISM).then(|| format!("-parallelism={parallelism}")),
            (!wait.is_zero()).then(|| format!("-lock-timeout={}ms", wait.as_millis())),
            self.folder.no_color.then(|| "-no-color".to_owned()),
        ];
        flags.into_iter().flatten().collect()
    }
}

enum Gate {
    Again,
    /// The review in the receipt stands, with its approvals, of which a second review would know nothing.
    Approved,
}

/// Applies the saved plan that `bytes` hold. The file is not read again, so what was checked is what runs.
fn apply_saved(bytes: &[u8], common: &Common, gate: Gate) -> Result<Exit, Failure> {
    let (dir, saved) = (common.folder.dir()?, SavedPlan::decode(bytes)?);
    if !common.planning.assignments().iter().all(|assignment| saved.plan.takes_at_apply(assignment)) {
        return Err(Failure::new(ALREADY_PLANNED));
    }
    if let Some(root) = &common.planning.root {
        let planned = saved.plan.prior.root.as_ref().map_or_else(|| dir.to_owned(), |root| dir.join(root));
        if dir.join(root).canonicalize().ok() != planned.canonicalize().ok() {
            return Err(Failure::new("the saved plan was made for another root; give --root to `plan`"));
        }
    }
    let cancellation = common.folder.catch_signals()?;
    let mut store = common.locking.open(dir)?;
    saved.check_against(store.state())?;
    let verdict = match gate {
        Gate::Again => review(&saved.plan, common)?,
        Gate::Approved => Exit::Fine,
    };
    match verdict {
        Exit::Fine => execute(&mut store, &saved, common, cancellation),
        refused => Ok(refused),
    }
}

pub fn plan_and_apply(common: &Common, goal: Goal) -> Result<Exit, Failure> {
    let (dir, cancellation) = (common.folder.dir()?, common.folder.catch_signals()?);
    let options = common.planning.options(goal, cancellation.as_ref())?;
    let config = load_config(dir, goal)?;
    let mut store = common.locking.open(dir)?;
    store.check_writable()?;
    let plan = engine::plan(dir, config, store.state(), &options)?;
    present(&plan, &common.folder)?;
    let verdict = review(&plan, common)?;
    if verdict != Exit::Fine {
        return Ok(verdict);
    }
    if plan.has_changes() && !common.auto_approve {
        confirm(goal, common.planning.input, &options.cancellation)?;
    }
    execute(&mut store, &SavedPlan::new(plan)?, common, cancellation)
}

fn review(plan: &Plan, common: &Common) -> Result<Exit, Failure> {
    let dir = common.folder.dir()?;
    if !plan.has_changes() {
        return Ok(Exit::Fine);
    }
    // Writing the JSON plan is a large part of a large apply, so it waits until there is a policy to read it.
    let Some(policy) = common.policy.load_if_any(Some(dir))? else { return Ok(Exit::Fine) };
    terminal::print("\n")?;
    let verdict = gate::before_apply(&json_plan::plan_json(plan)?, dir, &policy)?;
    if verdict != Exit::Fine {
        terminal::note("Nothing was applied: the policy blocks this plan.");
    }
    Ok(verdict)
}

fn confirm(goal: Goal, may_ask: bool, cancellation: &Cancellation) -> Result<(), Failure> {
    const UNATTENDED: &str = "nothing was applied: nobody confirmed the plan; use -auto-approve or a saved plan";
    if !may_ask {
        return Err(Failure::new(UNATTENDED));
    }
    let question =
        if goal == Goal::Destroy { "Destroy these objects? There is no undo." } else { "Perform these actions?" };
    terminal::note(format_args!("\n{question} Only `yes` is accepted."));
    let read_answer = || {
        let mut answer = String::new();
        io::stdin().lock().take(1024).read_line(&mut answer).map(|_| answer).unwrap_or_default()
    };
    match (Allowance { left: Duration::MAX, cancellation }).call(read_answer) {
        Ok(answer) if answer.trim() == "yes" => Ok(()),
        Ok(answer) if answer.is_empty() => Err(Failure::new(UNATTENDED)),
        _ => Err(Failure::new("apply cancelled; nothing was changed")),
    }
}

fn execute(
    store: &mut Store,
    saved: &SavedPlan,
    common: &Common,
    caught: Option<Cancellation>,
) -> Result<Exit, Failure> {
    // The journal makes it safe for a second signal to end the process.
    let cancellation = caught.map_or_else(Cancellation::on_first_signal, Ok)?;
    let options = ApplyOptions {
        parallelism: common.planning.parallelism(),
        interrupted: cancellation.flag(),
        assignments: common.planning.assignments(),
    };
    let Outcome { tally, mut errors, warnings, not_started, is_unsaved } =
        engine::apply(store, saved, &options, &mut Progress::default())?;
    warnings.iter().for_each(|warning| terminal::note(format_args!("warning: {warning}")));
    if cancellation.is_requested() {
        errors.push("interrupted".to_owned());
    }
    if errors.is_empty() && not_started > 0 {
        errors.push("some steps could not be put in any order; this is a bug in plangate".to_owned());
    }
    if !errors.is_empty() {
        let advice = if is_unsaved { "" } else { " What finished is in the state; plan again to see what is left." };
        return Err(Failure::new(format!(
            "{}\nThe apply stopped with {} and {} not started.{advice}",
            engine::combined(&errors),
            resources(tally),
            counted(not_started, "step"),
        )));
    }
    let summary = match saved.plan.goal {
        Goal::Destroy => format!("Destroy complete! Resources: {} destroyed.", tally.destroyed),
        _ => format!("Apply complete! Resources: {}.", resources(tally)),
    };
    let outputs = human::outputs_text(store.state());
    let heading = if outputs.is_empty() { "" } else { "\nOutputs:\n\n" };
    common.folder.print(format!("\n{summary}\n{heading}{outputs}"))?;
    if !saved.plan.targets.is_empty() {
        terminal::note("warning: this plan had -target, so the state is only partly reconciled; plan again without it");
    }
    Ok(Exit::Fine)
}

fn resources(Tally { imported, added, changed, destroyed, forgotten }: Tally) -> String {
    let imports = if imported > 0 { format!("{imported} imported, ") } else { String::new() };
    let forgets = if forgotten > 0 { format!(", {forgotten} forgotten") } else { String::new() };
    format!("{imports}{added} added, {changed} changed, {destroyed} destroyed{forgets}")
}
