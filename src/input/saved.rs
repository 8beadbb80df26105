//! Opens the plans that Terraform and OpenTofu save: directly where that is safe, and otherwise through the engine.

use std::path::Path;

use super::{InputError, Opened};
use crate::external::binary_plan::{self, ShowError};
use crate::formats::saved_plan::SavedPlan;
use crate::os::encoding;

/// `engine` is the value of `--engine`, which is always asked. `dir` is the folder in which an engine would run.
pub fn open_zip(bytes: &[u8], engine: Option<&Path>, dir: &Path) -> Result<Opened, InputError> {
    let saved = match SavedPlan::open(bytes) {
        Ok(saved) => saved,
        Err(_) if engine.is_some() => return shown_by_engine(bytes, engine, dir).map(Opened::Shown),
        Err(error) if error.engine_may_read_it() => return through_engine(bytes, None, dir, &error.to_string()),
        Err(error) => return Err(InputError::new(error)),
    };
    let shown = match engine {
        Some(_) => Some(shown_by_engine(bytes, engine, dir)?),
        None if saved.gaps.is_empty() => None,
        // Without an engine the plan is still reviewed, and the report says what is hidden.
        None => shown_by_engine(bytes, None, dir).ok(),
    };
    Ok(Opened::Saved(Box::new(match shown {
        Some(json) => saved.with_engine_json(json),
        None => saved,
    })))
}

pub fn open_encrypted(bytes: &[u8], engine: Option<&Path>, dir: &Path) -> Result<Opened, InputError> {
    let why = "this plan is encrypted by OpenTofu, so only `tofu` can read it; put `tofu` on PATH with the key set, or \
               give plangate the output of `tofu show -json tfplan`";
    through_engine(bytes, engine, dir, why)
}

pub fn open_remote(bytes: &[u8], engine: Option<&Path>, dir: &Path) -> Result<Opened, InputError> {
    let why = "this file holds no changes, only a bookmark of a remote run in HCP Terraform or Terraform Enterprise; \
               put `terraform` on PATH and log in, or give plangate the output of `terraform show -json tfplan`";
    through_engine(bytes, engine, dir, why)
}

/// `why` says why the file needs an engine, and what to do about that.
fn through_engine(bytes: &[u8], engine: Option<&Path>, dir: &Path, why: &str) -> Result<Opened, InputError> {
    match binary_plan::show_json(bytes, engine, dir) {
        Ok(shown) => json(shown.json).map(Opened::Shown),
        Err(ShowError::NoEngine) => Err(InputError::new(why)),
        Err(error) => Err(InputError::new(format!("{why}. {error}"))),
    }
}

fn shown_by_engine(bytes: &[u8], engine: Option<&Path>, dir: &Path) -> Result<String, InputError> {
    json(binary_plan::show_json(bytes, engine, dir).map_err(InputError::new)?.json)
}

fn json(shown: Vec<u8>) -> Result<String, InputError> {
    encoding::decode(shown).map_err(|error| InputError::new(format!("the output of `show -json` is unusable: {error}")))
}
