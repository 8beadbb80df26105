//! The JSON inside a saved plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::state::{StoredSlot, StoredState};
use super::value::{StoredStep, StoredValue};
use crate::address::{Address, ModulePath};
use crate::engine::config::Config;
use crate::engine::evaluate::{Check, FilesRead, Status};
use crate::engine::plan::{Change, Drift, Goal, OutputChange, Plan};
use crate::engine::provider::ImportKey;
use crate::engine::target::{AsText, Target};
use crate::lang::error::{At, Result, error};
use crate::lang::value::PathStep;
use crate::plan::{Action, Reason, ReplaceOrder};

pub const VERSION: &str = "1";

const GOALS: Words<Goal> =
    Words(&[("normal", Goal::Normal), ("destroy", Goal::Destroy), ("refresh_only", Goal::RefreshOnly)]);

const STATUSES: Words<Status> = Words(&[("pass", Status::Pass), ("unknown", Status::Unknown), ("fail", Status::Fail)]);

const ACTIONS: Words<Action> = Words(&[
    ("no_op", Action::NoOp),
    ("create", Action::Create),
    ("read", Action::Read),
    ("update", Action::Update),
    ("delete_then_create", Action::Replace(ReplaceOrder::DeleteThenCreate)),
    ("create_then_delete", Action::Replace(ReplaceOrder::CreateThenDelete)),
    ("delete", Action::Delete),
    ("forget", Action::Forget),
]);

const REASONS: Words<Reason> = Words(&[
    ("replace_because_cannot_update", Reason::CannotUpdate),
    ("replace_because_tainted", Reason::Tainted),
    ("replace_by_request", Reason::Requested),
    ("replace_by_triggers", Reason::Triggered),
    ("delete_because_no_resource_config", Reason::BlockRemoved),
    ("delete_because_no_module", Reason::ModuleRemoved),
    ("delete_because_count_index", Reason::IndexGone),
    ("delete_because_each_key", Reason::KeyGone),
    ("delete_because_wrong_repetition", Reason::WrongRepetition),
    ("delete_because_no_move_target", Reason::NoMoveTarget),
    ("read_because_config_unknown", Reason::ArgumentsUnknown),
    ("read_because_dependency_pending", Reason::DependencyPending),
]);

/// The word that this version has for each value that it can hold.
struct Words<T: 'static>(&'static [(&'static str, T)]);

impl<T: Copy + PartialEq> Words<T> {
    fn write(&self, value: T) -> Result<String> {
        let found = self.0.iter().find(|(_, known)| *known == value);
        found.map(|(word, _)| (*word).to_owned()).ok_or_else(|| error!("version {VERSION} cannot hold this plan"))
    }

    fn read(&self, word: &str) -> Result<T> {
        let found = self.0.iter().find(|(known, _)| *known == word);
        found.map(|(_, value)| *value).ok_or_else(|| error!("it has a word that version {VERSION} does not"))
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredPlan<'a> {
    timestamp: String,
    id: String,
    goal: String,
    targets: Vec<AsText<Target>>,
    /// The text of each `main.json`, by its folder.
    config: BTreeMap<String, String>,
    variables: StoredValue,
    /// The text of each file that a function read; null where there was none.
    files: BTreeMap<String, Option<String>>,
    /// Those that are not UTF-8, in Base64.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    binary_files: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    listings: BTreeMap<String, Vec<String>>,
    prior: StoredState<'a>,
    drift: Vec<StoredDrift>,
    changes: Vec<StoredChange>,
    outputs: BTreeMap<String, StoredOutput>,
    checks: Vec<StoredCheck>,
    relevant: Vec<(AsText<Address>, Vec<StoredStep>)>,
    errors: Vec<String>,
    warnings: Vec<String>,
}

impl<'a> StoredPlan<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        let (mut files, mut binary_files) = (BTreeMap::new(), BTreeMap::new());
        for (path, content) in &plan.files.contents {
            match content.as_deref().map(|bytes| String::from_utf8(bytes.to_vec())).transpose() {
                Ok(text) => drop(files.insert(path.clone(), text)),
                Err(binary) => drop(binary_files.insert(path.clone(), BASE64_STANDARD.encode(binary.as_bytes()))),
            }
        }
        let outputs = plan.outputs.iter().map(|(name, output)| Ok((name.clone(), StoredOutput::new(output)?)));
        let relevant = plan
            .relevant
            .iter()
            .map(|(address, path)| (AsText(address.clone()), path.iter().map(Into::into).collect()));
        Ok(Self {
            timestamp: plan.timestamp.clone(),
            id: plan.id.clone(),
            goal: GOALS.write(plan.goal)?,
            targets: plan.targets.iter().cloned().map(AsText).collect(),
            config: plan.config.sources.clone(),
            variables: (&plan.variables).into(),
            files,
            binary_files,
            listings: plan.files.listings.clone(),
            prior: (&plan.prior).into(),
            drift: plan.drift.iter().map(StoredDrift::new).collect::<Result<_>>()?,
            changes: plan.changes.iter().map(StoredChange::new).collect::<Result<_>>()?,
            outputs: outputs.collect::<Result<_>>()?,
            checks: plan.checks.iter().map(StoredCheck::new).collect::<Result<_>>()?,
            relevant: relevant.collect(),
            errors: plan.errors.clone(),
            warnings: plan.warnings.clone(),
        })
    }

    pub fn open(self) -> Result<Plan> {
        let texts = self.files.into_iter().map(|(path, text)| (path, text.map(|text| Arc::from(text.into_bytes()))));
        let mut files = FilesRead { contents: texts.collect(), listings: self.listings };
        for (path, encoded) in self.binary_files {
            files.contents.insert(path, Some(BASE64_STANDARD.decode(encoded).at("a file in it")?.into()));
        }
        let outputs = self.outputs.into_iter().map(|(name, output)| Ok((name, output.open()?)));
        let relevant =
            self.relevant.into_iter().map(|(address, path)| (address.0, path.into_iter().map(Into::into).collect()));
        Ok(Plan {
            invocations: Vec::new(),
            deferrals: Default::default(),
            timestamp: self.timestamp,
            id: self.id,
            goal: GOALS.read(&self.goal)?,
            targets: self.targets.into_iter().map(|target| target.0).collect(),
            config: Config::from_sources(self.config)?,
            variables: self.variables.into(),
            files,
            prior: self.prior.into(),
            drift: self.drift.into_iter().map(StoredDrift::open).collect::<Result<_>>()?,
            changes: self.changes.into_iter().map(StoredChange::open).collect::<Result<_>>()?,
            outputs: outputs.collect::<Result<_>>()?,
            checks: self.checks.into_iter().map(StoredCheck::open).collect::<Result<_>>()?,
            relevant: relevant.collect(),
            errors: self.errors,
            warnings: self.warnings,
            pins: Default::default(),
        })
    }
}

#[derive(Serialize, Deserialize)]
struct StoredChange {
    slot: StoredSlot,
    action: String,
    #[serde(default, skip_serializing_if = "StoredValue::is_null")]
    planned: StoredValue,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    forced_by: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    moved_from: Option<Box<AsText<Address>>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    import_id: Option<String>,
}

impl StoredChange {
    fn new(change: &Change) -> Result<Self> {
        Ok(Self {
            slot: (&change.slot).into(),
            action: ACTIONS.write(change.action)?,
            planned: (&change.planned).into(),
            reason: change.reason.map(|reason| REASONS.write(reason)).transpose()?,
            forced_by: change.forced_by.iter().filter_map(|path| Some(path.first()?.as_name()?.to_owned())).collect(),
            moved_from: change.moved_from.as_deref().map(|old| Box::new(AsText(old.clone()))),
            import_id: change.importing.as_ref().and_then(ImportKey::id).map(str::to_owned),
        })
    }

    fn open(self) -> Result<Change> {
        Ok(Change {
            slot: self.slot.into(),
            action: ACTIONS.read(&self.action)?,
            planned: self.planned.into(),
            reason: self.reason.map(|reason| REASONS.read(&reason)).transpose()?,
            forced_by: self.forced_by.into_iter().map(|name| vec![PathStep::Name(name)]).collect(),
            moved_from: self.moved_from.map(|old| Box::new(old.0)),
            importing: self.import_id.map(ImportKey::Id),
            provider: None,
            schema_version: 0,
        })
    }
}

#[derive(Serialize, Deserialize)]
struct StoredDrift {
    address: AsText<Address>,
    action: String,
    stored: StoredValue,
    moved_from: Option<AsText<Address>>,
}

impl StoredDrift {
    fn new(drift: &Drift) -> Result<Self> {
        Ok(Self {
            address: AsText(drift.address.clone()),
            action: ACTIONS.write(drift.action)?,
            stored: (&drift.stored).into(),
            moved_from: drift.moved_from.clone().map(AsText),
        })
    }

    fn open(self) -> Result<Drift> {
        Ok(Drift {
            address: self.address.0,
            action: ACTIONS.read(&self.action)?,
            stored: self.stored.into(),
            moved_from: self.moved_from.map(|old| old.0),
        })
    }
}

#[derive(Serialize, Deserialize)]
struct StoredOutput {
    action: String,
    after: StoredValue,
    sensitive: bool,
}

impl StoredOutput {
    fn new(output: &OutputChange) -> Result<Self> {
        Ok(Self { action: ACTIONS.write(output.action)?, after: (&output.after).into(), sensitive: output.sensitive })
    }

    fn open(self) -> Result<OutputChange> {
        Ok(OutputChange { action: ACTIONS.read(&self.action)?, after: self.after.into(), sensitive: self.sensitive })
    }
}

#[derive(Serialize, Deserialize)]
struct StoredCheck {
    module: AsText<ModulePath>,
    subject: String,
    status: String,
    problems: Vec<String>,
}

impl StoredCheck {
    fn new(check: &Check) -> Result<Self> {
        Ok(Self {
            module: AsText(check.module.clone()),
            subject: check.subject.clone(),
            status: STATUSES.write(check.status)?,
            problems: check.problems.clone(),
        })
    }

    fn open(self) -> Result<Check> {
        let status = STATUSES.read(&self.status)?;
        Ok(Check { module: self.module.0, subject: self.subject, status, problems: self.problems })
    }
}
