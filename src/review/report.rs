//! The report: what every format is rendered from, and itself the `json` format.
//!
//! Every string in it is a [`Text`], so a renderer never sees a plan's values. The schema's descriptions come from
//! the doc comments here.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::approval_fields::approval_code;
pub use super::approval_fields::{Approved, IgnoredCommand, Quorum};
pub use super::change_report::{ActionKind, ChangeReport, Detail};
pub use super::skipped::{SkipReason, Skipped};
use crate::policy::Level;
use crate::value::{Redactor, Text, code, one_line};

pub const FORMAT_VERSION: &str = "1.0";

/// The review of one or more plans.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "plangate check report")]
#[non_exhaustive]
pub struct Report {
    /// Fields are only added while the first number stays.
    pub format_version: Text,
    /// The worst verdict of any plan.
    pub verdict: Verdict,
    /// In the order in which they were given.
    pub plans: Vec<PlanReport>,
    /// The commit that was reviewed, when `check` ran in a repository or for a pull request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<Text>,
    /// The one code for exactly the findings above a notice that no waiver covers. Absent when none of them is open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval_code: Option<Text>,
    /// With `--approvals`, the commands on the pull request that did not count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored_commands: Vec<IgnoredCommand>,
    /// With `--approvals`, what could not be read from the forge, and the permission that it takes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approval_problems: Vec<Text>,
    /// What was passed over in directories of plans.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
}

/// The gate's answer, from best to worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Nothing above a notice is open.
    Pass,
    /// A person should read it.
    Review,
    /// It must not be applied.
    Block,
    /// It could not be reviewed.
    #[default]
    Error,
}

/// The review of one plan.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct PlanReport {
    /// The file as it was given, its folder within a directory of plans, or `--name`.
    pub name: Text,
    /// The highest level among the findings that are neither waived nor approved.
    pub verdict: Verdict,
    /// Why the plan could not be reviewed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Text>,
    /// Whether `plan -detailed-exitcode` gave 2.
    pub has_changes: bool,
    /// How many objects get each action.
    pub summary: Summary,
    /// Sorted by address. A no-op is listed only when it is a move or an import.
    pub changes: Vec<ChangeReport>,
    /// Open before waived, and worst first.
    pub findings: Vec<Finding>,
    /// Moves that would avoid a destroy, one per instance.
    pub moves: Vec<Move>,
    /// The lines of the `moved`, `removed` and `import` blocks that carry out the suggestions.
    pub suggested_blocks: Vec<Text>,
    /// Objects that were changed outside the engine, noise left out.
    pub drift: Vec<Drifted>,
    /// Root outputs that change.
    pub outputs: Vec<OutputReport>,
    /// Changes and actions that the engine put off to a later plan.
    pub deferred: Vec<Explained>,
    /// Provider actions that the apply runs.
    pub invocations: Vec<Explained>,
    /// What a reader should know about how the plan was read, such as why values are hidden.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Text>,
    /// The blocks that the default policy would have raised, and the policy in force does not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub silenced: Vec<Silenced>,
}

/// A block of the default policy that the policy in force turns off or lowers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Silenced {
    /// The id of the built-in rule.
    pub rule: Text,
    /// Null when it is about the whole plan.
    pub address: Option<Text>,
    /// What in the policy silences it.
    pub reason: Text,
}

/// Counts each managed entry once, under its action. `move` and `import` count on top of that.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are the actions")]
pub struct Summary {
    pub create: usize,
    pub update: usize,
    pub replace: usize,
    pub delete: usize,
    pub forget: usize,
    pub read: usize,
    #[serde(rename = "move")]
    pub moved: usize,
    pub import: usize,
}

/// One thing that a rule objects to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The id of a built-in or custom rule.
    pub rule: Text,
    /// How seriously the policy takes it.
    pub level: Level,
    /// Null when it is about the whole plan.
    pub address: Option<Text>,
    /// What happens and why. Addresses, names and values stand between backticks.
    pub message: Text,
    /// What to do about it.
    #[serde(default)]
    pub fix: Text,
    /// Lines of HCL that fix it.
    #[serde(default)]
    pub snippet: Vec<Text>,
    /// Where the sources declare it, when they are at hand.
    pub location: Option<Location>,
    /// That of its change, or of the whole plan.
    #[serde(default)]
    pub fingerprint: Text,
    /// Whether a waiver accepts it.
    pub waived: bool,
    /// The waiver's reason.
    pub waiver_reason: Option<Text>,
    /// For an open block, the lines of TOML that would waive this change and no other.
    #[serde(default)]
    pub suggested_waiver: Vec<Text>,
    /// What an approver names. It follows the plan's name, the rule, the address and the change. Absent when waived.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Text>,
    /// Who may approve it. Any one of these is enough.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvers: Vec<Quorum>,
    /// The accounts that have approved it while it takes more.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approved_so_far: Vec<Text>,
    /// Set once it is approved. It then counts like a waived one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approved: Option<Approved>,
}

/// A place in the sources.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Location {
    /// Relative to the repository's root.
    pub file: Text,
    /// Counted from 1.
    pub line: usize,
}

/// A suggested move of one instance.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Move {
    /// The address in the state.
    pub from: Text,
    /// The address in the configuration.
    pub to: Text,
}

/// An object that was changed outside the engine.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Drifted {
    /// The object's address.
    pub address: Text,
    /// Whether the object is gone.
    pub deleted: bool,
    /// The attributes that were changed.
    pub attributes: Vec<Text>,
    /// Whether this plan undoes any of it.
    pub reverted: bool,
}

/// A root output that changes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct OutputReport {
    /// The output's name.
    pub name: Text,
    /// Create, update or delete.
    pub action: ActionKind,
    /// The diff of its value, with `--details`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Detail>,
}

/// An address with a reason in plain words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Explained {
    /// The address of a resource or an action.
    pub address: Text,
    /// Why it is listed.
    pub reason: Text,
}

impl Report {
    /// A report on these plans. Without any, nothing was reviewed, which is an error.
    pub(crate) fn new(plans: Vec<PlanReport>) -> Self {
        Self {
            format_version: Text::literal(FORMAT_VERSION),
            verdict: worst_verdict(&plans),
            approval_code: approval_code(&plans),
            plans,
            commit: None,
            ignored_commands: Vec::new(),
            approval_problems: Vec::new(),
            skipped: Vec::new(),
        }
    }

    /// Brings the verdict and the code up to date with the plans.
    pub(crate) fn conclude(&mut self) {
        self.verdict = worst_verdict(&self.plans);
        self.approval_code = approval_code(&self.plans);
    }

    /// Returns the report as it was, and leaves this one without its attribute diffs.
    pub(crate) fn take_detailed(&mut self) -> Self {
        let detailed = self.clone();
        for plan in &mut self.plans {
            plan.changes.iter_mut().for_each(|change| change.details.clear());
            plan.outputs.iter_mut().for_each(|output| output.details.clear());
        }
        detailed
    }

    pub(crate) fn has_changes(&self) -> bool {
        self.plans.iter().any(|plan| plan.has_changes)
    }

    pub(crate) fn total(&self) -> Summary {
        self.plans.iter().fold(Summary::default(), |sum, PlanReport { summary: more, .. }| Summary {
            create: sum.create.saturating_add(more.create),
            update: sum.update.saturating_add(more.update),
            replace: sum.replace.saturating_add(more.replace),
            delete: sum.delete.saturating_add(more.delete),
            forget: sum.forget.saturating_add(more.forget),
            read: sum.read.saturating_add(more.read),
            moved: sum.moved.saturating_add(more.moved),
            import: sum.import.saturating_add(more.import),
        })
    }
}

fn worst_verdict(plans: &[PlanReport]) -> Verdict {
    plans.iter().map(|plan| plan.verdict).max().unwrap_or(Verdict::Error)
}

impl PlanReport {
    /// The report on a plan that could not be reviewed. The error must hold none of the plan's values.
    pub(crate) fn failed(name: &str, error: impl std::fmt::Display) -> Self {
        Self {
            name: Redactor::without_plan(name),
            error: Some(Redactor::without_plan(one_line(error))),
            ..Self::default()
        }
    }

    /// The verdict that its error and its open findings come to.
    pub(crate) fn earned_verdict(&self) -> Verdict {
        match self.findings.iter().filter(|finding| finding.is_open()).map(|finding| finding.level).max() {
            _ if self.error.is_some() => Verdict::Error,
            Some(Level::Block) => Verdict::Block,
            Some(Level::Review) => Verdict::Review,
            _ => Verdict::Pass,
        }
    }

    /// Whether there is nothing to say about it but that it was read.
    pub(crate) fn is_unchanged(&self) -> bool {
        self.verdict == Verdict::Pass && !self.has_changes && self.findings.is_empty() && self.silenced.is_empty()
    }

    /// Whether it was not understood, which no `--fail-on` lets through.
    pub(crate) fn is_absolutely_blocked(&self) -> bool {
        self.findings.iter().any(Finding::is_absolute)
    }
}

impl Silenced {
    pub(crate) fn sentence(&self) -> String {
        let what = self.address.as_ref().map_or_else(|| "the plan".to_owned(), code);
        format!("By default {} would block {what}, but {}.", code(&self.rule), self.reason)
    }
}

impl Summary {
    /// The counts that are not zero, most risky first, each with its action's name.
    pub(crate) fn counts(&self) -> impl Iterator<Item = (usize, &'static str)> + use<> {
        let risky =
            [(self.delete, "delete"), (self.replace, "replace"), (self.forget, "forget"), (self.update, "update")];
        let safe = [(self.create, "create"), (self.moved, "move"), (self.import, "import"), (self.read, "read")];
        risky.into_iter().chain(safe).filter(|(count, _)| *count > 0)
    }
}

impl Verdict {
    /// The verdict as reports write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Review => "review",
            Self::Block => "block",
            Self::Error => "error",
        }
    }
}
