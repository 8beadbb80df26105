//! The library's face: read a plan, review it against a policy, and render the report.

use std::path::Path;

use crate::os::files;
use crate::os::{clock, encoding};
use crate::plan::{LARGEST_PLAN, read_named_plans};
use crate::policy::Policy;
use crate::render::{Format, Options, render};
use crate::review::report::Report;
use crate::review::{Reviewed, conclude, review_plan};
use crate::rules::analysis::scope::Intent;

/// The output of `show -json` under a name. It may hold several plans, and log lines around them.
///
/// Making one cannot fail: what is wrong with it becomes the verdict [`crate::Verdict::Error`], so that one bad file
/// does not hide the others.
pub struct PlanFile {
    name: String,
    text: Result<String, String>,
}

impl PlanFile {
    /// Reads a JSON plan, named after its path.
    pub fn read(path: impl AsRef<Path>) -> Self {
        let text = files::read_text(path.as_ref(), LARGEST_PLAN).map_err(|error| format!("cannot read it: {error}"));
        Self { name: path.as_ref().to_string_lossy().into_owned(), text }
    }

    /// Takes a JSON plan in UTF-8 or UTF-16. Waivers match `name` with their `plans`.
    pub fn from_bytes(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), text: encoding::decode(bytes).map_err(|error| error.to_string()) }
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
        for PlanFile { name, text } in files {
            match text {
                Err(error) => reviewed.push(Reviewed::failed(name, error)),
                Ok(text) => reviewed.extend(read_named_plans(name, text).map(|(name, plan)| match plan {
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
