//! Terraform's JSON plan (format 1.2) and JSON state (format 1.0). As there, secrets are in the clear beside masks.

mod checks;
mod configuration;
mod invocations;
mod masks;
mod values;

use std::collections::BTreeMap;

use invocations::InvocationJson;
use masks::{Known, SensitiveMask, UnknownMask, is_flagged};
use serde::Serialize;
use serde_json::{Value as Json, json};
pub use values::OutputJson;
use values::{Identity, ResourceValues, StateValues, Values};

use super::config::followed_version;
use super::plan::{Change, DeferredChange, Drift, OutputChange, Plan};
use super::provider::{DeferralReason, ImportKey, ProviderSource};
use super::state::State;
use super::target::AsText;
use crate::address::Address;
use crate::config::{Dialect, implied_provider};
use crate::formats::saved_plan::configuration_json;
use crate::lang::Edition;
use crate::lang::error::{At, Result};
use crate::lang::value::{NULL, PathStep, Value};
use crate::plan::{Action, Reason};

/// The release whose behaviour and format the engine follows. Readers choose features by it.
fn engine_version(dialect: Option<Dialect>) -> &'static str {
    dialect.map_or("1.15.0", followed_version)
}

fn edition_in(dialect: Option<Dialect>) -> Edition {
    dialect.map_or(Edition::MainJson, |_| Edition::Terraform)
}

#[derive(Serialize)]
struct Document<'a> {
    format_version: &'static str,
    terraform_version: &'static str,
    plangate_version: &'static str,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    variables: BTreeMap<&'a str, Variable<'a>>,
    planned_values: Values<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_drift: Vec<Entry<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_changes: Vec<Entry<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    action_invocations: Vec<InvocationJson<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    deferred_changes: Vec<DeferredEntry<'a>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    output_changes: BTreeMap<&'a str, OutputSides<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prior_state: Option<StateValues<'a>>,
    configuration: Json,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    relevant_attributes: Vec<Json>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checks: Vec<Json>,
    timestamp: &'a str,
    applyable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    complete: Option<bool>,
    errored: bool,
}

#[derive(Serialize)]
struct Variable<'a> {
    value: &'a Value,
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
struct DeferredEntry<'a> {
    reason: DeferralReason,
    resource_change: Entry<'a>,
}

impl<'a> DeferredEntry<'a> {
    fn new(plan: &'a Plan, deferred: &'a DeferredChange) -> Self {
        let resource_change = Entry::with_sides(plan, &deferred.change, [&deferred.before, deferred.after()]);
        Self { reason: deferred.reason, resource_change }
    }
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
    fn new(plan: &'a Plan, identity: Identity<'a>, action: Action, [before, after]: [&'a Value; 2]) -> Self {
        let (address, edition) = (identity.address.0, plan.config.edition());
        let change = Sides {
            actions: action.words(),
            before,
            after: Known(after),
            after_unknown: UnknownMask::of_resource(after),
            before_sensitive: SensitiveMask(before, edition),
            after_sensitive: SensitiveMask(after, edition),
            replace_paths: &[],
            importing: None,
        };
        let module_address = (!address.module.is_root()).then(|| address.module.to_string());
        Self { identity, previous_address: None, module_address, deposed: None, change, action_reason: None }
    }

    fn of_change(plan: &'a Plan, change: &'a Change) -> Self {
        Self::with_sides(plan, change, [plan.before(change), plan.after(change)])
    }

    fn with_sides(plan: &'a Plan, change: &'a Change, sides: [&'a Value; 2]) -> Self {
        let mut entry = Self::new(plan, identity_of(change), change.action, sides);
        entry.change.replace_paths = &change.forced_by;
        entry.change.importing = change.importing.as_ref().map(|key| match key {
            ImportKey::Id(id) => json!({"id": id}),
            ImportKey::Identity(identity) => json!({"identity": identity}),
        });
        let (previous_address, deposed) = (change.moved_from.as_deref().map(AsText), change.slot.deposed.as_deref());
        Self { previous_address, deposed, action_reason: change.reason, ..entry }
    }

    fn of_drift(plan: &'a Plan, drift: &'a Drift) -> Self {
        let identity = Identity::of(&drift.address, provider_of(plan, &drift.address));
        let entry = Self::new(plan, identity, drift.action, [&drift.stored, plan.found(drift)]);
        Self { previous_address: drift.moved_from.as_ref().map(AsText), ..entry }
    }
}

fn identity_of(change: &Change) -> Identity<'_> {
    Identity::of(&change.slot.address, change.provider.as_ref().map(|provider| &provider.source))
}

/// An object that is gone is no longer in the prior state. Then its block tells its provider, or else its type does.
fn provider_of<'a>(plan: &'a Plan, address: &Address) -> Option<&'a ProviderSource> {
    let declared = || {
        let module = &plan.config.modules[plan.config.module_at(&address.module)?].body;
        module.requirements.get(&plan.config.resource_at(address)?.provider.as_ref()?.local)
    };
    let implied = || plan.config.root().requirements.get(implied_provider(&address.type_name));
    let stored = plan.prior.live(address).and_then(|object| object.provider());
    stored.map(|provider| &provider.source).or_else(declared).or_else(implied)
}

#[derive(Serialize)]
struct OutputSides<'a> {
    actions: &'static [&'static str],
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Known<'a>>,
    after_sensitive: bool,
    after_unknown: UnknownMask<'a>,
    before: &'a Value,
    before_sensitive: bool,
}

impl<'a> OutputSides<'a> {
    fn new(plan: &'a Plan, name: &str, OutputChange { action, after, sensitive }: &'a OutputChange) -> Self {
        let before = plan.output_before(name);
        let sensitive = *sensitive || is_flagged(before.deep_mark().max(after.deep_mark()), plan.config.edition());
        Self {
            actions: action.words(),
            after: (!after.is_unknown()).then_some(Known(after)),
            after_sensitive: sensitive,
            after_unknown: UnknownMask(if after.has_unknown() { after } else { &NULL }),
            before,
            before_sensitive: sensitive,
        }
    }
}

/// One line of JSON, with its newline.
pub fn plan_json(plan: &Plan) -> Result<String> {
    let (errored, edition) = (!plan.errors.is_empty(), plan.config.edition());
    let is_complete = !errored && plan.targets.is_empty() && !plan.defers();
    let remaining = plan.changes.iter().filter(|change| !change.action.vacates());
    let outputs = plan.outputs.iter().filter(|(_, change)| change.action != Action::Delete);
    let variables = plan.variables.entries().into_iter().flatten();
    line(&Document {
        format_version: "1.2",
        terraform_version: engine_version(plan.config.dialect),
        plangate_version: env!("CARGO_PKG_VERSION"),
        variables: variables.map(|(name, value)| (name.as_str(), Variable { value })).collect(),
        planned_values: Values::new(
            outputs
                .map(|(name, change)| (name.as_str(), OutputJson::new(&change.after, change.sensitive, edition)))
                .collect(),
            remaining.map(|change| {
                ResourceValues::planned(identity_of(change), change.schema_version, plan.after(change), edition)
            }),
        ),
        resource_drift: plan.drift.iter().map(|drift| Entry::of_drift(plan, drift)).collect(),
        resource_changes: plan.changes.iter().map(|change| Entry::of_change(plan, change)).collect(),
        action_invocations: plan.invocations.iter().map(InvocationJson::new).collect(),
        deferred_changes: plan.deferrals.changes.iter().map(|deferred| DeferredEntry::new(plan, deferred)).collect(),
        output_changes: plan
            .outputs
            .iter()
            .map(|(name, it)| (name.as_str(), OutputSides::new(plan, name, it)))
            .collect(),
        prior_state: StateValues::of(&plan.prior, plan.config.dialect),
        configuration: match &plan.config.tree {
            Some(sources) => configuration_json(sources).at("cannot describe the configuration")?,
            None => configuration::configuration(&plan.config),
        },
        relevant_attributes: plan
            .relevant
            .iter()
            .map(|(address, path)| json!({"resource": AsText(address), "attribute": path}))
            .collect(),
        checks: checks::checks(&plan.checks),
        timestamp: &plan.timestamp,
        applyable: !errored && plan.has_changes(),
        // OpenTofu never says, and readers tell the engines apart by that. A partial plan is worth saying all the same.
        complete: (!is_complete || plan.config.dialect != Some(Dialect::OpenTofu)).then_some(is_complete),
        errored,
    })
}

/// `dialect` is `None` for the state of a `main.json`.
pub fn state_json(state: &State, dialect: Option<Dialect>) -> Result<String> {
    StateValues::of(state, dialect).map_or_else(|| line(&json!({"format_version": "1.0"})), |values| line(&values))
}

fn line(document: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(document).at("cannot encode as JSON")? + "\n")
}
