//! Turns the PLAN arguments into named files, walking any directories.

use std::path::{Path, PathBuf};

use super::directory::{self, Listed};
use crate::review::report::Skipped;

pub enum InputSource {
    StandardInput,
    File(PathBuf),
    /// Nothing can be read here, for this reason.
    Missing(String),
}

pub struct Input {
    pub name: String,
    /// Whether the name says which root this is: it is a folder within a directory of plans, or `--name`.
    pub names_root: bool,
    pub source: InputSource,
    /// The position of the argument that it came from.
    pub argument: usize,
}

impl Input {
    pub fn path(&self) -> Option<&Path> {
        if let InputSource::File(path) = &self.source { Some(path) } else { None }
    }
}

/// What is to be read, and what was passed over in directories.
pub fn find(arguments: &[PathBuf], chdir: Option<&Path>) -> (Vec<Input>, Vec<Skipped>) {
    let (mut inputs, mut skipped) = (Vec::new(), Vec::new());
    for (argument, given) in arguments.iter().enumerate() {
        // As with `terraform -chdir`, a path may be relative to that folder.
        let path = chdir.map(|dir| dir.join(given)).filter(|inside| !given.exists() && inside.exists());
        let path = path.unwrap_or_else(|| given.clone());
        if given.as_os_str() == "-" {
            inputs.push(Input {
                name: "stdin".into(),
                names_root: false,
                source: InputSource::StandardInput,
                argument,
            });
        } else if path.is_dir() {
            // Two trees may hold the same folders, so with several arguments a name says which.
            let listing = directory::list(&path, arguments.len() > 1);
            for Listed { name, names_root, source } in listing.plans {
                inputs.push(Input { name, names_root, source, argument });
            }
            skipped.extend(listing.skipped);
        } else {
            inputs.push(Input { name: name_of(given), names_root: false, source: InputSource::File(path), argument });
        }
    }
    (inputs, skipped)
}

/// With forward slashes and no leading `./`, so that a waiver's `plans` reads the same everywhere.
pub fn name_of(path: &Path) -> String {
    let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    Some(name.trim_start_matches("./").trim_end_matches('/')).filter(|name| !name.is_empty()).unwrap_or(".").to_owned()
}
