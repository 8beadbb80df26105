//! What a run passed over, as the reports of `check` and `drift` list it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    /// A reason that a later release gave.
    #[serde(other)]
    Other,
}

impl Skipped {
    pub(crate) fn new(path: &str, reason: SkipReason) -> Self {
        Self { path: Redactor::without_plan(path), reason }
    }

    /// "skipped 2 files with no plan and 1 hidden folder", unless nothing was.
    pub(crate) fn summary(all: &[Self]) -> Option<String> {
        let kinds = [
            (SkipReason::NoPlan, "file", " with no plan"),
            (SkipReason::JsonBeside, "saved plan", " already read as JSON"),
            (SkipReason::HiddenFolder, "hidden folder", ""),
            (SkipReason::NoRoot, "folder", " with no root module"),
            (SkipReason::Excluded, "excluded unit", ""),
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
