//! The command line: arguments, wiring and exit codes.

mod comment;
mod drift;
mod engine;
mod exit;
mod terminal;
mod terraform_flags;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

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
    #[command(flatten)]
    Drift(drift::Command),
    #[command(flatten)]
    Comment(comment::Command),
    #[command(flatten)]
    Engine(engine::Command),
}

/// Runs the `plangate` command line with this process's arguments.
pub fn run() -> ExitCode {
    let arguments = terraform_flags::normalise(&Cli::command(), std::env::args_os());
    let outcome = match Cli::try_parse_from(arguments) {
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
        Command::Drift(command) => drift::run(command),
        Command::Comment(command) => comment::run(command),
        Command::Engine(command) => engine::run(command),
    }
}
