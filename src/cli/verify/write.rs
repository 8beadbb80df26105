//! `check --receipt`: records each plan while it is in memory, and writes the receipt once there is a verdict.

use std::path::Path;

use jiff::Timestamp;

use super::Identity;
use crate::cli::gate::FailOn;
use crate::cli::key::{self, Setting};
use crate::cli::{Exit, Failure, terminal};
use crate::external::git;
use crate::os::files;
use crate::policy::Policy;
use crate::receipt::{FileDigest, KEY_VARIABLE, Key, Receipt, Recorded, Review, Threshold};
use crate::review::report::Report;
use crate::rules::Context;

pub struct ReceiptWriter<'p> {
    path: &'p Path,
    key: Option<Key>,
}

impl<'p> ReceiptWriter<'p> {
    pub fn new(path: &'p Path) -> Result<Self, Failure> {
        let key = match key::from_environment() {
            Setting::Set(key) => Some(*key),
            Setting::Unset => None,
            // As on a pull request from a fork, which should still be reviewed.
            Setting::Empty => {
                terminal::note(format_args!("warning: {KEY_VARIABLE} is empty, so the receipt is unsigned"));
                None
            }
        };
        Ok(Self { path, key })
    }

    pub fn record(&self, cx: &Context<'_, '_>, identity: &Identity) -> Result<Recorded, Failure> {
        Ok(Recorded::new(cx, &identity.facts()?, self.key.as_ref()))
    }

    pub fn write(
        self,
        plans: Vec<Recorded>,
        report: &Report,
        policy: &Policy,
        fail_on: FailOn,
        chdir: Option<&Path>,
    ) -> Result<(), Failure> {
        let review = Review {
            report,
            policy,
            fail_on: match fail_on {
                FailOn::Block => Threshold::Block,
                FailOn::Review => Threshold::Review,
                FailOn::Never => Threshold::Never,
            },
            accepted: fail_on.exit(report, false) == Exit::Fine,
            commit: git::commit(chdir.unwrap_or(Path::new(".")), "HEAD").ok(),
            now: Timestamp::from_second(Timestamp::now().as_second())?,
        };
        let receipt = Receipt::new(review, plans);
        if receipt.plans.iter().any(|plan| matches!(plan.file_digest, Some(FileDigest::Pbkdf2Sha256(_)))) {
            terminal::note(format_args!(
                "note: the plan holds sensitive values and {KEY_VARIABLE} is not set. `verify --replanned` cannot \
                 compare them, and someone who can rebuild every other byte of the plan file could test guesses \
                 against its digest. Set the key before publishing this receipt."
            ));
        }
        files::write_atomically(self.path, receipt.into_text(self.key.as_ref())?.as_bytes())
            .map_err(|error| Failure::new(format!("cannot write the receipt {}: {error}", self.path.display())))
    }
}
