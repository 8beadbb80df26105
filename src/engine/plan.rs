//! A plan: everything that an apply needs, and everything that is shown about it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::config::Config;
use super::evaluate::{Check, FilesRead};
use super::state::{Slot, State};
use super::target::{AsText, Target, as_text};
use super::value::{NULL, PathStep, Value, annotated};
use crate::address::Address;

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    pub timestamp: String,
    /// Makes two plans of the same changes different files.
    pub id: String,
    pub goal: Goal,
    pub targets: Vec<AsText<Target>>,
    pub config: Config,
    /// A map of the root module's variables.
    #[serde(with = "annotated")]
    pub variables: Value,
    pub files: FilesRead,
    /// The stored state, with its lineage and serial, after refresh, moves and imports.
    pub prior: State,
    pub drift: Vec<Drift>,
    /// One for each object, no-ops included, in the order of the JSON plan.
    pub changes: Vec<Change>,
    pub outputs: BTreeMap<String, OutputChange>,
    pub checks: Vec<Check>,
    /// The attributes that the changes are computed from.
    pub relevant: Vec<(AsText<Address>, Vec<PathStep>)>,
    /// With any of these, the changes are partial and the plan cannot be applied.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    #[default]
    Normal,
    Destroy,
    RefreshOnly,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    NoOp,
    Create,
    Read,
    Update,
    DeleteThenCreate,
    CreateThenDelete,
    Delete,
    Forget,
}

impl Action {
    pub fn replaces(self) -> bool {
        matches!(self, Self::DeleteThenCreate | Self::CreateThenDelete)
    }

    pub fn creates(self) -> bool {
        self == Self::Create || self.replaces()
    }

    pub fn deletes(self) -> bool {
        self == Self::Delete || self.replaces()
    }

    /// Whether the slot is empty afterwards.
    pub fn vacates(self) -> bool {
        matches!(self, Self::Delete | Self::Forget)
    }
}

/// Written as the JSON plan's `action_reason`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    ReplaceBecauseCannotUpdate,
    ReplaceBecauseTainted,
    ReplaceByRequest,
    ReplaceByTriggers,
    DeleteBecauseNoResourceConfig,
    DeleteBecauseNoModule,
    DeleteBecauseCountIndex,
    DeleteBecauseEachKey,
    DeleteBecauseWrongRepetition,
    DeleteBecauseNoMoveTarget,
    ReadBecauseConfigUnknown,
    ReadBecauseDependencyPending,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Change {
    pub slot: Slot,
    pub action: Action,
    /// Null for a no-op; see [`Plan::after`].
    #[serde(with = "annotated", default, skip_serializing_if = "Value::is_null")]
    pub planned: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// The attributes that force a replacement.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forced_by: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<Box<AsText<Address>>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import_id: Option<String>,
}

impl Change {
    pub fn new(slot: Slot, action: Action) -> Self {
        Self {
            slot,
            action,
            planned: Value::default(),
            reason: None,
            forced_by: Vec::new(),
            moved_from: None,
            import_id: None,
        }
    }

    /// A move or an import counts, though its action may be a no-op.
    pub fn does_something(&self) -> bool {
        self.action != Action::NoOp || self.moved_from.is_some() || self.import_id.is_some()
    }
}

/// A difference between the stored object and the real one, which is in [`Plan::prior`] unless it is gone.
#[derive(Debug, Serialize, Deserialize)]
pub struct Drift {
    #[serde(with = "as_text")]
    pub address: Address,
    /// `Update`, `Delete`, or `NoOp` for a move in a refresh-only plan.
    pub action: Action,
    #[serde(with = "annotated")]
    pub stored: Value,
    pub moved_from: Option<AsText<Address>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct OutputChange {
    pub action: Action,
    #[serde(with = "annotated")]
    pub after: Value,
    pub sensitive: bool,
}

/// Terraform's summary counts. A replace is one add and one destroy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub imported: usize,
    pub added: usize,
    pub changed: usize,
    pub destroyed: usize,
    pub forgotten: usize,
}

impl Plan {
    pub fn before(&self, change: &Change) -> &Value {
        self.prior.objects.get(&change.slot).map_or(&NULL, |object| &object.attrs)
    }

    pub fn after<'a>(&'a self, change: &'a Change) -> &'a Value {
        if change.action == Action::NoOp { self.before(change) } else { &change.planned }
    }

    /// What the refresh found in the place of a drifted object.
    pub fn found(&self, drift: &Drift) -> &Value {
        self.prior.live(&drift.address).filter(|_| drift.action != Action::Delete).map_or(&NULL, |object| &object.attrs)
    }

    pub fn output_before(&self, name: &str) -> &Value {
        self.prior.outputs.get(name).map_or(&NULL, |output| &output.value)
    }

    /// What `-detailed-exitcode` reports. Drift alone counts only in a refresh-only plan.
    pub fn has_changes(&self) -> bool {
        self.changes.iter().any(Change::does_something)
            || self.outputs.values().any(|output| output.action != Action::NoOp)
            || (self.goal == Goal::RefreshOnly && self.drift.iter().any(|drift| drift.action != Action::NoOp))
    }

    pub fn tally(&self) -> Tally {
        let count = |counts: fn(&Change) -> bool| self.changes.iter().filter(|change| counts(change)).count();
        Tally {
            imported: count(|change| change.import_id.is_some()),
            added: count(|change| change.action.creates()),
            changed: count(|change| change.action == Action::Update),
            destroyed: count(|change| change.action.deletes()),
            forgotten: count(|change| change.action == Action::Forget),
        }
    }

    pub fn targets(&self) -> Vec<Target> {
        self.targets.iter().map(|target| target.0.clone()).collect()
    }
}
