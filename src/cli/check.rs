//! `plangate check`: the gate.

use std::path::PathBuf;

use super::gate::{FailOn, today};
use super::inputs::InputArgs;
use super::output::OutputArgs;
use super::policy_source::PolicyArgs;
use super::scope::ScopeArgs;
use super::{Exit, Failure};
use crate::render::render;
use crate::review::{Reviewed, conclude, review_plan};

/// Review plans: pass, review or block, with the reason and the fix
#[derive(clap::Args)]
#[command(after_help = "Examples:
  terraform show -json tfplan | plangate check -
  plangate check plans/ --expect 12 --fail-on review --output markdown=review.md")]
pub struct Args {
    /// A JSON plan, a saved plan, a directory of plans, or `-` for standard input
    #[arg(required = true, value_name = "PLAN")]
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
    let policy = args.policy.load()?;
    let declared = args.scope.declared(args.input.chdir.as_deref())?;
    let outcomes = args.input.each_plan(&args.plans, |found| {
        Ok(review_plan(found.name, found.plan, &policy, &declared.intent(found)?, args.details))
    });
    let reviewed =
        outcomes.into_iter().map(|(name, outcome)| outcome.unwrap_or_else(|error| Reviewed::failed(&name, error)));
    let report = conclude(reviewed.collect(), &policy, &declared.targets, today());
    args.output.write(|format, options| Ok(render(&report, format, options)))?;
    Ok(args.fail_on.exit(&report, args.detailed_exitcode))
}
