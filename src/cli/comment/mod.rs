//! The commands that work from saved JSON reports, without the plans.

mod post;
mod report;
mod saved;

use super::{Exit, Failure};

#[derive(clap::Subcommand)]
pub enum Command {
    Report(report::Args),
    Comment(post::Args),
}

pub fn run(command: Command) -> Result<Exit, Failure> {
    match command {
        Command::Report(args) => report::run(&args),
        Command::Comment(args) => post::run(args),
    }
}
