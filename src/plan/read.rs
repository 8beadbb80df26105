//! From a parsed document to the plan model.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::entries::ReadChanges;
use super::sides::{open_mask, open_masked};
use super::wire::{self, Document};
use super::{Action, Change, ChangeId, Deferred, FailedCheck, Invocation, OutputChange, Plan, PlanError, lost_changes};
use crate::formats::json_plan::{Pieces, Store, Window, read_documents};
use crate::value::{Borrowed, RawJson};

/// Every plan in `text`, in order. Never empty: a text without a plan yields the error that says what it is.
pub fn read_plans(text: &str) -> Vec<Result<Plan<'_>, PlanError>> {
    plans_in(Window::of_text(text))
}

/// As [`read_plans`], for a text that is never in memory whole. These plans have no [`Plan::whole_json`].
pub fn stream_plans<'a>(text: Pieces<'_>, store: &'a mut Store) -> Vec<Result<Plan<'a>, PlanError>> {
    plans_in(Window::of_stream(text, store))
}

fn plans_in<'a>(window: Window<'a, '_>) -> Vec<Result<Plan<'a>, PlanError>> {
    build_each(window, Plan::unless_filtered)
}

/// As [`read_plans`], for text that comes straight from an engine or a saved plan, and so went through no filter.
///
/// A refresh-only plan that only records new dependencies looks just like a destroy plan that lost its changes.
pub fn read_shown_plans(text: &str) -> Vec<Result<Plan<'_>, PlanError>> {
    build_each(Window::of_text(text), Plan::new)
}

fn build_each<'a>(
    window: Window<'a, '_>,
    build: fn(Document<'a>, ReadChanges<'a>) -> Result<Plan<'a>, PlanError>,
) -> Vec<Result<Plan<'a>, PlanError>> {
    let documents = read_documents(window).into_iter();
    documents.map(|read| read.and_then(|(document, shares)| build(document, ReadChanges::joined(shares)?))).collect()
}

impl<'a> Plan<'a> {
    fn unless_filtered(mut document: Document<'a>, entries: ReadChanges<'a>) -> Result<Self, PlanError> {
        let has_list = document.has_changes_list;
        let planned_values = std::mem::take(&mut document.planned_values);
        let plan = Self::new(document, entries)?;
        lost_changes::check(&plan, planned_values, has_list)?;
        Ok(plan)
    }

    fn new(document: Document<'a>, entries: ReadChanges<'a>) -> Result<Self, PlanError> {
        let state = document.prior_state.unwrap_or_default();
        let sensitive_outputs = state.sensitive_outputs();
        let mut outputs = Vec::new();
        for (name, transition) in document.output_changes.0 {
            let [before, after] = transition.sides().open()?;
            outputs.push(OutputChange { name, action: Action::from_json(transition.actions)?, before, after });
        }
        let acted_on = entries.changes.iter().filter(|change| change.action != Action::NoOp);
        Ok(Self {
            acted_on: acted_on.map(|change| change.id).collect(),
            engine_version: document.terraform_version.map(|version| version.0),
            timestamp: document.timestamp.and_then(as_string),
            by_type: OnceLock::new(),
            changes: entries.changes,
            drift: entries.drift,
            entry_secrets: entries.secrets,
            deferred: deferred(document.deferred_changes.unwrap_or_default())?,
            outputs,
            invocations: invocations(
                document.action_invocations.unwrap_or_default(),
                document.deferred_action_invocations.unwrap_or_default(),
            )?,
            failed_checks: failed_checks(document.checks, document.condition_results),
            sensitive_outputs,
            state: state.into_objects(),
            configuration: document.configuration.unwrap_or_default(),
            errored: document.errored == Some(true),
            complete: document.complete,
            saved: None,
            json: document.json,
            applyable: document.applyable,
            variables: document.variables,
        })
    }
}

fn as_string(raw: RawJson<'_>) -> Option<Cow<'_, str>> {
    let Borrowed(text) = serde_json::from_str(raw.get()).ok()?;
    Some(text)
}

fn deferred(entries: Vec<wire::DeferredChange<'_>>) -> Result<Vec<Deferred<'_>>, PlanError> {
    let mut deferred = Vec::new();
    for entry in entries {
        let reason = entry.reason.map(|reason| reason.0).unwrap_or_default();
        deferred.push(Deferred { reason, change: Change::new(ChangeId::default(), entry.resource_change)? });
    }
    deferred.sort_by(|a, b| a.change.address.cmp(&b.change.address));
    Ok(deferred)
}

fn invocations<'a>(
    planned: Vec<wire::Invocation<'a>>,
    deferred: Vec<wire::DeferredInvocation<'a>>,
) -> Result<Vec<Invocation<'a>>, PlanError> {
    let mut invocations = Vec::new();
    for entry in planned {
        invocations.push(invocation(entry)?);
    }
    for entry in deferred {
        invocations.push(Invocation { deferred: true, ..invocation(entry.action_invocation)? });
    }
    invocations.sort_by(|a, b| (&a.address, &a.triggered_by, &a.event).cmp(&(&b.address, &b.triggered_by, &b.event)));
    Ok(invocations)
}

fn invocation(entry: wire::Invocation<'_>) -> Result<Invocation<'_>, PlanError> {
    let trigger = entry.lifecycle_action_trigger.unwrap_or_default();
    let sensitive = open_mask(entry.config_sensitive)?;
    Ok(Invocation {
        address: entry.address,
        triggered_by: trigger.triggering_resource_address,
        event: trigger.action_trigger_event,
        arguments: open_masked(entry.config_values, entry.config_unknown, &[sensitive])?,
        deferred: false,
    })
}

fn failed_checks<'a>(
    checks: Option<Vec<wire::Check<'a>>>,
    conditions: Option<Vec<wire::Condition<'a>>>,
) -> Vec<FailedCheck<'a>> {
    let mut failed: Vec<_> = match checks {
        Some(checks) => checks.into_iter().flat_map(failing_instances).map(failed_check).collect(),
        None => conditions.into_iter().flatten().filter_map(failed_condition).collect(),
    };
    failed.sort_by(|a, b| (&a.address, &a.messages).cmp(&(&b.address, &b.messages)));
    failed
}

/// A check that fails without a failing instance stands for itself.
fn failing_instances(mut check: wire::Check<'_>) -> Vec<wire::Check<'_>> {
    let mut instances = check.instances.take().unwrap_or_default();
    instances.retain(fails);
    if instances.is_empty() && fails(&check) { vec![check] } else { instances }
}

fn fails(check: &wire::Check<'_>) -> bool {
    matches!(check.status.as_ref(), "fail" | "error")
}

fn failed_check(check: wire::Check<'_>) -> FailedCheck<'_> {
    let messages = check.problems.into_iter().flatten().map(|problem| problem.message).collect();
    FailedCheck { address: check.address.to_display, messages }
}

fn failed_condition(condition: wire::Condition<'_>) -> Option<FailedCheck<'_>> {
    let has_failed = condition.result == Some(false) && !condition.unknown;
    let messages = condition.error_message.into_iter().collect();
    has_failed.then_some(FailedCheck { address: condition.address, messages })
}
