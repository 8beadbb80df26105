//! `plangate rules`: the rule reference, with the levels of the policy in force.

use super::output::for_terminal;
use super::policy_source::PolicyArgs;
use super::{Exit, Failure, terminal};
use crate::policy::suggestion;
use crate::render::rule_reference;

/// List the rules with their levels, or explain one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plangate rules stateful-replace")]
pub struct Args {
    /// The rule to explain
    id: Option<String>,
    /// Print the whole reference as Markdown
    #[arg(long, conflicts_with = "id", hide = true)]
    markdown: bool,
    #[command(flatten)]
    policy: PolicyArgs,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let policy = args.policy.load()?;
    let text = match args.id.as_deref() {
        None if args.markdown => rule_reference::markdown(&policy),
        None => rule_reference::list(&policy, for_terminal()),
        Some(id) => rule_reference::explain(id, &policy, for_terminal())
            .ok_or_else(|| Failure::new(format!("there is no rule `{id}`; {}", suggestion(id, policy.rule_ids()))))?,
    };
    terminal::print(&text)?;
    Ok(Exit::Fine)
}
