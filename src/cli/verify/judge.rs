//! Holds plan files against a receipt, and prints the outcome.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use super::Identity;
use crate::approval::Approvals;
use crate::cli::inputs::{InputArgs, InputFile, Outcome as Named};
use crate::cli::key::{self, Setting};
use crate::cli::output::for_terminal;
use crate::cli::scope::{Declared, ScopeArgs};
use crate::cli::{Exit, Failure, approvals, terminal};
use crate::os::clock::today;
use crate::os::files::{self, MIB};
use crate::policy::Policy;
use crate::receipt::{Candidate, IsApproved, KEY_VARIABLE, Key, Outcome, Receipt, Stored, Verifier};
use crate::render::verify::{self, Verified};
use crate::rules::Context;

const LARGEST_RECEIPT: u64 = 512 * MIB;

#[derive(clap::Args)]
#[command(next_help_heading = "Receipt")]
pub struct ReceiptArgs {
    /// The receipt that `check --receipt` wrote
    #[arg(long, value_name = "FILE")]
    pub receipt: Option<PathBuf>,
    /// Accept a review only if this file, from `plangate approvals`, approves all that would refuse it
    #[arg(long, value_name = "FILE", requires = "receipt")]
    pub approvals: Option<PathBuf>,
    /// Accept a fresh plan that means the same as the reviewed one, and passes the policy
    #[arg(long, requires = "receipt")]
    pub replanned: bool,
    /// Accept a fresh plan with fewer changes, as after a partial apply
    #[arg(long, requires = "replanned")]
    allow_subset: bool,
    /// Refuse a plan or a review older than this, such as 90m, 24h or 7d
    #[arg(long, value_name = "TIME", requires = "receipt", value_parser = age)]
    max_age: Option<SignedDuration>,
}

fn age(text: &str) -> Result<SignedDuration, &'static str> {
    let duration = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    duration.ok().filter(|age| !age.is_negative()).ok_or("write a time with its unit, such as 90m, 24h or 7d")
}

pub struct Judge<'j> {
    args: &'j ReceiptArgs,
    input: &'j InputArgs,
    stored: Stored,
    key: Option<Key>,
    approvals: Option<Approvals>,
    /// Only a fresh plan goes through the gate again.
    gate: Option<(Policy, Declared)>,
}

impl<'j> Judge<'j> {
    pub fn new(
        args: &'j ReceiptArgs,
        input: &'j InputArgs,
        policy: impl FnOnce() -> Result<Policy, Failure>,
    ) -> Result<Self, Failure> {
        let key = match key::from_environment() {
            Setting::Set(key) => Some(*key),
            Setting::Unset => None,
            Setting::Empty => {
                return Err(Failure::new(format!(
                    "{KEY_VARIABLE} is set but empty, as when a job lacks the secret; give it the key, or unset it to \
                     accept unsigned receipts"
                )));
            }
        };
        let given = args.receipt.as_ref().ok_or_else(|| Failure::new("name the receipt with --receipt FILE"))?;
        let chdir = input.chdir.as_deref();
        let stored = read_receipt(given, chdir)
            .map_err(|why| Failure::new(format!("cannot read the receipt {}: {why}", given.display())))?;
        let gate = if args.replanned { Some((policy()?, ScopeArgs::default().declared(chdir)?)) } else { None };
        let approvals = args.approvals.as_deref().map(approvals::read).transpose()?;
        Ok(Self { args, input, stored, key, approvals, gate })
    }

    /// Prints what `judge_plans` finds, unless the receipt is refused by itself.
    pub fn conclude(&self, judge_plans: impl FnOnce(&Verifier<'_>) -> Vec<Named<Outcome>>) -> Result<Exit, Failure> {
        let test = self.approvals.as_ref().map(Approvals::test);
        let is_approved = test.as_ref().map(|test| test as IsApproved<'_>);
        let verifier = Verifier::new(&self.stored, self.key.as_ref(), is_approved, self.args.max_age, Timestamp::now());
        let (plans, remark) = match verifier {
            Ok(verifier) => (judge_plans(&verifier), verifier.remark()),
            Err(refusal) => (vec![("the receipt".to_owned(), Ok(refusal.into()))], None),
        };
        let exit = plans.iter().map(|(_, outcome)| exit_of(outcome)).max().unwrap_or(Exit::Failed);
        let plans = plans.into_iter().map(|(name, outcome)| (name, outcome.ok())).collect();
        let verified = Verified { receipt: &self.stored.receipt, replanned: self.args.replanned, plans, remark };
        terminal::print(&verify::render(&verified, for_terminal()))?;
        Ok(exit)
    }

    /// The policy that a fresh plan must pass. The very file is not judged again.
    pub fn policy(&self) -> Option<&Policy> {
        self.gate.as_ref().map(|(policy, _)| policy)
    }

    /// `identity` is that of the file as it was given; `file` may hold its JSON by now.
    pub fn file(&self, verifier: &Verifier<'_>, identity: &Identity, file: InputFile<'_>) -> Vec<Named<Outcome>> {
        let name = file.name;
        let name_is_given = self.input.name.is_some();
        let is_saved = identity.is_saved_plan();
        let Some((policy, declared)) = &self.gate else {
            // The very file needs no parsing and no engine.
            let candidate = Candidate { name, name_is_given, is_saved, facts: identity.known_facts() };
            return vec![(name.to_owned(), Ok(verifier.same_file(&candidate)))];
        };
        self.input.plans_in(file, |found| {
            let candidate = Candidate { name: found.name, name_is_given, is_saved, facts: identity.facts()? };
            let intent = declared.intent(found)?;
            let cx = Context::new(found.plan, policy, &intent);
            Ok(verifier.same_meaning(&candidate, &cx, self.args.allow_subset, today()))
        })
    }
}

/// A receipt that is not in the working directory may be in the root module's folder.
fn read_receipt(given: &Path, chdir: Option<&Path>) -> Result<Stored, Failure> {
    let inside = chdir.map(|dir| dir.join(given)).filter(|inside| !given.exists() && inside.exists());
    let text = files::read_text(inside.as_deref().unwrap_or(given), LARGEST_RECEIPT)?;
    Ok(Receipt::parse(&text)?)
}

fn exit_of(outcome: &Result<Outcome, Failure>) -> Exit {
    match outcome {
        Ok(outcome) if outcome.is_verified() => Exit::Fine,
        Ok(_) => Exit::Refused,
        Err(_) => Exit::Failed,
    }
}
