//! Keeps a command from writing over a file that it reads, or from writing two things to one file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Failure;
use crate::os::files;
use crate::policy::{Policy, is_preset_name};

const LARGEST_SOURCE: u64 = 64 * files::MIB;
/// How the blocks start that only a person writes, in a module or in a Terragrunt unit.
const DECLARATIONS: [&str; 11] = [
    "resource",
    "data",
    "module",
    "variable",
    "output",
    "locals",
    "provider",
    "terraform",
    "include",
    "inputs",
    "unit",
];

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
            if is_source_or_state(file) {
                let file = file.display();
                return Err(Failure::new(format!(
                    "{flag} would overwrite the source or state {file}; choose another name"
                )));
            }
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
        self.spare("the policy", policy.rego.iter().flat_map(|rego| rego.files.keys()))?;
        self.spare("the policy", policy.files.iter().filter(|name| !is_preset_name(name)))
    }
}

/// A file with only `moved`, `removed` and `import` blocks is what `--output moved=FILE` wrote last time.
fn is_source_or_state(file: &Path) -> bool {
    let declares = |line: &str| DECLARATIONS.contains(&line.split([' ', '{']).next().unwrap_or_default());
    match file.extension().and_then(|extension| extension.to_str()) {
        Some("tf" | "tofu" | "hcl") if file.is_file() => {
            files::read_text(file, LARGEST_SOURCE).is_ok_and(|text| text.lines().any(declares))
        }
        Some("tfvars" | "tfstate") => file.is_file(),
        _ => false,
    }
}

/// `None` for a device or a pipe, which loses nothing by being written to.
fn real_file(path: &Path) -> Option<PathBuf> {
    if files::is_stream(path) {
        return None;
    }
    let not_yet_written = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(not_yet_written)
}
