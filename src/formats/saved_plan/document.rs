//! Puts the parts of a saved plan together as a JSON plan.

use std::collections::BTreeMap;

use serde::Serialize;

use super::changes::Changes;
use super::configuration::{self, Configuration};
use super::engine::Engine;
use super::json::{Known, Part, part};
use super::providers::Providers;
use super::schema::Shape;
use super::state::{self, PriorState};
use super::{SavedPlan, SavedPlanError, codes, msgpack, wire};
use crate::address::Mode;

/// What the zip holds besides the sources.
pub struct Parts {
    pub engine: Engine,
    pub providers: Providers,
    pub plan: wire::Plan,
    pub terraform: wire::TerraformFields,
    pub tfstate: Vec<u8>,
}

/// It has no `planned_values`, which only repeat the changes.
#[derive(Serialize)]
struct Document<'a> {
    format_version: &'a str,
    terraform_version: &'a str,
    variables: BTreeMap<&'a str, Variable>,
    resource_drift: Vec<Part>,
    resource_changes: Vec<Part>,
    deferred_changes: Vec<DeferredChange>,
    deferred_action_invocations: Vec<DeferredInvocation>,
    output_changes: BTreeMap<String, Part>,
    action_invocations: Vec<Part>,
    prior_state: PriorState<'a>,
    configuration: &'a Configuration,
    checks: Vec<Check<'a>>,
    timestamp: Option<&'a str>,
    applyable: Option<bool>,
    complete: Option<bool>,
    errored: bool,
}

#[derive(Serialize)]
struct Variable {
    value: Part,
}

#[derive(Serialize)]
struct DeferredChange {
    reason: &'static str,
    resource_change: Part,
}

#[derive(Serialize)]
struct DeferredInvocation {
    action_invocation: Part,
}

/// A checkable object, or one of its instances.
#[derive(Serialize)]
struct Check<'a> {
    address: CheckAddress<'a>,
    status: &'a str,
    instances: Vec<Check<'a>>,
    problems: Vec<Problem<'a>>,
}

#[derive(Serialize)]
struct CheckAddress<'a> {
    to_display: &'a str,
}

#[derive(Serialize)]
struct Problem<'a> {
    message: &'a str,
}

impl SavedPlan {
    pub(super) fn write_json(&mut self, parts: Parts) -> Result<(), SavedPlanError> {
        let Parts { engine, providers, plan, terraform, tfstate } = parts;
        let mut changes = Changes::new(&engine, &providers);
        let resource_changes = changes
            .entries(plan.changes, |address, action| address.mode != Mode::Data || action.words != ["delete"])?;
        // Every move leaves a no-op among the drift.
        let resource_drift =
            changes.entries(plan.drift, |_, action| self.is_refresh_only || action.words != ["no-op"])?;
        let configuration = configuration::build(&self.sources)?;
        let document = Document {
            format_version: "1.2",
            terraform_version: &engine.version,
            variables: variables(&plan.variables, &configuration)?,
            resource_drift,
            resource_changes,
            deferred_changes: deferred_changes(terraform.deferred, &mut changes)?,
            deferred_action_invocations: deferred_invocations(terraform.deferred_invocations, &mut changes)?,
            output_changes: plan.outputs.into_iter().map(|output| changes.output(output)).collect::<Result<_, _>>()?,
            action_invocations: (terraform.invocations.into_iter())
                .map(|invocation| changes.invocation(invocation))
                .collect::<Result<_, _>>()?,
            prior_state: state::prior_state(&tfstate, &providers, engine.dialect)?,
            configuration: &configuration,
            checks: plan.checks.iter().map(check).collect::<Result<_, _>>()?,
            timestamp: Some(plan.timestamp.as_str()).filter(|timestamp| !timestamp.is_empty()),
            applyable: engine.records_completeness().then_some(terraform.applyable),
            complete: engine.records_completeness().then_some(terraform.complete),
            errored: plan.errored,
        };
        self.json = Box::<str>::from(part(&document)?).into_string();
        self.gaps = changes.gaps;
        Ok(())
    }
}

/// The file has the values that were supplied. The defaults are only in the sources.
fn variables<'a>(
    supplied: &'a [wire::Variable],
    configuration: &'a Configuration,
) -> Result<BTreeMap<&'a str, Variable>, SavedPlanError> {
    let mut variables = BTreeMap::new();
    for (name, default) in configuration.defaults() {
        variables.insert(name, Variable { value: part(&Known(default))? });
    }
    for variable in supplied {
        let value = msgpack::decode(&variable.value.msgpack, Shape::default())?;
        variables.insert(&variable.name, Variable { value: part(&Known(&value))? });
    }
    Ok(variables)
}

fn deferred_changes(
    all: Vec<wire::Deferred>,
    changes: &mut Changes<'_>,
) -> Result<Vec<DeferredChange>, SavedPlanError> {
    let mut deferred = Vec::new();
    for wire::Deferred { deferral, subject } in all {
        let reason = codes::deferral_reason(deferral.reason);
        for resource_change in changes.entries(vec![subject], |_, _| true)? {
            deferred.push(DeferredChange { reason, resource_change });
        }
    }
    Ok(deferred)
}

fn deferred_invocations(
    all: Vec<wire::Deferred>,
    changes: &mut Changes<'_>,
) -> Result<Vec<DeferredInvocation>, SavedPlanError> {
    let invocations = all.into_iter().map(|deferred| changes.invocation(deferred.subject));
    invocations.map(|invocation| Ok(DeferredInvocation { action_invocation: invocation? })).collect()
}

fn check(stored: &wire::Check) -> Result<Check<'_>, SavedPlanError> {
    let mut instances = Vec::new();
    for instance in &stored.instances {
        instances.push(Check {
            address: CheckAddress { to_display: &instance.address },
            status: codes::check_status(instance.status)?,
            instances: Vec::new(),
            problems: instance.messages.iter().map(|message| Problem { message }).collect(),
        });
    }
    let status = codes::check_status(stored.status)?;
    Ok(Check { address: CheckAddress { to_display: &stored.address }, status, instances, problems: Vec::new() })
}
