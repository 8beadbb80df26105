//! What a run passed over, as the reports of `check` and `drift` list it.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::report::PlanReport;
use crate::value::{Redactor, Text, counted, listed};

/// A file or a folder that was not reviewed.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Skipped {
    /// Its path, or the name that it would have had as a root.
    pub path: Text,
    /// Why it was passed over.
    pub reason: SkipReason,
}

/// Why something was passed over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SkipReason {
    /// The file holds no plan.
    NoPlan,
    /// The JSON form of this saved plan was read in its place.
    JsonBeside,
    /// The folder is hidden, and was not searched.
    HiddenFolder,
    /// The folder is a child module or shared configuration.
    NoRoot,
    /// The Terragrunt unit has an `exclude` block that applies.
    Excluded,
    /// The edit since `--since` cannot change the plan of this root.
    NotReached,
    /// `--include` or `--exclude` leaves this root out.
    NotChosen,
    /// This root belongs to another shard of the run.
    OtherShard,
    /// A reason that a later release gave.
    #[serde(other)]
    Other,
}

impl Skipped {
    pub(crate) fn new(path: &str, reason: SkipReason) -> Self {
        Self { path: Redactor::without_plan(path), reason }
    }

    /// For merged reports. A root counts once, and one whose shard is missing becomes a failed plan.
    pub(crate) fn merge(all: Vec<Self>, plans: &mut Vec<PlanReport>) -> Vec<Self> {
        let planned: HashSet<_> = plans.iter().map(|plan| plan.name.clone()).collect();
        let (mut merged, mut seen) = (Vec::new(), HashSet::new());
        for skipped in all {
            let is_repeated = !seen.insert(skipped.clone());
            match skipped.reason {
                SkipReason::NoPlan | SkipReason::JsonBeside | SkipReason::HiddenFolder => merged.push(skipped),
                _ if is_repeated || planned.contains(&skipped.path) => {}
                SkipReason::OtherShard => {
                    let why = "the report of this root's shard is missing; give the reports of all the shards";
                    plans.push(PlanReport::failed(&skipped.path, why));
                }
                _ => merged.push(skipped),
            }
        }
        merged
    }

    /// "skipped 2 files with no plan and 1 hidden folder", unless nothing was.
    pub(crate) fn summary(all: &[Self]) -> Option<String> {
        let kinds = [
            (SkipReason::NoPlan, "file", " with no plan"),
            (SkipReason::JsonBeside, "saved plan", " already read as JSON"),
            (SkipReason::HiddenFolder, "hidden folder", ""),
            (SkipReason::NoRoot, "folder", " with no root module"),
            (SkipReason::Excluded, "excluded unit", ""),
            (SkipReason::NotReached, "root", " that the edit does not reach"),
            (SkipReason::NotChosen, "root", " left out by the filters"),
            (SkipReason::OtherShard, "root", " of other shards"),
            (SkipReason::Other, "other path", ""),
        ];
        let mut parts = Vec::new();
        for (reason, noun, clause) in kinds {
            let count = all.iter().filter(|skipped| skipped.reason == reason).count();
            if count > 0 {
                parts.push(format!("{}{clause}", counted(count, noun)));
            }
        }
        (!parts.is_empty()).then(|| format!("skipped {}", listed(parts)))
    }
}
