//! Stands in for the Rego engine in a build that lacks it. No program can be made, so a policy with Rego is refused.

use std::time::Duration;

use super::sources::Sources;
use super::{Check, Files, Raised, TestResult};
use crate::policy::error::Mistake;

#[derive(Debug)]
pub enum Program {}

impl Program {
    pub fn compile(sources: &mut Sources<'_>) -> Result<Self, Vec<Mistake>> {
        let why = "this plangate was built without its `rego` feature, so it cannot run Rego; install a released \
                   binary, or build with the default features";
        Err(sources.entries.iter().map(|entry| Mistake::new(&entry.path.to_string_lossy(), None, why)).collect())
    }

    pub fn checks(&self) -> std::iter::Empty<&Check> {
        match *self {}
    }

    pub fn evaluate(&self, _: &str, _: &str, _: Duration) -> Result<Vec<Raised<'_>>, String> {
        match *self {}
    }

    pub fn run_tests(&self, _: &dyn Files, _: Duration) -> Vec<TestResult> {
        match *self {}
    }
}
