//! `plangate check`: the gate.

use std::path::{Path, PathBuf};

use super::approvals::ApprovalsFlag;
use super::gate::FailOn;
use super::inputs::{Found, InputArgs, Outcome};
use super::output::OutputArgs;
use super::policy_proposal::proposal;
use super::policy_source::PolicyArgs;
use super::roots::ReviewRunArgs;
use super::scope::ScopeArgs;
use super::verify::{Identity, ReceiptWriter};
use super::{Exit, Failure, key, status};
use crate::os::clock::today;
use crate::policy::Policy;
use crate::receipt::{Purpose, Recorded};
use crate::render::{Format, render};
use crate::review::{Reviewed, conclude, review_in, review_policy};
use crate::rules::Context;
use crate::value::Text;

/// Review plans: pass, review or block, with the reason and the fix
#[derive(clap::Args)]
#[command(mut_arg("arguments", |arguments| arguments.requires(clap::builder::Resettable::Reset)))]
#[command(after_help = "Examples:
  terraform show -json tfplan | plangate check -
  plangate check plans/ --expect 12 --fail-on review --output markdown=review.md
  plangate check --run envs --since origin/main")]
pub struct Args {
    /// A JSON plan, a saved plan, a directory of plans, or `-` for standard input; with --run, a folder to search
    #[arg(required_unless_present = "arguments", value_name = "PLAN")]
    plans: Vec<PathBuf>,
    /// The verdict from which to exit 3
    #[arg(long, value_enum, default_value_t, value_name = "VERDICT")]
    fail_on: FailOn,
    /// Exit 2 when changes are pending and allowed
    #[arg(long)]
    detailed_exitcode: bool,
    /// Show the attribute diff of each change
    #[arg(long)]
    details: bool,
    /// Write a receipt of this review for `verify` and `apply`; PLANGATE_RECEIPT_KEY signs it
    #[arg(long, value_name = "FILE")]
    receipt: Option<PathBuf>,
    /// The commit that the report is about [default: the pull request's head in CI, else HEAD]
    #[arg(long, value_name = "SHA", value_parser = status::commit_id)]
    commit: Option<Text>,
    #[command(flatten)]
    approvals: ApprovalsFlag,
    #[command(flatten)]
    run: ReviewRunArgs,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let chdir = args.input.chdir.as_deref();
    let policy = args.policy.load_for(chdir)?;
    let declared = args.scope.declared(chdir)?;
    let receipt = args.receipt.as_deref().map(ReceiptWriter::new).transpose()?;
    let approvals = args.approvals.read()?;
    let key = key::if_set();
    let with_details = args.details || args.output.asks_for(Format::Html);
    let review = |found: &Found<'_, '_>, recording: Option<(&ReceiptWriter<'_>, &Identity)>| {
        let intent = declared.intent(found)?;
        let cx = Context::new(found.plan, &policy, &intent);
        let recorded = recording.map(|(receipt, identity)| receipt.record(&cx, identity)).transpose()?;
        let mut reviewed = review_in(&cx, found.name, with_details);
        found.release(cx);
        if let Some(key) = &key {
            reviewed.seal(|hidden| key.tag(Purpose::Code, hidden));
        }
        Ok((reviewed, recorded.unwrap_or_default()))
    };
    let plans = args.run.with_trailing(&args.plans);
    let batch = match &receipt {
        _ if args.run.is_given() => {
            // Planning takes long, so a mistake in the outputs is reported first.
            refuse_overwrites(args, &policy, &[])?;
            args.run.each_root(&plans, &args.input, &declared, &policy, |found, identity| {
                review(found, receipt.as_ref().map(|receipt| (receipt, identity)))
            })?
        }
        None => args.input.each_plan(&plans, &policy, |found| review(found, None)),
        Some(receipt) => args.input.each_file(&plans, Some(&policy), |file| {
            let identity = Identity::of(&file);
            args.input.plans_in(file, |found| review(found, Some((receipt, &identity))))
        }),
    };
    refuse_overwrites(args, &policy, &batch.files)?;
    let (mut reviewed, recorded) = reviews_and_records(batch.outcomes);
    let proposed_policy = proposal(&args.policy, chdir, &policy);
    review_policy(&mut reviewed, &policy, proposed_policy.as_ref());
    let mut report = conclude(reviewed, &policy, &declared.targets, today());
    report.skipped = batch.skipped;
    let dir = chdir.unwrap_or(Path::new("."));
    report.commit = args.commit.clone().or_else(|| status::commit_under_review(dir));
    if let Some(approvals) = approvals {
        approvals.settle(&mut report);
    }
    // The page has every diff. The other formats have them only with `--details`.
    let for_page = (with_details && !args.details).then(|| report.take_detailed());
    // Both are written, even if the other cannot be.
    let written = receipt.map(|receipt| receipt.write(recorded, &report, &policy, args.fail_on, chdir));
    args.output.write(|format, options| {
        let report = for_page.as_ref().filter(|_| format == Format::Html).unwrap_or(&report);
        Ok(render(report, format, options))
    })?;
    written.transpose()?;
    let exit = args.fail_on.exit(&report, args.detailed_exitcode);
    // The process is about to end, which frees a large report much faster.
    std::mem::forget(report);
    Ok(exit)
}

/// A plan that could not be reviewed keeps its position in both lists.
fn reviews_and_records(outcomes: Vec<Outcome<(Reviewed, Recorded)>>) -> (Vec<Reviewed>, Vec<Recorded>) {
    let pairs = outcomes.into_iter().map(|(name, outcome)| match outcome {
        Ok(pair) => pair,
        Err(error) => (Reviewed::failed(&name, error), Recorded::default()),
    });
    pairs.unzip()
}

/// `found` are the files that were read as plans.
fn refuse_overwrites(args: &Args, policy: &Policy, found: &[PathBuf]) -> Result<(), Failure> {
    let mut destinations = args.output.destinations()?;
    destinations.add("--receipt", &args.receipt)?;
    destinations.spare("the plan", args.plans.iter().chain(found))?;
    destinations.spare("the description", &args.scope.scope_from)?;
    destinations.spare("the approvals", &args.approvals.approvals)?;
    destinations.spare_policy(policy)
}
