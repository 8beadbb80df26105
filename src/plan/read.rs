//! From a parsed document to the plan model, or to the name of what the document is instead.

use super::sides::{open_mask, open_masked};
use super::wire::{self, Document};
use super::{Change, ChangeId, Deferred, FailedCheck, Invocation, OutputChange, Plan, PlanError};
use crate::os::threads;
use crate::value::{Borrowed, Value};

impl<'a> Plan<'a> {
    /// `json` is the text that `document` was parsed from.
    pub(super) fn new(document: Document<'a>, json: &str) -> Result<Self, PlanError> {
        check_is_plan(&document, json)?;
        let state = document.prior_state.unwrap_or_default();
        let (sensitive_outputs, state) = (state.sensitive_outputs(), state.into_objects());
        let mut outputs = Vec::new();
        for (name, transition) in document.output_changes.0 {
            let [before, after] = transition.sides().open()?;
            outputs.push(OutputChange { name, action: transition.action()?, before, after });
        }
        let (listed, drifted) =
            (document.resource_changes.unwrap_or_default(), document.resource_drift.unwrap_or_default());
        let size = listed.len() + drifted.len();
        // Nearly all drift is noise, and not worth the memory of its values.
        let (changes, drift) = threads::join(size, || changes(listed, true, size), || changes(drifted, false, size));
        Ok(Self {
            engine_version: document.terraform_version.map(|version| version.0),
            timestamp: document.timestamp.and_then(|raw| serde_json::from_str::<Borrowed>(raw.get()).ok()).map(|t| t.0),
            changes: changes?,
            drift: drift?,
            deferred: deferred(document.deferred_changes.unwrap_or_default())?,
            outputs,
            invocations: invocations(document.action_invocations, document.deferred_action_invocations)?,
            failed_checks: failed_checks(document.checks, document.condition_results),
            sensitive_outputs,
            state,
            configuration: document.configuration.unwrap_or_default(),
            errored: document.errored == Some(true),
            complete: document.complete,
            applyable: document.applyable,
            variables: document.variables,
        })
    }
}

fn check_is_plan(document: &Document<'_>, json: &str) -> Result<(), PlanError> {
    if document.planned_values.is_none() && document.resource_changes.is_none() && document.errored != Some(true) {
        return Err(name_look_alike(document, json));
    }
    if document.format_version.as_ref().is_some_and(|version| !matches!(version.0.split('.').next(), Some("0" | "1"))) {
        return Err(PlanError::UnknownFormat);
    }
    // A plan that lost its list of changes would otherwise read as "nothing to do".
    if document.resource_changes.is_none() && document.deferred_changes.is_none() && document.errored != Some(true) {
        let planned = document.planned_values.map(Value::open).transpose()?.unwrap_or_default();
        if planned.entry("root_module").is_none() && document.format_version.is_none() {
            return Err(PlanError::OtherJson);
        }
        if has_managed_resources(planned.get("root_module")) {
            return Err(PlanError::Damaged("it has planned objects but no `resource_changes`".into()));
        }
    }
    Ok(())
}

fn has_managed_resources(module: &Value<'_>) -> bool {
    module.get("resources").items().iter().any(|resource| resource.get("mode").as_str() != Some("data"))
        || module.get("child_modules").items().iter().any(has_managed_resources)
}

fn name_look_alike(document: &Document<'_>, json: &str) -> PlanError {
    if document.log_module.is_some() {
        PlanError::EventStream
    } else if document.encrypted_data.is_some() {
        PlanError::Encrypted
    } else if document.verdict.is_some() || json.contains("\"plans\"") && document.format_version.is_some() {
        PlanError::Report
    } else if document.configuration.is_some() || document.prior_state.is_some() {
        PlanError::Damaged("it has neither `planned_values` nor `resource_changes`".into())
    } else if document.lineage.is_some()
        || document.format_version.is_some() && (document.values.is_some() || json.len() < 80)
    {
        PlanError::State
    } else if json.contains("\"resource_changes\"") || json.contains("\"planned_values\"") {
        PlanError::Nested
    } else {
        PlanError::OtherJson
    }
}

fn changes(entries: Vec<wire::Listed<'_>>, keep_open: bool, size: usize) -> Result<Vec<Change<'_>>, PlanError> {
    let mut changes = entries.into_iter().map(|listed| listed.0).collect::<Result<Vec<_>, _>>()?;
    let validate = |some: &[Change<'_>]| some.iter().try_for_each(|change| change.validate(keep_open));
    threads::map(size, changes.chunks(16).collect(), validate).into_iter().collect::<Result<(), _>>()?;
    changes.sort_unstable_by(|a, b| (&a.address, &a.deposed).cmp(&(&b.address, &b.deposed)));
    changes.iter_mut().enumerate().for_each(|(position, change)| change.id = ChangeId(position));
    Ok(changes)
}

fn deferred(entries: Vec<wire::DeferredChange<'_>>) -> Result<Vec<Deferred<'_>>, PlanError> {
    let mut deferred = Vec::new();
    for entry in entries {
        let reason = entry.reason.map(|reason| reason.0).unwrap_or_default();
        let change = entry.resource_change.0?;
        change.validate(true)?;
        deferred.push(Deferred { reason, change });
    }
    deferred.sort_by(|a, b| a.change.address.cmp(&b.change.address));
    Ok(deferred)
}

fn invocations<'a>(
    planned: Option<Vec<wire::Invocation<'a>>>,
    deferred: Option<Vec<wire::DeferredInvocation<'a>>>,
) -> Result<Vec<Invocation<'a>>, PlanError> {
    let planned = planned.into_iter().flatten().map(|invocation| (invocation, false));
    let mut invocations = Vec::new();
    for (found, deferred) in planned.chain(deferred.into_iter().flatten().map(|entry| (entry.action_invocation, true)))
    {
        let trigger = found.lifecycle_action_trigger.unwrap_or_default();
        invocations.push(Invocation {
            address: found.address,
            triggered_by: trigger.triggering_resource_address,
            event: trigger.action_trigger_event,
            arguments: open_masked(found.config_values, found.config_unknown, &[open_mask(found.config_sensitive)?])?,
            deferred,
        });
    }
    invocations.sort_by(|a, b| (&a.address, &a.triggered_by, &a.event).cmp(&(&b.address, &b.triggered_by, &b.event)));
    Ok(invocations)
}

fn failed_checks<'a>(
    checks: Option<Vec<wire::Check<'a>>>,
    conditions: Option<Vec<wire::Condition<'a>>>,
) -> Vec<FailedCheck<'a>> {
    let fails = |check: &wire::Check<'_>| matches!(check.status.as_ref(), "fail" | "error");
    let failing_instances = |mut check: wire::Check<'a>| {
        let instances: Vec<_> = check.instances.take().into_iter().flatten().filter(fails).collect();
        if instances.is_empty() && fails(&check) { vec![check] } else { instances }
    };
    let mut failed: Vec<_> = match checks {
        Some(checks) => (checks.into_iter().flat_map(failing_instances))
            .map(|check| FailedCheck {
                address: check.address.to_display,
                messages: check.problems.into_iter().flatten().map(|problem| problem.message).collect(),
            })
            .collect(),
        None => (conditions.into_iter().flatten())
            .filter(|condition| condition.result == Some(false) && !condition.unknown)
            .map(|failed| FailedCheck { address: failed.address, messages: failed.error_message.into_iter().collect() })
            .collect(),
    };
    failed.sort_by(|a, b| (&a.address, &a.messages).cmp(&(&b.address, &b.messages)));
    failed
}
