//! The `verify` command.

use super::{Exit, Failure};

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command) -> Result<Exit, Failure> {
    match command {}
}
