//! Turns a binary saved plan into JSON with the engine's own `show -json`.

pub mod apply;
pub mod archive;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::NamedTempFile;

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
         `--engine` and `--chdir`, or give plangate the output of `terraform show -json tfplan`"
    )]
    Refused(String),
    #[error(transparent)]
    Archive(#[from] archive::ArchiveError),
}

/// Whether these bytes are a zip, or OpenTofu's encrypted envelope around one.
pub fn is_saved_plan(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(4096)];
    archive::is_zip(start)
        || (start.starts_with(b"{\"meta\"") && memchr::memmem::find(start, b"\"encrypted_data\"").is_some())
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
        let name = engine.file_name().unwrap_or_default().to_string_lossy();
        refusals.push(format!("`{name} show -json` failed: {}.", said.trim().trim_end_matches('.')));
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

/// As absolute paths, because they run in another folder.
fn engines(chosen: Option<&Path>) -> Result<Vec<PathBuf>, ShowError> {
    let found = match chosen {
        Some(engine) => vec![which::which(engine).map_err(|error| not_run(engine, &error))?],
        None => ["terraform", "tofu"].into_iter().filter_map(|name| which::which(name).ok()).collect(),
    };
    found.iter().map(|engine| std::path::absolute(engine).map_err(|error| not_run(engine, &error))).collect()
}

/// A file that only this user can read, so that the engine gets the very bytes that we did, wherever they came from.
fn private_copy(saved_plan: &[u8]) -> io::Result<NamedTempFile> {
    let mut copy = NamedTempFile::new()?;
    copy.write_all(saved_plan)?;
    Ok(copy)
}

fn not_run(engine: &Path, error: &dyn ToString) -> ShowError {
    ShowError::NotRun(engine.display().to_string(), error.to_string())
}
