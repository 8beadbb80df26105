//! A plan: everything that an apply needs, and everything that is shown about it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::config::{ActionAddress, Config, Event};
use super::evaluate::{Assignment, Check, FilesRead};
use super::provider::{DeferralReason, ImportKey, ProviderAddress, ResourceType};
use super::state::{Slot, State};
use super::target::Target;
use crate::address::Address;
use crate::lang::value::{NULL, PathStep, Value};
use crate::plan::{Action, Reason};

#[derive(Debug)]
pub struct Plan {
    pub timestamp: String,
    /// Makes two plans of the same changes different files.
    pub id: String,
    pub goal: Goal,
    pub targets: Vec<Target>,
    pub config: Config,
    /// A map of the root module's variables, without the ephemeral ones.
    pub variables: Value,
    pub files: FilesRead,
    /// The stored state, with its lineage and serial, after refresh, moves and imports.
    pub prior: State,
    pub drift: Vec<Drift>,
    /// One for each object, no-ops included, in the order of the JSON plan.
    pub changes: Vec<Change>,
    /// By their resource, and then in the order of its triggers.
    pub invocations: Vec<Invocation>,
    pub deferrals: Deferrals,
    pub outputs: BTreeMap<String, OutputChange>,
    pub checks: Vec<Check>,
    /// The attributes that the changes are computed from.
    pub relevant: Vec<(Address, Vec<PathStep>)>,
    /// With any of these, the changes are partial and the plan cannot be applied.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    pub pins: Pins,
}

/// What must be the same when a plan of `.tf` files is applied, beside the state's lineage and serial.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Pins {
    pub workspace: String,
    /// The version of each provider, by its source.
    pub providers: BTreeMap<String, String>,
    /// The ephemeral variables that were given. Their values are not in the plan, so the apply needs them again.
    pub ephemeral_variables: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Goal {
    #[default]
    Normal,
    Destroy,
    RefreshOnly,
}

#[derive(Debug)]
pub struct Change {
    pub slot: Slot,
    pub action: Action,
    /// Null for a no-op; see [`Plan::after`].
    pub planned: Value,
    pub reason: Option<Reason>,
    /// The attributes that force a replacement.
    pub forced_by: Vec<Vec<PathStep>>,
    pub moved_from: Option<Box<Address>>,
    pub importing: Option<ImportKey>,
    /// `None` for a `main.json`.
    pub provider: Option<Arc<ProviderAddress>>,
    pub schema_version: u64,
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
            importing: None,
            provider: None,
            schema_version: 0,
        }
    }

    pub(super) fn of_type(kind: &ResourceType<'_>, slot: Slot, action: Action) -> Self {
        Self { provider: kind.provider().cloned(), schema_version: kind.schema.version, ..Self::new(slot, action) }
    }

    /// A move or an import counts, though its action may be a no-op.
    pub fn does_something(&self) -> bool {
        self.action != Action::NoOp || self.moved_from.is_some() || self.importing.is_some()
    }
}

/// What a plan leaves for a later one.
#[derive(Debug, Default)]
pub struct Deferrals {
    /// The blocks that could not be planned. The apply touches neither them nor anything that depends on them.
    pub origins: Vec<Target>,
    pub changes: Vec<DeferredChange>,
}

/// As far as it is known, a change that is not to be applied.
#[derive(Debug)]
pub struct DeferredChange {
    pub reason: DeferralReason,
    pub change: Change,
    pub before: Value,
}

impl DeferredChange {
    pub fn after(&self) -> &Value {
        if self.change.action == Action::NoOp { &self.before } else { &self.change.planned }
    }
}

/// An action that a change sets off.
#[derive(Debug)]
pub struct Invocation {
    pub action: ActionAddress,
    pub provider: Option<Arc<ProviderAddress>>,
    /// Without the write-only ones.
    pub arguments: Value,
    pub resource: Address,
    pub event: Event,
    /// The position of the `action_trigger` block in its resource, and of the action in that block's list.
    pub trigger: usize,
    pub position: usize,
}

/// A difference between the stored object and the real one, which is in [`Plan::prior`] unless it is gone.
#[derive(Debug)]
pub struct Drift {
    pub address: Address,
    /// `Update`, `Delete`, or `NoOp` for a move in a refresh-only plan.
    pub action: Action,
    pub stored: Value,
    pub moved_from: Option<Address>,
}

#[derive(Debug)]
pub struct OutputChange {
    pub action: Action,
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
        let stored = self.prior.objects.get(&change.slot).filter(|_| change.action != Action::Read);
        stored.map_or(&NULL, |object| &object.attrs)
    }

    pub fn after<'a>(&'a self, change: &'a Change) -> &'a Value {
        if change.action == Action::NoOp { self.before(change) } else { &change.planned }
    }

    /// What the refresh found in the place of a drifted object.
    pub fn found(&self, drift: &Drift) -> &Value {
        self.prior.live(&drift.address).filter(|_| drift.action != Action::Delete).map_or(&NULL, |object| &object.attrs)
    }

    pub fn invocations_of(&self, change: &Change) -> &[Invocation] {
        let resource = &change.slot.address;
        let first = self.invocations.partition_point(|invocation| invocation.resource < *resource);
        let count = self.invocations[first..].partition_point(|invocation| invocation.resource == *resource);
        if change.slot.deposed.is_some() { &[] } else { &self.invocations[first..first + count] }
    }

    pub fn defers(&self) -> bool {
        !self.deferrals.origins.is_empty()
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

    /// Whether its apply may be given `assignment`: only ephemeral variables are not in the plan.
    pub fn takes_at_apply(&self, assignment: &Assignment) -> bool {
        let mut ephemeral = self.config.root().variables.iter().filter(|variable| variable.ephemeral);
        match assignment {
            Assignment::Text(text) => ephemeral.any(|variable| text.split('=').next() == Some(&variable.name)),
            Assignment::File(_) => ephemeral.next().is_some(),
        }
    }

    pub fn tally(&self) -> Tally {
        let count = |counts: fn(&Change) -> bool| self.changes.iter().filter(|change| counts(change)).count();
        Tally {
            imported: count(|change| change.importing.is_some()),
            added: count(|change| change.action.creates()),
            changed: count(|change| change.action == Action::Update),
            destroyed: count(|change| change.action.destroys()),
            forgotten: count(|change| change.action == Action::Forget),
        }
    }
}
