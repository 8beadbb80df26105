//! Terraform's JSON plan (format 1.2) and JSON state (format 1.0). As there, secrets are in the clear beside masks.

mod checks;
mod configuration;
mod masks;
mod values;

use std::collections::BTreeMap;

use masks::{Known, SensitiveMask, UnknownMask};
use serde::Serialize;
use serde_json::{Value as Json, json};
pub use values::output_json;
use values::{Identity, ResourceValues, StateValues, Values};

use super::plan::{Change, Drift, OutputChange, Plan};
use super::state::State;
use super::target::AsText;
use crate::address::Address;
use crate::lang::error::{At, Result};
use crate::lang::value::{Mark, PathStep, Value};
use crate::plan::{Action, Reason};

/// The release whose behaviour and format the engine follows. Readers choose features by it.
const TERRAFORM_VERSION: &str = "1.15.0";

#[derive(Serialize)]
struct Document<'a> {
    format_version: &'static str,
    terraform_version: &'static str,
    plangate_version: &'static str,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    variables: BTreeMap<&'a str, Json>,
    planned_values: Values<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_drift: Vec<Entry<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_changes: Vec<Entry<'a>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    output_changes: BTreeMap<&'a str, Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prior_state: Option<StateValues<'a>>,
    configuration: Json,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    relevant_attributes: Vec<Json>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checks: Vec<Json>,
    timestamp: &'a str,
    applyable: bool,
    complete: bool,
    errored: bool,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_address: Option<AsText<&'a Address>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    module_address: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deposed: Option<&'a str>,
    change: Sides<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    action_reason: Option<Reason>,
}

#[derive(Serialize)]
struct Sides<'a> {
    actions: &'static [&'static str],
    before: &'a Value,
    after: Known<'a>,
    after_unknown: UnknownMask<'a>,
    before_sensitive: SensitiveMask<'a>,
    after_sensitive: SensitiveMask<'a>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    replace_paths: &'a [Vec<PathStep>],
    #[serde(skip_serializing_if = "Option::is_none")]
    importing: Option<Json>,
}

impl<'a> Entry<'a> {
    fn new(address: &'a Address, action: Action, before: &'a Value, after: &'a Value) -> Self {
        let change = Sides {
            actions: action.words(),
            before,
            after: Known(after),
            after_unknown: UnknownMask::of_resource(after),
            before_sensitive: SensitiveMask(before),
            after_sensitive: SensitiveMask(after),
            replace_paths: &[],
            importing: None,
        };
        let module_address = (!address.module.is_root()).then(|| address.module.to_string());
        Self {
            identity: Identity::of(address),
            previous_address: None,
            module_address,
            deposed: None,
            change,
            action_reason: None,
        }
    }

    fn of_change(plan: &'a Plan, change: &'a Change) -> Self {
        let mut entry = Self::new(&change.slot.address, change.action, plan.before(change), plan.after(change));
        entry.change.replace_paths = &change.forced_by;
        entry.change.importing = change.importing.as_ref().map(|key| json!({"id": key.id()}));
        let (previous_address, deposed) = (change.moved_from.as_deref().map(AsText), change.slot.deposed.as_deref());
        Self { previous_address, deposed, action_reason: change.reason, ..entry }
    }

    fn of_drift(plan: &'a Plan, drift: &'a Drift) -> Self {
        let entry = Self::new(&drift.address, drift.action, &drift.stored, plan.found(drift));
        Self { previous_address: drift.moved_from.as_ref().map(AsText), ..entry }
    }
}

fn output_change(before: &Value, OutputChange { action, after, sensitive }: &OutputChange) -> Json {
    let sensitive = *sensitive || before.deep_mark().max(after.deep_mark()) != Mark::Plain;
    let unknown = if after.has_unknown() { json!(UnknownMask(after)) } else { false.into() };
    let mut change = json!({
        "actions": action.words(), "before": before, "after_unknown": unknown,
        "before_sensitive": sensitive, "after_sensitive": sensitive,
    });
    if !after.is_unknown() {
        change["after"] = json!(Known(after));
    }
    change
}

/// One line of JSON, with its newline.
pub fn plan_json(plan: &Plan) -> Result<String> {
    let errored = !plan.errors.is_empty();
    let remaining = plan.changes.iter().filter(|change| !change.action.vacates());
    let outputs = plan.outputs.iter().filter(|(_, change)| change.action != Action::Delete);
    let variables = plan.variables.entries().into_iter().flatten();
    line(&Document {
        format_version: "1.2",
        terraform_version: TERRAFORM_VERSION,
        plangate_version: env!("CARGO_PKG_VERSION"),
        variables: variables.map(|(name, value)| (name.as_str(), json!({"value": value}))).collect(),
        planned_values: Values::new(
            outputs.map(|(name, change)| (name.as_str(), output_json(&change.after, change.sensitive))).collect(),
            remaining.map(|change| ResourceValues::planned(&change.slot.address, plan.after(change))),
        ),
        resource_drift: plan.drift.iter().map(|drift| Entry::of_drift(plan, drift)).collect(),
        resource_changes: plan.changes.iter().map(|change| Entry::of_change(plan, change)).collect(),
        output_changes: plan
            .outputs
            .iter()
            .map(|(name, it)| (name.as_str(), output_change(plan.output_before(name), it)))
            .collect(),
        prior_state: StateValues::of(&plan.prior),
        configuration: configuration::configuration(&plan.config),
        relevant_attributes: plan
            .relevant
            .iter()
            .map(|(address, path)| json!({"resource": AsText(address), "attribute": path}))
            .collect(),
        checks: checks::checks(&plan.checks),
        timestamp: &plan.timestamp,
        applyable: !errored && plan.has_changes(),
        complete: !errored && plan.targets.is_empty(),
        errored,
    })
}

pub fn state_json(state: &State) -> Result<String> {
    StateValues::of(state).map_or_else(|| line(&json!({"format_version": "1.0"})), |values| line(&values))
}

fn line(document: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(document).at("cannot encode as JSON")? + "\n")
}
