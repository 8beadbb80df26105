//! What a report says of one object's change. The schema's descriptions come from the doc comments here.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::report::Location;
use crate::plan::{Action, ReplaceOrder};
use crate::rules::analysis::scope::ScopeKind;
use crate::value::Text;

/// What is done to an object, from least to most risky.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are the actions")]
pub enum ActionKind {
    NoOp,
    Read,
    Create,
    Update,
    Forget,
    Replace,
    Delete,
    #[default]
    Unknown,
}

/// One object's change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ChangeReport {
    /// Shared by a live object and its deposed ones.
    pub address: Text,
    /// What is done to it.
    pub action: ActionKind,
    /// For a replacement, what becomes of the old object, and when.
    pub order: Option<ReplaceOrder>,
    /// Set when the object is moved.
    pub previous_address: Option<Text>,
    /// The key of a leftover from an unfinished replacement.
    pub deposed: Option<Text>,
    /// Whether the object is imported first.
    pub import: bool,
    /// The same for the same change in another plan; computed without secrets.
    pub fingerprint: Text,
    /// Why, in plain words.
    pub reason: Option<Text>,
    /// The attributes that force a replacement.
    pub forced_by: Vec<Text>,
    /// Whether an update touches only tags or labels.
    pub tags_only: bool,
    /// The address whose change started the cascade that this one is part of.
    pub root_cause: Option<Text>,
    /// The address one step nearer to the root cause.
    pub caused_by: Option<Text>,
    /// The way from the root cause to this change, in a few words.
    pub chain: Option<Text>,
    /// Set when a scope was declared.
    pub scope: Option<ScopeKind>,
    /// The attribute diff, with `--details`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Detail>,
    /// Up to eight of the differences behind a review or a block, on the change that has it and on its root cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Detail>,
    /// On those same changes, where the sources make the change, when they are at hand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
}

/// One attribute that differs, redacted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Detail {
    /// Such as `settings[0].disk_size`; it continues inside a string that holds JSON.
    pub path: Text,
    /// Null when the attribute is added, or `lines` is given.
    pub before: Option<Text>,
    /// Null when the attribute is removed, or `lines` is given.
    pub after: Option<Text>,
    /// For a text of several lines, the changed ones, each starting with `-` or `+`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Text>,
    /// Whether this difference forces the replacement.
    pub forces_replacement: bool,
}

impl ActionKind {
    /// The action as reports write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoOp => "no-op",
            Self::Read => "read",
            Self::Create => "create",
            Self::Update => "update",
            Self::Forget => "forget",
            Self::Replace => "replace",
            Self::Delete => "delete",
            Self::Unknown => "unknown",
        }
    }

    pub(crate) fn of(action: Action) -> Self {
        match action {
            Action::NoOp => Self::NoOp,
            Action::Read => Self::Read,
            Action::Create => Self::Create,
            Action::Update => Self::Update,
            Action::Forget => Self::Forget,
            Action::Replace(_) => Self::Replace,
            Action::Delete => Self::Delete,
            Action::Unknown => Self::Unknown,
        }
    }
}

impl ChangeReport {
    /// The word for this change in a list: its action, or "move" or "import" for a no-op.
    pub(crate) fn verb(&self) -> &'static str {
        match self.action {
            ActionKind::NoOp if self.import => "import",
            ActionKind::NoOp => "move",
            action => action.name(),
        }
    }
}
