//! The library's face: read a plan, review it against a policy, and render the report.

use std::path::Path;

use crate::input::{InputError, Opened, Reader};
use crate::os::{clock, files};
use crate::plan::LARGEST_PLAN;
use crate::policy::Policy;
use crate::render::{Format, Options, render};
use crate::review::report::Report;
use crate::review::{Reviewed, conclude, review_plan};
use crate::rules::analysis::scope::Intent;

/// A plan file under a name: a saved plan, or the output of `show -json`, which may hold several plans and log lines.
///
/// Making one cannot fail: what is wrong with it becomes the verdict [`crate::Verdict::Error`], so that one bad file
/// does not hide the others.
pub struct PlanFile {
    name: String,
    opened: Result<Opened, InputError>,
}

impl PlanFile {
    /// Reads any file that `plangate check` does, and names it after its path.
    ///
    /// A saved plan that only an engine can read goes through `terraform` or `tofu` from `PATH`.
    pub fn read(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let bytes = files::read(path, LARGEST_PLAN).map_err(InputError::unreadable);
        let opened = bytes.and_then(|bytes| Reader::default().open(bytes, Some(path)));
        Self { name: path.to_string_lossy().into_owned(), opened }
    }

    /// Takes the bytes of such a file. Waivers match `name` with their `plans`.
    pub fn from_bytes(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), opened: Reader::default().open(bytes, None) }
    }
}

/// A review by one policy.
#[derive(Debug, Clone, Copy)]
pub struct Review<'p> {
    policy: &'p Policy,
    details: bool,
}

impl<'p> Review<'p> {
    /// A review without attribute diffs.
    pub fn new(policy: &'p Policy) -> Self {
        Self { policy, details: false }
    }

    /// Whether the report holds the attribute diff of each change.
    #[must_use]
    pub fn details(self, details: bool) -> Self {
        Self { details, ..self }
    }

    /// Reviews the plans together. Waivers expire by today's date in UTC.
    pub fn run(&self, files: &[PlanFile]) -> Report {
        let intent = Intent::default();
        let mut reviewed = Vec::new();
        for PlanFile { name, opened } in files {
            match opened {
                Err(error) => reviewed.push(Reviewed::failed(name, error)),
                Ok(opened) => reviewed.extend(opened.plans(name).map(|(name, plan)| match plan {
                    Ok(plan) => review_plan(&name, &plan, self.policy, &intent, self.details),
                    Err(error) => Reviewed::failed(&name, error),
                })),
            }
        }
        conclude(reviewed, self.policy, &intent.targets, clock::today())
    }
}

impl Report {
    /// The report in one format, without colour.
    pub fn render(&self, format: Format) -> String {
        render(self, format, Options::default())
    }
}
