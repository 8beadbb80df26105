//! The built-in engine's commands.

mod apply;
mod arguments;
mod inspect;
mod plan;
mod progress;
mod state;

pub use arguments::plan_options;

use super::{Exit, Failure};
use crate::engine;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Built-in engine: show what would change to match the .tf files or main.json
    #[command(after_help = "Example:\n  plangate plan -out=site.plan -detailed-exitcode")]
    Plan(plan::Arguments),
    /// Built-in engine: make the changes, after the gate. With --receipt: verify and apply any engine's saved plan
    #[command(
        after_help = "Examples:\n  plangate apply site.plan\n  plangate apply -auto-approve -var env=prod\n  plangate apply tfplan --receipt receipt.json"
    )]
    Apply(apply::Arguments),
    /// Built-in engine: delete everything in the state
    #[command(after_help = "Example:\n  plangate destroy -target=local_file.index")]
    Destroy(apply::Common),
    /// Built-in engine: print a saved plan, or the state
    #[command(after_help = "Example:\n  plangate show -json site.plan | jq .resource_changes")]
    Show(inspect::Show),
    /// Built-in engine: print the outputs in the state
    #[command(after_help = "Example:\n  plangate output -raw page")]
    Output(inspect::Output),
    /// Built-in engine: check the configuration without a state or variables
    #[command(after_help = "Example:\n  plangate -chdir=examples/site validate")]
    Validate(inspect::Validate),
    /// Built-in engine: print the dependency graph
    #[command(after_help = "Example:\n  plangate graph | dot -Tsvg > graph.svg")]
    Graph(inspect::Draw),
    /// Built-in engine: list, show, rename or drop entries of the state
    #[command(subcommand, after_help = "Example:\n  plangate state mv local_file.old local_file.index")]
    State(state::Command),
    /// Built-in engine: clear the lock file of a run that is no longer alive
    #[command(after_help = "Example:\n  plangate force-unlock 3d54fb3e-90d9-2188-72d7-aeef67374992")]
    ForceUnlock(state::ForceUnlock),
}

pub fn run(command: Command) -> Result<Exit, Failure> {
    engine::on_deep_stack(|| match command {
        Command::Plan(arguments) => plan::run(&arguments),
        Command::Apply(arguments) => apply::run(&arguments),
        Command::Destroy(arguments) => apply::plan_and_apply(&arguments, engine::Goal::Destroy),
        Command::Show(arguments) => inspect::show(&arguments),
        Command::Output(arguments) => inspect::output(&arguments),
        Command::Validate(arguments) => inspect::validate(&arguments),
        Command::Graph(arguments) => inspect::draw(&arguments),
        Command::State(command) => state::run(&command),
        Command::ForceUnlock(arguments) => state::force_unlock(&arguments),
    })
}
