//! A policy's own rules.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::Level;
use super::condition::Condition;
use super::file::{ConditionText, RuleIdText, SentenceText, TypeText};
use crate::address::NameGlob;
use crate::plan::Change;

/// The actions as reports name them, less the unknown one, which always blocks.
pub const ACTIONS: [&str; 7] = ["create", "update", "replace", "delete", "forget", "read", "no-op"];
/// Those that leave a managed object behind, so that `after` is never null.
const DEFAULT_ACTIONS: [&str; 3] = ["create", "update", "replace"];

/// A rule of your own.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CustomRule {
    /// The name under which findings are reported and waived.
    #[schemars(with = "RuleIdText")]
    pub id: String,
    /// The level of its findings. "block" when left out.
    #[serde(default = "block")]
    pub level: Level,
    /// Globs over resource types. Every type when left out.
    #[serde(default)]
    #[schemars(with = "Vec<TypeText>", length(min = 1))]
    types: Vec<TypeGlob>,
    /// When left out: create, update, replace, and any other that `when` compares `action` with.
    #[serde(default)]
    #[schemars(schema_with = "actions_schema")]
    actions: Vec<String>,
    /// CEL over `before`, `after`, `action`, `address`, `type` and `changed`. True raises the finding.
    #[schemars(with = "ConditionText")]
    pub when: Condition,
    /// The level of a finding whose condition depends on a value known only after apply. `level` when left out.
    #[serde(default)]
    #[schemars(with = "Level")]
    on_unknown: Option<Level>,
    /// What is wrong, shown as written.
    #[schemars(with = "SentenceText")]
    pub message: String,
    /// What to do about it.
    #[serde(default)]
    #[schemars(with = "SentenceText")]
    pub fix: Option<String>,
    /// The file and line that it was written on.
    #[serde(skip)]
    pub origin: String,
}

/// Keeps the text, which `plangate rules` shows.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
struct TypeGlob {
    glob: NameGlob,
    text: String,
}

impl TryFrom<String> for TypeGlob {
    type Error = crate::address::AddressError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self { glob: text.parse()?, text })
    }
}

fn block() -> Level {
    Level::Block
}

fn actions_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "items": {"enum": ACTIONS}, "minItems": 1})
}

impl CustomRule {
    pub fn applies_to(&self, change: &Change<'_>) -> bool {
        self.looks_at(change.action.name())
            && (self.types.is_empty() || self.types.iter().any(|types| types.glob.matches(change.type_name())))
    }

    fn looks_at(&self, action: &str) -> bool {
        if self.actions.is_empty() {
            return DEFAULT_ACTIONS.contains(&action) || self.when.names_action(action);
        }
        self.actions.iter().any(|listed| listed == action)
    }

    pub fn actions(&self) -> impl Iterator<Item = &'static str> {
        ACTIONS.into_iter().filter(|action| self.looks_at(action))
    }

    /// Nothing when the rule is for every type.
    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.types.iter().map(|types| types.text.as_str())
    }

    pub fn level_when_undecided(&self) -> Level {
        self.on_unknown.unwrap_or(self.level)
    }
}
