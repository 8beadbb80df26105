//! Turns a binary saved plan into JSON with the engine's own `show -json`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::private_copy;
use crate::external::diagnostics;
use crate::external::engines::locate;
use crate::formats::saved_plan::archive;

#[derive(Debug, thiserror::Error)]
pub enum ShowError {
    #[error(
        "this is a binary saved plan, and neither `terraform` nor `tofu` is on PATH to read it; pass `--engine PATH`, \
         or give plangate the output of `terraform show -json tfplan`"
    )]
    NoEngine,
    #[error("cannot run `{0}` to read this saved plan: {1}; check `--engine` and `--chdir`")]
    NotRun(String, String),
    #[error(
        "{0} A saved plan is read only by the engine version that wrote it, in an initialised folder: check \
         `--engine` and `--chdir`, or give plangate the output of `terraform show -json tfplan`. If a key or a \
         module's source comes from a variable, set `TF_VAR_name`, or `TF_CLI_ARGS_show=-var-file=FILE`"
    )]
    Refused(String),
    #[error(transparent)]
    Archive(#[from] archive::ArchiveError),
}

/// The JSON plan, and the engine that could read the file.
pub struct Shown {
    pub json: Vec<u8>,
    pub engine: PathBuf,
}

/// Asks `engine`, or else each engine on PATH in turn, in the folder `dir`.
pub fn show_json(saved_plan: &[u8], engine: Option<&Path>, dir: &Path) -> Result<Shown, ShowError> {
    archive::check_limits(saved_plan)?;
    let engines = engines(engine)?;
    let first = engines.first().ok_or(ShowError::NoEngine)?;
    let copy = private_copy(saved_plan).map_err(|error| not_run(first, &error))?;
    let mut refusals = Vec::new();
    for engine in engines {
        let mut command = Command::new(&engine);
        command.args(["show", "-json", "-no-color"]).arg(copy.path()).current_dir(dir).stdin(Stdio::null());
        let output = command.output().map_err(|error| not_run(&engine, &error))?;
        if output.status.success() {
            return Ok(Shown { json: output.stdout, engine });
        }
        let said = String::from_utf8_lossy(&output.stderr).replace(&*copy.path().to_string_lossy(), "the plan file");
        let said = diagnostics::summary(&said, &[&diagnostics::redactor_for(&[])]);
        let name = engine.file_name().unwrap_or_default().to_string_lossy();
        refusals.push(format!("`{name} show -json` failed: {}.", said.trim_end_matches('.')));
    }
    Err(ShowError::Refused(refusals.join(" ")))
}

/// The engine for this saved plan. Only if there is a choice are they asked which can read it.
pub fn engine_for(saved_plan: &[u8], engine: Option<&Path>, dir: &Path) -> Result<PathBuf, ShowError> {
    match engines(engine)?.as_slice() {
        [only] => Ok(only.clone()),
        _ => Ok(show_json(saved_plan, engine, dir)?.engine),
    }
}

fn engines(chosen: Option<&Path>) -> Result<Vec<PathBuf>, ShowError> {
    match chosen {
        Some(engine) => Ok(vec![locate(engine).ok_or_else(|| not_run(engine, &"there is no such program"))?]),
        None => Ok(["terraform", "tofu"].into_iter().filter_map(locate).collect()),
    }
}

fn not_run(engine: &Path, error: &dyn ToString) -> ShowError {
    ShowError::NotRun(engine.display().to_string(), error.to_string())
}
