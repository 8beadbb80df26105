//! The drift report: what every format is rendered from, and itself the `json` format.
//!
//! Every string in it is a [`Text`], so a renderer never sees a plan's values. The schema's descriptions come from
//! the doc comments here.

use std::collections::BTreeMap;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::policy::Level;
use crate::review::report::{ActionKind, Detail, Skipped};
use crate::value::{Redactor, Text, one_line};

pub const FORMAT_VERSION: &str = "1.0";

/// How one or more root modules differ from their code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "plangate drift report")]
pub struct DriftReport {
    /// Tells this report from that of `check`.
    pub kind: Kind,
    /// Fields are only added while the first number stays.
    pub format_version: Text,
    /// The worst verdict of any root; at least `drift` with a conflict, and `error` with any of `errors`.
    pub verdict: Verdict,
    /// The day of the run, in UTC; for merged reports, the latest.
    #[schemars(with = "String", extend("format" = "date"))]
    pub date: Date,
    /// How many roots have each verdict.
    pub summary: Counts,
    /// What is wrong with the run as a whole, such as a missing shard.
    #[serde(default)]
    pub errors: Vec<Text>,
    /// Set when the run covered one shard of the roots.
    pub shard: Option<ShardReport>,
    /// One for each root, in the order given or found.
    pub plans: Vec<RootReport>,
    /// Real objects that more than one state manages.
    pub conflicts: Vec<Conflict>,
    /// Items of the baseline that are gone.
    #[serde(default)]
    pub resolved: Vec<Past>,
    /// Items of the baseline whose root failed or is in another shard, kept so that their dates are not lost.
    #[serde(default)]
    pub unchecked: Vec<Past>,
    /// The files and folders that were passed over.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
}

/// The kind of report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Drift,
}

/// The answer for a root or a run, from best to worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Nothing differs, or only what the plan tolerates.
    Clean,
    /// Something was changed outside or is not yet applied, whether or not the baseline knows it.
    Drift,
    /// It could not be checked.
    #[default]
    Error,
}

/// Counts of roots.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub drifted: usize,
    pub clean: usize,
    pub failed: usize,
}

/// One part of a run that was split with `--shard`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ShardReport {
    /// Counted from 1.
    pub index: u16,
    /// How many shards there are.
    pub count: u16,
    /// A hash of the names of all shards' roots, which is the same for the shards of one run.
    pub run: Text,
}

/// One root module, or one plan that was given.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RootReport {
    /// The root's folder, or the plan's name as in `check`.
    pub name: Text,
    /// The answer for this root, conflicts aside.
    pub verdict: Verdict,
    /// Why it could not be checked.
    pub error: Option<Text>,
    /// What casts doubt on the result, such as many objects vanishing at once.
    pub warnings: Vec<Text>,
    /// Objects that were changed outside the engine, tolerated ones too, riskiest first.
    pub drift: Vec<Outside>,
    /// Code that is ahead of the state, riskiest first.
    pub unapplied: Vec<Unapplied>,
    /// The address of each managed object under a hash of its identity, for finding conflicts between reports.
    pub objects: BTreeMap<Text, Owned>,
    #[serde(skip)]
    pub former: super::former::Former,
}

/// An object in a state. It is written as its address.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Owned {
    pub address: Text,
    /// Not stored: a report would otherwise be a list of every id in the estate.
    #[serde(skip)]
    pub id: Option<Text>,
}

/// An object that was changed outside the engine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outside {
    /// The object's address.
    pub address: Text,
    /// What happened to it.
    pub kind: OutsideKind,
    /// Whether the object is gone, which can be tolerated too.
    pub deleted: bool,
    /// Whether the next apply would undo any of it. Null for a refresh-only plan, which does not say.
    pub reverted: Option<bool>,
    /// What the next apply does to the object, if anything.
    pub next_apply: Option<ActionKind>,
    /// The attributes that were changed.
    pub attributes: Vec<Edit>,
    /// The addresses that the next apply changes only as a result of undoing this.
    pub downstream: Vec<Text>,
    /// What the gate's rules say of the outside change, and of undoing it. Worst first.
    pub risks: Vec<Risk>,
    #[serde(flatten)]
    pub seen: Seen,
}

/// What happened to an object outside the engine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OutsideKind {
    /// It is gone.
    Deleted,
    /// It was edited.
    Changed,
    /// It was edited or deleted, and the plan leaves it so. This is not counted as drift.
    Tolerated,
}

/// One attribute that was changed outside, redacted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    /// Such as `settings[0].disk_size`; it continues inside a string that holds JSON.
    pub path: Text,
    /// The value in the state. Null when the attribute was added, or `lines` is given.
    pub before: Option<Text>,
    /// The real value. Null when the attribute was removed, or `lines` is given.
    pub after: Option<Text>,
    /// For a text of several lines, the changed ones, each starting with `-` or `+`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Text>,
    /// Whether the next apply would undo it. Null for a refresh-only plan.
    pub reverted: Option<bool>,
}

/// A change in the code that nobody has applied.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unapplied {
    /// The object's address, or `output.NAME`.
    pub address: Text,
    /// What the next apply does; `no-op` for an import.
    pub action: ActionKind,
    /// Why, in plain words.
    pub reason: Option<Text>,
    /// What the gate's rules say of it. Worst first.
    pub risks: Vec<Risk>,
    #[serde(flatten)]
    pub seen: Seen,
}

/// A finding of one of the gate's rules.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Risk {
    /// The id of a built-in or custom rule.
    pub rule: Text,
    /// How seriously the policy takes it.
    pub level: Level,
    /// What it is about.
    pub source: RiskSource,
    /// The object that it is about.
    pub address: Text,
    /// What happens and why. Addresses, names and values stand between backticks.
    pub message: Text,
}

/// Whether a risk is there already or would come with the next apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RiskSource {
    OutsideChange,
    NextApply,
}

/// How an item stands to the baseline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Seen {
    /// The same for the same item in another run; computed without secrets.
    pub fingerprint: Text,
    /// Whether the baseline has it.
    pub status: Status,
    /// The day, in UTC, of the first run that found it.
    #[schemars(with = "String", extend("format" = "date"))]
    pub first_seen: Date,
}

/// Without a baseline everything is new.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    New,
    Known,
}

/// One real object in several states.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Conflict {
    /// The resource type.
    #[serde(rename = "type")]
    pub type_name: Text,
    /// The object's id. Null when the conflict was found by merging reports, which hold only hashes.
    pub id: Option<Text>,
    /// Two or more, sorted by plan.
    pub owners: Vec<RootAddress>,
    #[serde(flatten)]
    pub seen: Seen,
}

/// An address in a root.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct RootAddress {
    /// The root's name.
    pub plan: Text,
    /// The address there.
    pub address: Text,
}

/// An item of an earlier run.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Past {
    /// Where it was: one place, or the owners of a conflict.
    pub places: Vec<RootAddress>,
    /// The fingerprint that it had.
    pub fingerprint: Text,
    /// The day, in UTC, of the first run that found it.
    #[schemars(with = "String", extend("format" = "date"))]
    pub first_seen: Date,
}

impl DriftReport {
    /// Whether anything that counts as drift is missing from the baseline, which is what exit code 2 says.
    pub fn has_new_drift(&self) -> bool {
        self.counted().any(Seen::is_new)
    }

    /// The items that count as drift: all but the tolerated ones.
    pub fn counted(&self) -> impl Iterator<Item = &Seen> {
        self.plans.iter().flat_map(RootReport::counted).chain(self.conflicts.iter().map(|conflict| &conflict.seen))
    }
}

impl RootReport {
    /// The report on a root that could not be checked. The error must hold none of its values.
    pub fn failed(name: &str, error: impl std::fmt::Display) -> Self {
        Self {
            name: Redactor::without_plan(name),
            error: Some(Redactor::without_plan(one_line(error))),
            ..Self::default()
        }
    }

    /// The items that count as drift: all but the tolerated ones.
    pub fn counted(&self) -> impl Iterator<Item = &Seen> {
        let outside = self.drift.iter().filter(|outside| outside.kind != OutsideKind::Tolerated);
        outside.map(|outside| &outside.seen).chain(self.unapplied.iter().map(|unapplied| &unapplied.seen))
    }
}

impl Edit {
    pub fn new(Detail { path, before, after, lines, .. }: Detail, reverted: Option<bool>) -> Self {
        Self { path, before, after, lines, reverted }
    }
}

impl Risk {
    /// The highest level among `risks`.
    pub fn worst(risks: &[Self]) -> Option<Level> {
        risks.iter().map(|risk| risk.level).max()
    }
}

impl Seen {
    pub fn new(fingerprint: Text, today: Date) -> Self {
        Self { fingerprint, status: Status::New, first_seen: today }
    }

    pub fn is_new(&self) -> bool {
        self.status == Status::New
    }
}

impl Verdict {
    /// The verdict as reports write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clean => "clean",
            Self::Drift => "drift",
            Self::Error => "error",
        }
    }
}
