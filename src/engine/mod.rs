//! The built-in plan and apply engine. It follows Terraform's semantics, emits its JSON plan, and knows no policy.
//!
//! `config` reads the blocks, `graph` orders them, `evaluate` gives them values, `planner` compares those with the
//! `state`, and `applier` carries the plan out through a `provider`. `v1` has the stored files. Nothing depends on
//! the working directory.

mod applier;
mod backend;
mod config;
mod disk;
mod evaluate;
mod graph;
pub mod human;
pub mod json_plan;
mod limits;
mod moves;
mod plan;
mod planner;
#[cfg_attr(not(feature = "plugins"), allow(dead_code, reason = "only plugins use all of the protocol"))]
mod provider;
pub mod saved_plan;
pub mod state;
mod target;
mod v1;
mod v2;
mod validate;
mod walk;

use std::path::Path;

pub use applier::{ApplyOptions, Hook, Operation, Outcome, apply};
pub use config::{Config, FILE_NAME as CONFIG_FILE};
pub use evaluate::Assignment;
pub use graph::Notation;
pub use plan::{Goal, Plan, Tally};
pub use planner::{DEFAULT_PARALLELISM, PlanOptions, plan};
pub use target::Target;
pub use validate::validate;

use crate::lang::Edition;
pub use crate::lang::Value;
use crate::lang::error::{At, Result};
pub use crate::lang::error::{Error, combined};

/// A folder with a `main.json` is that project's, whatever else it holds.
pub fn edition_of(dir: &Path) -> Edition {
    let is_source = |entry: std::fs::DirEntry| entry.file_name().to_str().is_some_and(crate::config::is_module_file);
    let has_sources = || dir.read_dir().into_iter().flatten().flatten().any(is_source);
    if !dir.join(CONFIG_FILE).exists() && has_sources() { Edition::Terraform } else { Edition::MainJson }
}

/// The engine that initialised a folder of `.tf` files; `None` for a `main.json`.
pub fn dialect_in(dir: &Path) -> Option<crate::config::Dialect> {
    (edition_of(dir) == Edition::Terraform).then(|| config::dialect_of(dir))
}

/// Plans the configuration in `dir`. Takes no lock and writes nothing.
///
/// Returns what the gate reads, and the saved plan's bytes, which are empty unless it is `to_save`.
pub fn plan_folder(dir: &Path, options: &PlanOptions, to_save: bool) -> Result<(saved_plan::Export, Vec<u8>)> {
    on_deep_stack(|| {
        let config = Config::load(dir)?;
        let stored = match &options.workspace {
            Some(workspace) if config.edition() == Edition::Terraform => state::read_workspace(dir, workspace)?,
            _ => state::read(dir)?,
        };
        let plan = plan(dir, config, &stored, options)?;
        if !plan.errors.is_empty() {
            return Err(combined(&plan.errors));
        }
        let saved = if to_save { saved_plan::encode(&plan)? } else { Vec::new() };
        Ok((saved_plan::Export::of(&plan)?, saved))
    })
}

/// The dependency graph, with the blocks that only the state still has.
pub fn draw(config: &Config, mut state: state::State, notation: Notation) -> Result<String> {
    moves::Moves::new(config)?.apply(&mut state, &mut Vec::new());
    Ok(graph::Graph::build(config, &state)?.draw(notation, &state))
}

/// Parses the text of one `main.json`, without any I/O.
#[cfg(fuzzing)]
pub fn parse_configuration(text: &str) -> Result<()> {
    on_deep_stack(|| v1::main_json::parse_module(text).map(drop))
}

/// Evaluates an expression that refers to nothing.
#[cfg(fuzzing)]
pub fn evaluate_constant(text: &str) -> Result<String> {
    use crate::lang::{Constants, syntax::Parser};
    on_deep_stack(|| {
        let expr = Parser::default().expression(text)?;
        drop(expr.evaluate(&Constants(Edition::MainJson)));
        Ok(expr.evaluate(&Constants(Edition::Terraform))?.to_string())
    })
}

/// Runs `work` with stack enough for the deepest input within the limits, whatever thread this is called from.
pub fn on_deep_stack<T: Send, E: From<Error> + Send>(
    work: impl FnOnce() -> std::result::Result<T, E> + Send,
) -> std::result::Result<T, E> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn_scoped(scope, work);
        thread.at("cannot start a thread")?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
