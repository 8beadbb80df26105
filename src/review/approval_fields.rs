//! What a report says about approvals. The schema's descriptions come from the doc comments here.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::codes;
use super::report::{Finding, PlanReport, Report};
use crate::policy::{Level, RuleId};
use crate::value::{Text, listed};

/// The approval of a finding.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Approved {
    /// The accounts that approved it.
    pub by: Vec<Text>,
    /// Why, in their words.
    pub reason: Text,
}

/// People who may approve a finding.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Quorum {
    /// Accounts, and teams as `team:NAME`.
    pub who: Vec<Text>,
    /// How many different people it takes.
    pub count: usize,
}

/// A command on the pull request that did not count.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct IgnoredCommand {
    /// The account that the comment belongs to.
    pub by: Text,
    /// The code that it gave, if it gave one.
    pub code: Option<Text>,
    /// Why it did not count.
    pub why: Text,
}

impl Finding {
    /// Whether it counts towards the verdict: it is neither waived nor approved.
    pub fn is_open(&self) -> bool {
        !self.waived && self.approved.is_none()
    }

    /// Whether it is open and above a notice.
    pub(crate) fn is_objection(&self) -> bool {
        self.is_open() && self.level >= Level::Review
    }

    /// Whether the plan was not understood, which nothing excuses.
    pub(crate) fn is_absolute(&self) -> bool {
        RuleId::from_name(&self.rule).is_some_and(RuleId::is_absolute)
    }

    /// Why it does not count, if it does not: "Waived: ..." or "Approved by ...: ...".
    pub(crate) fn excuse(&self) -> Option<String> {
        match &self.approved {
            Some(approved) => Some(format!("Approved by {}: {}", listed(&approved.by), approved.reason)),
            None if self.waived => Some(format!("Waived: {}", self.waiver_reason.as_deref().unwrap_or_default())),
            None => None,
        }
    }
}

impl Report {
    pub(crate) fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.plans.iter().flat_map(|plan| &plan.findings)
    }
}

/// It goes on covering the approved findings, so that a second approver can paste the same line as the first.
///
/// `None` if one of the findings has no code, as in a report of the first release.
pub(super) fn approval_code(plans: &[PlanReport]) -> Option<Text> {
    let findings = || plans.iter().flat_map(|plan| &plan.findings);
    if !findings().any(Finding::is_objection) {
        return None;
    }
    let covered = findings().filter(|finding| !finding.waived && finding.level >= Level::Review);
    let codes: Option<BTreeSet<&Text>> = covered.map(|finding| finding.code.as_ref()).collect();
    codes::of_all(codes?)
}
