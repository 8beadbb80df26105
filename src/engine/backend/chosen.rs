//! Which backend and workspace a folder uses. `init` has merged the `backend` block with its flags, and saved that.

use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::pull::Pull;
use super::settings::from_environment;
use super::{Backend, NATIVE, block};
use crate::engine::config::{data_folder, dialect_of};
use crate::engine::disk::if_present;
use crate::engine::limits;
use crate::lang::Value;
use crate::lang::error::{At, Result, error, fail};
use crate::os::files;

pub const DEFAULT_WORKSPACE: &str = "default";
/// In the data folder. Despite its name it holds no state.
const SAVED_FILE: &str = "terraform.tfstate";

#[derive(Deserialize)]
struct SavedFile {
    backend: Option<Saved>,
    state_store: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Saved {
    #[serde(rename = "type", default)]
    kind: String,
    config: Option<Box<RawValue>>,
    /// Of the block alone, without the flags.
    #[serde(default)]
    hash: u64,
}

pub fn workspace(dir: &Path) -> Result<String> {
    let selected = match from_environment(&["TF_WORKSPACE"]) {
        Some(name) => name,
        None => {
            let file = dir.join(data_folder()).join("environment");
            let text = if_present(files::read_text(&file, files::MIB)).at(file.display())?;
            text.unwrap_or_default().trim().to_owned()
        }
    };
    let name = if selected.is_empty() { DEFAULT_WORKSPACE.to_owned() } else { selected };
    check_workspace_name(&name).map(|()| name)
}

/// The name becomes one step of a path.
pub fn check_workspace_name(name: &str) -> Result<()> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.~$&+=:@".contains(letter);
    if matches!(name, "" | "." | "..") || !name.chars().all(is_allowed) {
        fail!("the name of a workspace has only letters, digits and the signs - _ . ~ $ & + = : @; select another");
    }
    Ok(())
}

/// Refuses a folder whose `backend` block is not the one that `init` saw.
pub fn of_folder(dir: &Path) -> Result<Box<dyn Backend>> {
    of_workspace(dir, &workspace(dir)?)
}

/// The same for a workspace that need not be the selected one.
pub fn of_workspace(dir: &Path, name: &str) -> Result<Box<dyn Backend>> {
    let dialect = dialect_of(dir);
    let program = dialect.program();
    let changed = |what: &str| {
        error!("{what}; run `{program} init -migrate-state`, or `{program} init -reconfigure` to move no state")
    };
    let (written, saved) = match (block::find(dir, dialect)?, saved_in(dir, program)?) {
        (None, None) => return super::open("local", &Value::default(), dir, name),
        (Some(written), None) => fail!("the {} backend is not initialised; run `{program} init`", written.kind),
        (None, Some(saved)) => return Err(changed(&format!("the {} backend's block was removed", saved.kind))),
        (Some(written), Some(saved)) => (written, saved),
    };
    if written.kind != saved.kind {
        return Err(changed(&format!("the backend has changed from {} to {}", saved.kind, written.kind)));
    }
    // The other engine compares the settings itself.
    if !NATIVE.contains(&saved.kind.as_str()) {
        // Asking it for another workspace would create that one.
        if name != workspace(dir)? {
            fail!("the {} backend is read only in the selected workspace; select `{name}` first", saved.kind);
        }
        return Ok(Box::new(Pull { kind: saved.kind, program, dir: dir.to_owned() }));
    }
    let settings = saved.config.as_deref().map(Value::from_json).transpose()?.unwrap_or_default();
    if !written.was_saved_as(&settings, saved.hash)? {
        return Err(changed(&format!("the settings of the {} backend have changed", saved.kind)));
    }
    super::open(&saved.kind, &settings, dir, name)
}

fn saved_in(dir: &Path, program: &str) -> Result<Option<Saved>> {
    let name = data_folder().join(SAVED_FILE);
    let bytes = if_present(files::read(&dir.join(&name), limits::FILE_BYTES)).at(name.display())?;
    let Some(bytes) = bytes.filter(|bytes| !bytes.is_empty()) else { return Ok(None) };
    let file: SavedFile = serde_json::from_slice(&bytes)
        .map_err(|_| error!("{} is damaged; remove it and run `{program} init`", name.display()))?;
    if file.state_store.is_some() {
        fail!("plangate does not support `state_store`; use `{program}` here");
    }
    Ok(file.backend.filter(|saved| !saved.kind.is_empty()))
}
