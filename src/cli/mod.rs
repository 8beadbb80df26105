//! The command line: arguments, wiring and exit codes.

mod approvals;
mod check;
mod comment;
mod drift;
mod engine;
mod exit;
mod forge;
mod gate;
mod inputs;
mod key;
mod output;
mod overwrites;
mod policy;
mod policy_proposal;
mod policy_source;
mod report;
mod roots;
mod rules;
mod saved_reports;
mod scope;
mod status;
mod terminal;
mod terraform_flags;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use exit::{Exit, Failure};

/// Reviews Terraform and OpenTofu plans: pass, review or block, with the reason and the fix.
#[derive(Parser)]
#[command(name = "plangate", version, arg_required_else_help = true, max_term_width = 110, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Example:
  terraform show -json tfplan | plangate check -

Exit codes: 0 fine, 1 could not do the job, 2 changes or drift, 3 refused.";

#[derive(Subcommand)]
enum Command {
    Check(Box<check::Args>),
    Verify(verify::Args),
    Drift(Box<drift::Args>),
    Report(report::Args),
    Comment(comment::Args),
    Approvals(approvals::Args),
    Rules(rules::Args),
    /// Write, validate and test a policy
    #[command(subcommand, after_help = "Example:\n  plangate policy init && plangate policy validate")]
    Policy(policy::Command),
    /// Print the completion script for a shell
    #[command(
        after_help = "Example:\n  plangate completions bash > ~/.local/share/bash-completion/completions/plangate"
    )]
    Completions {
        /// The shell to write for
        shell: clap_complete::Shell,
    },
    #[command(flatten)]
    Engine(engine::Command),
}

/// Runs the `plangate` command line with this process's arguments.
pub fn run() -> ExitCode {
    let command = Cli::command();
    let arguments = terraform_flags::normalise(&command, std::env::args_os());
    let outcome = match command.try_get_matches_from(arguments).and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => dispatch(cli.command),
        // clap would exit 2 on a usage error, which here means "changes pending".
        Err(usage) => Ok(if usage.print().is_err() || usage.use_stderr() { Exit::Failed } else { Exit::Fine }),
    };
    let exit = outcome.unwrap_or_else(|failure| {
        terminal::note(format_args!("error: {failure}"));
        Exit::Failed
    });
    exit.into()
}

fn dispatch(command: Command) -> Result<Exit, Failure> {
    match command {
        Command::Check(args) => check::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Drift(args) => drift::run(&args),
        Command::Report(args) => report::run(&args),
        Command::Comment(args) => comment::run(&args),
        Command::Approvals(args) => approvals::run(&args),
        Command::Rules(args) => rules::run(&args),
        Command::Policy(command) => policy::run(command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "plangate", &mut script);
            terminal::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Fine)
        }
        Command::Engine(command) => engine::run(command),
    }
}
