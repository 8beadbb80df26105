//! What only Terragrunt can say about a folder: which units its stacks have, and which units a run leaves out.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Job, RunError};
use crate::config::normalize;
use crate::os::files::MIB;
use crate::os::process::Finished;

const LARGEST_LISTING: u64 = 64 * MIB;

/// An entry in the output of `terragrunt find --json`.
#[derive(Deserialize)]
struct Found {
    path: PathBuf,
    exclude: Option<IgnoredAny>,
}

impl Job<'_> {
    /// Writes the units of the stack in this folder, which a fresh checkout does not have.
    pub fn generate_stack(mut self) -> Result<(), RunError> {
        self.run_terragrunt("stack generate", &[]).map(drop)
    }

    /// The units under this folder that `terragrunt run --all plan` leaves out.
    pub fn excluded_units(mut self) -> Result<BTreeSet<PathBuf>, RunError> {
        let all = self.find("--exclude")?;
        if all.iter().all(|unit| unit.exclude.is_none()) {
            return Ok(BTreeSet::new());
        }
        let planned: BTreeSet<_> = self.find("--as=plan")?.into_iter().map(|unit| unit.path).collect();
        let excluded = all.iter().filter(|unit| !planned.contains(&unit.path));
        Ok(excluded.map(|unit| normalize(&self.folder.join(&unit.path))).collect())
    }

    fn find(&mut self, flag: &str) -> Result<Vec<Found>, RunError> {
        let listing = self.run_terragrunt("find", &["--json", flag])?.output(LARGEST_LISTING).unwrap_or_default();
        serde_json::from_slice(&listing)
            .map_err(|_| RunError::Failed(self.step("find"), "its output is no list of units".into()))
    }

    /// Runs one of Terragrunt's own commands, which must succeed.
    fn run_terragrunt(&mut self, step: &str, flags: &[&str]) -> Result<Finished, RunError> {
        let mut command = self.command()?;
        command.args(step.split(' ')).args(flags);
        let finished = self.time.run(command).map_err(|stopped| self.stopped(step, stopped))?;
        if finished.succeeded { Ok(finished) } else { Err(self.failure(step, &finished, None)) }
    }
}
