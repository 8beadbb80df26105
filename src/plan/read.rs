//! From a parsed document to the plan model.

use serde::Deserialize;

use super::sides::{open_mask, open_masked};
use super::wire::{self, Document, Entry};
use super::{Action, Change, ChangeId, Deferred, FailedCheck, Invocation, OutputChange, Plan, PlanError, lost_changes};
use crate::formats::json_plan::read_documents;
use crate::os::threads;
use crate::value::Borrowed;

/// Every plan in `text`, in order. Never empty: a text without a plan yields the error that says what it is.
pub fn read_plans(text: &str) -> Vec<Result<Plan<'_>, PlanError>> {
    read_documents(text).into_iter().map(|document| Plan::unless_filtered(document?)).collect()
}

/// As [`read_plans`], for text that comes straight from an engine or a saved plan, and so went through no filter.
///
/// A refresh-only plan that only records new dependencies looks just like a destroy plan that lost its changes.
pub fn read_shown_plans(text: &str) -> Vec<Result<Plan<'_>, PlanError>> {
    read_documents(text).into_iter().map(|document| Plan::new(document?)).collect()
}

/// An entry, turned into a change as it is read so that a plan's entries are never in memory twice.
#[derive(Deserialize)]
#[serde(from = "Entry<'a>", bound(deserialize = "'de: 'a"))]
struct Listed<'a>(Result<Change<'a>, PlanError>);

impl<'a> From<Entry<'a>> for Listed<'a> {
    fn from(entry: Entry<'a>) -> Self {
        Self(Change::new(entry))
    }
}

impl<'a> Plan<'a> {
    fn unless_filtered(document: Document<'a, Listed<'a>>) -> Result<Self, PlanError> {
        let (planned_values, has_list) = (document.planned_values, document.resource_changes.is_some());
        let plan = Self::new(document)?;
        lost_changes::check(&plan, planned_values, has_list)?;
        Ok(plan)
    }

    fn new(document: Document<'a, Listed<'a>>) -> Result<Self, PlanError> {
        let state = document.prior_state.unwrap_or_default();
        let (sensitive_outputs, state) = (state.sensitive_outputs(), state.into_objects());
        let mut outputs = Vec::new();
        for (name, transition) in document.output_changes.0 {
            let [before, after] = transition.sides().open()?;
            outputs.push(OutputChange { name, action: Action::from_json(transition.actions)?, before, after });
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
            saved: None,
            json: Some(document.json),
            applyable: document.applyable,
            variables: document.variables,
        })
    }
}

fn changes(entries: Vec<Listed<'_>>, keep_open: bool, size: usize) -> Result<Vec<Change<'_>>, PlanError> {
    let mut changes = entries.into_iter().map(|listed| listed.0).collect::<Result<Vec<_>, _>>()?;
    let validate = |some: &[Change<'_>]| some.iter().try_for_each(|change| change.validate(keep_open));
    threads::map(size, changes.chunks(16).collect(), validate).into_iter().collect::<Result<(), _>>()?;
    changes.sort_unstable_by(|a, b| (&a.address, &a.deposed).cmp(&(&b.address, &b.deposed)));
    changes.iter_mut().enumerate().for_each(|(position, change)| change.id = ChangeId(position));
    Ok(changes)
}

fn deferred<'a>(entries: Vec<wire::DeferredChange<'a, Listed<'a>>>) -> Result<Vec<Deferred<'a>>, PlanError> {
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
