//! Receipts on the command line: the `verify` command, and what `check --receipt` and `apply --receipt` share with it.

mod apply;
mod identity;
mod judge;
mod write;

use std::path::PathBuf;

pub use apply::{ApplyArgs, Next};
pub use identity::Identity;
pub use write::ReceiptWriter;

use super::inputs::InputArgs;
use super::policy_source::PolicyArgs;
use super::{Exit, Failure, terminal};
use crate::review::report::Skipped;
use judge::{Judge, ReceiptArgs};

/// Is this the plan that was reviewed? Exits 3 if not
#[derive(clap::Args)]
#[command(mut_arg("receipt", |receipt| receipt.required(true)), after_help = "Examples:
  plangate verify tfplan --receipt receipt.json --max-age 24h
  plangate verify fresh.json --receipt receipt.json --replanned --name prod/app

With PLANGATE_RECEIPT_KEY set, the receipt must be signed with it and sensitive values are compared too.")]
pub struct Args {
    /// A JSON plan, a saved plan, a directory of plans, or `-` for standard input
    #[arg(required = true, value_name = "PLAN")]
    plans: Vec<PathBuf>,
    #[command(flatten)]
    receipt: ReceiptArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let judge = Judge::new(&args.receipt, &args.input, || args.policy.load_for(args.input.chdir.as_deref()))?;
    judge.conclude(|verifier| {
        let batch =
            args.input.each_file(&args.plans, judge.policy(), |file| judge.file(verifier, &Identity::of(&file), file));
        if let Some(skipped) = Skipped::summary(&batch.skipped) {
            terminal::note(format_args!("note: {skipped}"));
        }
        batch.outcomes
    })
}
