//! What the apply does to an object, and the engine's hint as to why.

use schemars::JsonSchema;
use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};

use crate::value::{RawJson, Value, ValueError};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Action {
    /// Nothing, or only a move or an import.
    NoOp,
    Create,
    /// A data source that is read during the apply.
    Read,
    Update,
    Replace(ReplaceOrder),
    Delete,
    /// The object leaves the state and lives on.
    Forget,
    /// Anything else. It never passes.
    Unknown,
}

/// What becomes of the old object in a replacement, and when.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ReplaceOrder {
    /// The usual order.
    DeleteThenCreate,
    /// Under `create_before_destroy`.
    CreateThenDelete,
    /// Terraform's order under `destroy = false`.
    CreateThenForget,
    /// OpenTofu's order under `destroy = false`.
    ForgetThenCreate,
}

impl Action {
    /// Reads the `actions` of a JSON plan.
    pub(super) fn from_json(actions: RawJson<'_>) -> Result<Self, ValueError> {
        if actions.get() == r#"["no-op"]"# {
            return Ok(Self::NoOp);
        }
        let listed = Value::open(actions)?;
        let words: Vec<_> = listed.items().iter().map(|word| word.as_str().unwrap_or("?")).collect();
        Ok(Self::from_words(&words))
    }

    pub fn from_words(words: &[&str]) -> Self {
        match words {
            // OpenTofu 1.11 lists the opening of ephemeral resources, which changes nothing.
            ["no-op" | "open"] => Self::NoOp,
            ["create"] => Self::Create,
            ["read"] => Self::Read,
            ["update"] => Self::Update,
            ["delete"] => Self::Delete,
            ["forget"] => Self::Forget,
            ["delete", "create"] => Self::Replace(ReplaceOrder::DeleteThenCreate),
            ["create", "delete"] => Self::Replace(ReplaceOrder::CreateThenDelete),
            ["create", "forget"] => Self::Replace(ReplaceOrder::CreateThenForget),
            ["forget", "create"] => Self::Replace(ReplaceOrder::ForgetThenCreate),
            _ => Self::Unknown,
        }
    }

    /// The `actions` of a JSON plan.
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::NoOp => &["no-op"],
            Self::Create => &["create"],
            Self::Read => &["read"],
            Self::Update => &["update"],
            Self::Delete => &["delete"],
            Self::Forget => &["forget"],
            Self::Replace(ReplaceOrder::DeleteThenCreate) => &["delete", "create"],
            Self::Replace(ReplaceOrder::CreateThenDelete) => &["create", "delete"],
            Self::Replace(ReplaceOrder::CreateThenForget) => &["create", "forget"],
            Self::Replace(ReplaceOrder::ForgetThenCreate) => &["forget", "create"],
            Self::Unknown => &[],
        }
    }

    /// The action's name in reports and policies.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoOp => "no-op",
            Self::Create => "create",
            Self::Read => "read",
            Self::Update => "update",
            Self::Replace(_) => "replace",
            Self::Delete => "delete",
            Self::Forget => "forget",
            Self::Unknown => "unknown",
        }
    }

    /// Whether a real object is destroyed.
    pub fn destroys(self) -> bool {
        matches!(self, Self::Delete | Self::Replace(ReplaceOrder::DeleteThenCreate | ReplaceOrder::CreateThenDelete))
    }

    /// Whether a real object is left behind, unmanaged.
    pub fn forgets(self) -> bool {
        matches!(self, Self::Forget | Self::Replace(ReplaceOrder::CreateThenForget | ReplaceOrder::ForgetThenCreate))
    }

    /// Whether a new object is made.
    pub fn creates(self) -> bool {
        matches!(self, Self::Create | Self::Replace(_))
    }

    /// Whether nothing is at the address afterwards.
    pub fn vacates(self) -> bool {
        matches!(self, Self::Delete | Self::Forget)
    }

    pub fn replaces(self) -> bool {
        matches!(self, Self::Replace(_))
    }
}

/// The engine's `action_reason`. It explains; danger is never decided from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    #[serde(rename = "replace_because_cannot_update")]
    CannotUpdate,
    #[serde(rename = "replace_because_tainted")]
    Tainted,
    #[serde(rename = "replace_by_request")]
    Requested,
    #[serde(rename = "replace_by_triggers")]
    Triggered,
    #[serde(rename = "delete_because_no_resource_config")]
    BlockRemoved,
    #[serde(rename = "delete_because_no_module")]
    ModuleRemoved,
    #[serde(rename = "delete_because_count_index")]
    IndexGone,
    #[serde(rename = "delete_because_each_key")]
    KeyGone,
    #[serde(rename = "delete_because_wrong_repetition")]
    WrongRepetition,
    #[serde(rename = "delete_because_no_move_target")]
    NoMoveTarget,
    #[serde(rename = "delete_because_enabled_false")]
    Disabled,
    #[serde(rename = "read_because_config_unknown")]
    ArgumentsUnknown,
    #[serde(rename = "read_because_dependency_pending")]
    DependencyPending,
    #[serde(rename = "read_because_check_nested")]
    InsideCheck,
    #[serde(rename = "forgot_because_lifecycle_destroy_in_config", alias = "forgot_because_lifecycle_destroy_in_state")]
    DestroyFalse,
    #[serde(other)]
    Other,
}

impl Reason {
    pub(super) fn from_word(word: &str) -> Self {
        Self::deserialize(StrDeserializer::<Error>::new(word)).unwrap_or(Self::Other)
    }

    /// The reason as a clause, such as "it is tainted".
    pub fn in_words(self) -> Option<&'static str> {
        Some(match self {
            Self::CannotUpdate => "the provider cannot update it in place",
            Self::Tainted => "it is tainted",
            Self::Requested => "requested with -replace",
            Self::Triggered => "triggered by replace_triggered_by",
            Self::BlockRemoved => "its block was removed",
            Self::ModuleRemoved => "its module is gone",
            Self::IndexGone => "its count index is gone",
            Self::KeyGone => "its for_each key is gone",
            Self::WrongRepetition => "its block switched between count, for_each and neither",
            Self::NoMoveTarget => "it was moved to an address that has no block",
            Self::Disabled => "its lifecycle says enabled = false",
            Self::ArgumentsUnknown => "its arguments are unknown until apply",
            Self::DependencyPending => "something it depends on changes first",
            Self::InsideCheck => "it belongs to a check block",
            Self::DestroyFalse => "its lifecycle says destroy = false",
            Self::Other => return None,
        })
    }
}
