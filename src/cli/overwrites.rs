//! Keeps a command from writing over a file that it reads, or from writing two things to one file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Failure;
use crate::policy::{Policy, is_preset_name};

/// The files that a command is about to write.
#[derive(Default)]
pub struct Destinations {
    /// The flag that names each, by its real path.
    flags: HashMap<PathBuf, &'static str>,
}

impl Destinations {
    pub fn add(
        &mut self,
        flag: &'static str,
        files: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<(), Failure> {
        for file in files {
            let file = file.as_ref();
            if let Some(other) = real_file(file).and_then(|real| self.flags.insert(real, flag)) {
                let file = file.display();
                return Err(Failure::new(format!("{other} and {flag} would both write {file}; choose another name")));
            }
        }
        Ok(())
    }

    /// Fails if one of `inputs` would be overwritten. `what` says what they are, as in "the plan".
    pub fn spare(&self, what: &str, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(), Failure> {
        if self.flags.is_empty() {
            return Ok(());
        }
        for input in inputs {
            let input = input.as_ref();
            // Where the system has that link, it leads to the file that was redirected with `<`.
            let real = if input == Path::new("-") { Path::new("/dev/stdin") } else { input }.canonicalize();
            if let Some(flag) = real.ok().and_then(|real| self.flags.get(&real)) {
                let input = input.display();
                return Err(Failure::new(format!("{flag} would overwrite {what} {input}; choose another name")));
            }
        }
        Ok(())
    }

    pub fn spare_policy(&self, policy: &Policy) -> Result<(), Failure> {
        self.spare("the policy", policy.files.iter().filter(|name| !is_preset_name(name)))
    }
}

/// `None` for a device or a pipe, which loses nothing by being written to.
fn real_file(path: &Path) -> Option<PathBuf> {
    if crate::os::files::is_stream(path) {
        return None;
    }
    let not_yet_written = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(not_yet_written)
}
