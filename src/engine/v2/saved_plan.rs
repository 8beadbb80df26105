//! The JSON inside a saved plan. Actions and reasons have the words of Terraform's JSON plan.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::invocation::StoredInvocation;
use super::is_default;
use super::sources::{StoredFiles, StoredSources};
use super::state::StoredState;
use super::tables::{Reader, StoredTables, Writer, entry};
use super::value::{StoredPath, StoredValue};
use crate::address::{Address, ModulePath};
use crate::engine::evaluate::{Check, Status};
use crate::engine::plan::{Change, Deferrals, DeferredChange, Drift, Goal, OutputChange, Pins, Plan};
use crate::engine::provider::{DeferralReason, ImportKey};
use crate::engine::state::Slot;
use crate::engine::target::{AsText, Target};
use crate::lang::error::{Result, fail};
use crate::plan::{Action, Reason};

pub const VERSION: &str = "2";

#[derive(Serialize, Deserialize)]
pub struct StoredPlan {
    timestamp: String,
    id: String,
    goal: StoredGoal,
    targets: Vec<AsText<Target>>,
    workspace: String,
    provider_versions: BTreeMap<String, String>,
    /// Only their names.
    ephemeral_variables: Vec<String>,
    sources: StoredSources,
    files: StoredFiles,
    variables: StoredValue,
    prior: StoredState,
    drift: Vec<StoredDrift>,
    changes: Vec<StoredChange>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    invocations: Vec<StoredInvocation>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    deferred_blocks: Vec<AsText<Target>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    deferred_changes: Vec<StoredDeferred>,
    outputs: BTreeMap<String, StoredOutput>,
    checks: Vec<StoredCheck>,
    relevant: Vec<(AsText<Address>, StoredPath)>,
    errors: Vec<String>,
    warnings: Vec<String>,
    tables: StoredTables,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredGoal {
    Normal,
    Destroy,
    RefreshOnly,
}

impl StoredPlan {
    pub fn new(plan: &Plan) -> Result<Self> {
        let mut writer = Writer::default();
        let mut outputs = BTreeMap::new();
        for (name, OutputChange { action, after, sensitive }) in &plan.outputs {
            let (action, after) = (StoredAction::new(*action), writer.value(after)?);
            outputs.insert(name.clone(), StoredOutput { action, after, sensitive: *sensitive });
        }
        let Pins { workspace, providers: provider_versions, ephemeral_variables } = plan.pins.clone();
        Ok(Self {
            timestamp: plan.timestamp.clone(),
            id: plan.id.clone(),
            goal: match plan.goal {
                Goal::Normal => StoredGoal::Normal,
                Goal::Destroy => StoredGoal::Destroy,
                Goal::RefreshOnly => StoredGoal::RefreshOnly,
            },
            targets: plan.targets.iter().cloned().map(AsText).collect(),
            workspace,
            provider_versions,
            ephemeral_variables,
            sources: StoredSources::new(&plan.config)?,
            files: StoredFiles::new(&plan.files),
            variables: writer.value(&plan.variables)?,
            prior: writer.state(&plan.prior)?,
            drift: plan.drift.iter().map(|drift| writer.drift(drift)).collect::<Result<_>>()?,
            changes: plan.changes.iter().map(|change| writer.change(change)).collect::<Result<_>>()?,
            invocations: plan.invocations.iter().map(|it| writer.invocation(it)).collect::<Result<_>>()?,
            deferred_blocks: plan.deferrals.origins.iter().cloned().map(AsText).collect(),
            deferred_changes: plan.deferrals.changes.iter().map(|it| writer.deferred(it)).collect::<Result<_>>()?,
            outputs,
            checks: plan.checks.iter().map(StoredCheck::new).collect(),
            relevant: plan.relevant.iter().map(|(it, path)| (AsText(it.clone()), StoredPath::new(path))).collect(),
            errors: plan.errors.clone(),
            warnings: plan.warnings.clone(),
            tables: writer.finish(),
        })
    }

    pub fn open(self) -> Result<Plan> {
        let reader = self.tables.open()?;
        let mut outputs = BTreeMap::new();
        for (name, StoredOutput { action, after, sensitive }) in self.outputs {
            outputs.insert(name, OutputChange { action: action.open()?, after: reader.value(after)?, sensitive });
        }
        Ok(Plan {
            timestamp: self.timestamp,
            id: self.id,
            goal: match self.goal {
                StoredGoal::Normal => Goal::Normal,
                StoredGoal::Destroy => Goal::Destroy,
                StoredGoal::RefreshOnly => Goal::RefreshOnly,
            },
            targets: self.targets.into_iter().map(|target| target.0).collect(),
            pins: Pins {
                workspace: self.workspace,
                providers: self.provider_versions,
                ephemeral_variables: self.ephemeral_variables,
            },
            config: self.sources.open()?,
            files: self.files.open()?,
            variables: reader.value(self.variables)?,
            prior: reader.state(self.prior)?,
            drift: self.drift.into_iter().map(|drift| reader.drift(drift)).collect::<Result<_>>()?,
            changes: self.changes.into_iter().map(|change| reader.change(change)).collect::<Result<_>>()?,
            invocations: self.invocations.into_iter().map(|it| reader.invocation(it)).collect::<Result<_>>()?,
            deferrals: Deferrals {
                origins: self.deferred_blocks.into_iter().map(|block| block.0).collect(),
                changes: self.deferred_changes.into_iter().map(|it| reader.deferred(it)).collect::<Result<_>>()?,
            },
            outputs,
            checks: self.checks.into_iter().map(StoredCheck::open).collect(),
            relevant: self.relevant.into_iter().map(|(address, path)| (address.0, path.open())).collect(),
            errors: self.errors,
            warnings: self.warnings,
        })
    }
}

/// Such as `delete,create`.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct StoredAction(String);

impl StoredAction {
    fn new(action: Action) -> Self {
        Self(action.words().join(","))
    }

    fn open(self) -> Result<Action> {
        match Action::from_words(&self.0.split(',').collect::<Vec<_>>()) {
            Action::Unknown => fail!("it has an action that version {VERSION} does not"),
            action => Ok(action),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredChange {
    address: AsText<Address>,
    #[serde(default, skip_serializing_if = "is_default")]
    deposed: Option<String>,
    action: StoredAction,
    provider: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    schema_version: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    planned: StoredValue,
    #[serde(default, skip_serializing_if = "is_default")]
    reason: Option<Reason>,
    #[serde(default, skip_serializing_if = "is_default")]
    forced_by: Vec<StoredPath>,
    #[serde(default, skip_serializing_if = "is_default")]
    moved_from: Option<Box<AsText<Address>>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    importing: Option<StoredImport>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredImport {
    Id(String),
    Identity(StoredValue),
}

#[derive(Serialize, Deserialize)]
struct StoredDeferred {
    reason: DeferralReason,
    change: StoredChange,
    before: StoredValue,
}

#[derive(Serialize, Deserialize)]
struct StoredDrift {
    address: AsText<Address>,
    action: StoredAction,
    stored: StoredValue,
    moved_from: Option<AsText<Address>>,
}

#[derive(Serialize, Deserialize)]
struct StoredOutput {
    action: StoredAction,
    after: StoredValue,
    sensitive: bool,
}

impl<'a> Writer<'a> {
    fn change(&mut self, change: &'a Change) -> Result<StoredChange> {
        let importing = match &change.importing {
            Some(ImportKey::Id(id)) => Some(StoredImport::Id(id.clone())),
            Some(ImportKey::Identity(identity)) => Some(StoredImport::Identity(self.value(identity)?)),
            None => None,
        };
        Ok(StoredChange {
            address: AsText(change.slot.address.clone()),
            deposed: change.slot.deposed.clone(),
            action: StoredAction::new(change.action),
            provider: change.provider.as_deref().map(|provider| self.providers.position(provider)),
            schema_version: change.schema_version,
            planned: self.value(&change.planned)?,
            reason: change.reason,
            forced_by: change.forced_by.iter().map(StoredPath::new).collect(),
            moved_from: change.moved_from.as_deref().map(|old| Box::new(AsText(old.clone()))),
            importing,
        })
    }

    fn deferred(&mut self, DeferredChange { reason, change, before }: &'a DeferredChange) -> Result<StoredDeferred> {
        Ok(StoredDeferred { reason: *reason, change: self.change(change)?, before: self.value(before)? })
    }

    fn drift(&mut self, drift: &'a Drift) -> Result<StoredDrift> {
        Ok(StoredDrift {
            address: AsText(drift.address.clone()),
            action: StoredAction::new(drift.action),
            stored: self.value(&drift.stored)?,
            moved_from: drift.moved_from.clone().map(AsText),
        })
    }
}

impl Reader {
    fn change(&self, stored: StoredChange) -> Result<Change> {
        let importing = match stored.importing {
            Some(StoredImport::Id(id)) => Some(ImportKey::Id(id)),
            Some(StoredImport::Identity(identity)) => Some(ImportKey::Identity(self.value(identity)?)),
            None => None,
        };
        Ok(Change {
            slot: Slot { address: stored.address.0, deposed: stored.deposed },
            action: stored.action.open()?,
            provider: stored.provider.map(|position| entry(&self.providers, position).cloned()).transpose()?,
            schema_version: stored.schema_version,
            planned: self.value(stored.planned)?,
            reason: stored.reason,
            forced_by: stored.forced_by.into_iter().map(StoredPath::open).collect(),
            moved_from: stored.moved_from.map(|old| Box::new(old.0)),
            importing,
        })
    }

    fn deferred(&self, StoredDeferred { reason, change, before }: StoredDeferred) -> Result<DeferredChange> {
        Ok(DeferredChange { reason, change: self.change(change)?, before: self.value(before)? })
    }

    fn drift(&self, stored: StoredDrift) -> Result<Drift> {
        Ok(Drift {
            address: stored.address.0,
            action: stored.action.open()?,
            stored: self.value(stored.stored)?,
            moved_from: stored.moved_from.map(|old| old.0),
        })
    }
}

#[derive(Serialize, Deserialize)]
struct StoredCheck {
    module: AsText<ModulePath>,
    subject: String,
    status: StoredStatus,
    problems: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredStatus {
    Pass,
    Unknown,
    Fail,
}

impl StoredCheck {
    fn new(check: &Check) -> Self {
        let status = match check.status {
            Status::Pass => StoredStatus::Pass,
            Status::Unknown => StoredStatus::Unknown,
            Status::Fail => StoredStatus::Fail,
        };
        let (module, subject) = (AsText(check.module.clone()), check.subject.clone());
        Self { module, subject, status, problems: check.problems.clone() }
    }

    fn open(self) -> Check {
        let status = match self.status {
            StoredStatus::Pass => Status::Pass,
            StoredStatus::Unknown => Status::Unknown,
            StoredStatus::Fail => Status::Fail,
        };
        Check { module: self.module.0, subject: self.subject, status, problems: self.problems }
    }
}
