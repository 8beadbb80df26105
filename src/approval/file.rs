//! The approvals file as it is stored, and what it does to a report.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::policy::Level;
use crate::receipt::{KEY_VARIABLE, Key, Purpose, signed_bytes};
use crate::review::report::{Approved, Finding, IgnoredCommand, PlanReport, Report};
use crate::value::{Redactor, Text, json_error};

const KIND: &str = "approvals";
const FORMAT_VERSION: &str = "1.0";

#[derive(Debug, Serialize, Deserialize)]
pub struct Approvals {
    kind: Text,
    format_version: Text,
    /// The pull request's newest commit when it was read. Null if it could not be.
    head: Option<Text>,
    pub approved: Vec<Approval>,
    /// Findings that some have approved, and that take more people.
    pub partly_approved: Vec<Approval>,
    pub ignored_commands: Vec<IgnoredCommand>,
    /// What could not be read from the forge.
    pub problems: Vec<Text>,
    /// Over every other field, those that this version does not know included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signature: Option<String>,
}

/// A finding is matched by `code`, at `level` or below. The plan, the rule and the address are for the reader.
#[derive(Debug, Serialize, Deserialize)]
pub struct Approval {
    pub code: Text,
    pub level: Level,
    pub plan: Text,
    pub rule: Text,
    pub address: Option<Text>,
    pub by: Vec<Text>,
    pub reason: Text,
}

/// Why a text is not taken as approvals. No message repeats anything from it: it may be a plan given by mistake.
#[derive(Debug, thiserror::Error)]
pub enum ApprovalsError {
    #[error("it is not an approvals file; write one with `plangate approvals REPORT --out FILE`")]
    NotApprovals,
    #[error("its format_version is not 1.x; a newer plangate may read it")]
    UnknownFormat,
    #[error("it is damaged ({0}); write it again with `plangate approvals REPORT --out FILE`")]
    Damaged(String),
    #[error("it is unsigned, and {KEY_VARIABLE} is set; set that for `plangate approvals` too")]
    Unsigned,
    #[error("its signature does not match: it was altered, or made with another {KEY_VARIABLE}")]
    Altered,
}

impl Approvals {
    pub(super) fn new(head: Option<&str>) -> Self {
        Self {
            kind: Text::literal(KIND),
            format_version: Text::literal(FORMAT_VERSION),
            head: head.map(Redactor::without_plan),
            approved: Vec::new(),
            partly_approved: Vec::new(),
            ignored_commands: Vec::new(),
            problems: Vec::new(),
            signature: None,
        }
    }

    /// A pull request that cannot be read approves nothing.
    pub fn unreadable(why: impl std::fmt::Display) -> Self {
        let problem =
            Redactor::without_plan(format_args!("The pull request could not be read, so nothing is approved: {why}."));
        Self { problems: vec![problem], ..Self::new(None) }
    }

    /// With a key the file must be signed, or it would be the way around a signed receipt.
    pub fn parse(text: &str, key: Option<&Key>) -> Result<Self, ApprovalsError> {
        let damaged = |error| ApprovalsError::Damaged(json_error(&error));
        if !text.contains("\"approvals\"") {
            return Err(ApprovalsError::NotApprovals);
        }
        let document: Json = serde_json::from_str(text).map_err(damaged)?;
        if document["kind"] != KIND {
            return Err(ApprovalsError::NotApprovals);
        }
        if document["format_version"].as_str().and_then(|version| version.split('.').next()) != Some("1") {
            return Err(ApprovalsError::UnknownFormat);
        }
        let approvals: Self = serde_json::from_str(text).map_err(damaged)?;
        if let Some(key) = key {
            let signature = approvals.signature.as_ref().ok_or(ApprovalsError::Unsigned)?;
            let signature = hex::decode(signature).map_err(|_| ApprovalsError::Altered)?;
            if !key.made(&signature, Purpose::Approvals, &signed_bytes(document)) {
                return Err(ApprovalsError::Altered);
            }
        }
        Ok(approvals)
    }

    /// The text to store, signed if there is a key.
    pub fn into_text(mut self, key: Option<&Key>) -> Result<String, serde_json::Error> {
        if let Some(key) = key {
            let signed = signed_bytes(serde_json::to_value(&self)?);
            self.signature = Some(hex::encode(key.tag(Purpose::Approvals, &signed)));
        }
        Ok(serde_json::to_string_pretty(&self)? + "\n")
    }

    /// Tells whether a finding with this code and level is approved.
    pub fn test(&self) -> impl Fn(&Text, Level) -> bool {
        let approved = Index::of(&self.approved);
        move |code, level| approved.find(code, level).is_some()
    }

    /// Replaces whatever the report said about approvals, and gives it the verdicts that follow.
    pub fn settle(&self, report: &mut Report) {
        let approved = Index::of(&self.approved);
        let partly = Index::of(&self.partly_approved);
        for plan in &mut report.plans {
            settle_plan(plan, &approved, &partly);
        }
        report.ignored_commands.clone_from(&self.ignored_commands);
        report.approval_problems.clone_from(&self.problems);
        report.conclude();
    }
}

fn settle_plan(plan: &mut PlanReport, approved: &Index<'_>, partly: &Index<'_>) {
    // No approval lifts a verdict that the findings do not account for.
    let unexplained = (plan.verdict > plan.earned_verdict()).then_some(plan.verdict);
    for finding in &mut plan.findings {
        let whole = approved.covering(finding);
        let part = partly.covering(finding).filter(|_| whole.is_none());
        finding.approved = whole.map(|approval| Approved { by: approval.by.clone(), reason: approval.reason.clone() });
        finding.approved_so_far = part.map(|part| part.by.clone()).unwrap_or_default();
    }
    plan.findings.sort_by_key(|finding| (!finding.is_open(), std::cmp::Reverse(finding.level)));
    plan.verdict = unexplained.unwrap_or_else(|| plan.earned_verdict());
}

struct Index<'a>(HashMap<&'a Text, Vec<&'a Approval>>);

impl<'a> Index<'a> {
    fn of(approvals: &'a [Approval]) -> Self {
        let mut by_code: HashMap<_, Vec<_>> = HashMap::new();
        for approval in approvals.iter().filter(|approval| !approval.by.is_empty()) {
            by_code.entry(&approval.code).or_default().push(approval);
        }
        Self(by_code)
    }

    fn find(&self, code: &Text, level: Level) -> Option<&'a Approval> {
        self.0.get(code)?.iter().copied().find(|approval| approval.level >= level)
    }

    fn covering(&self, finding: &Finding) -> Option<&'a Approval> {
        let code = finding.code.as_ref().filter(|_| !finding.waived && !finding.is_absolute())?;
        self.find(code, finding.level)
    }
}
