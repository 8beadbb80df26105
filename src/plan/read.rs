//! From a parsed document to the plan model.

use std::borrow::Cow;

use serde::Deserialize;

use super::sides::{open_mask, open_masked};
use super::wire::{self, Document, Entry};
use super::{Action, Change, ChangeId, Deferred, FailedCheck, Invocation, OutputChange, Plan, PlanError, lost_changes};
use crate::formats::json_plan::{Store, TextStream, Window, read_documents};
use crate::os::threads;
use crate::value::{Borrowed, RawJson};

/// How many entries a thread takes at a time.
const CHUNK: usize = 16;

/// Every plan in `text`, in order. Never empty: a text without a plan yields the error that says what it is.
pub fn read_plans(text: &str) -> Vec<Result<Plan<'_>, PlanError>> {
    plans_in(Window::of_text(text))
}

/// As [`read_plans`], for a text that is never in memory whole. These plans have no [`Plan::whole_json`].
pub fn stream_plans<'a>(text: &mut dyn TextStream, store: &'a Store) -> Vec<Result<Plan<'a>, PlanError>> {
    plans_in(Window::of_stream(text, store))
}

fn plans_in<'a>(window: Window<'a, '_>) -> Vec<Result<Plan<'a>, PlanError>> {
    read_documents(window).into_iter().map(|document| Plan::unless_filtered(document?)).collect()
}

/// As [`read_plans`], for text that comes straight from an engine or a saved plan, and so went through no filter.
///
/// A refresh-only plan that only records new dependencies looks just like a destroy plan that lost its changes.
pub fn read_shown_plans(text: &str) -> Vec<Result<Plan<'_>, PlanError>> {
    read_documents(Window::of_text(text)).into_iter().map(|document| Plan::new(document?)).collect()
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
    fn unless_filtered(mut document: Document<'a, Listed<'a>>) -> Result<Self, PlanError> {
        let has_list = document.resource_changes.is_some();
        let has_entries = document.resource_changes.as_ref().is_some_and(|entries| !entries.is_empty());
        // They matter only to a plan without entries, and are freed before values are opened.
        let planned_values = document.planned_values.take().filter(|_| !has_entries).unwrap_or_default();
        let plan = Self::new(document)?;
        lost_changes::check(&plan, planned_values, has_list)?;
        Ok(plan)
    }

    fn new(document: Document<'a, Listed<'a>>) -> Result<Self, PlanError> {
        let state = document.prior_state.unwrap_or_default();
        let sensitive_outputs = state.sensitive_outputs();
        let mut outputs = Vec::new();
        for (name, transition) in document.output_changes.0 {
            let [before, after] = transition.sides().open()?;
            outputs.push(OutputChange { name, action: Action::from_json(transition.actions)?, before, after });
        }
        let changes = into_changes(document.resource_changes)?;
        let size = changes.len() + document.resource_drift.as_ref().map_or(0, Vec::len);
        // The values that are opened here fill the memory that the planned values had.
        let opened = threads::map_with_caller(size, changes.chunks(CHUNK).collect(), |chunk| validate(chunk, true));
        opened.into_iter().collect::<Result<(), _>>()?;
        let (changes, drift) = threads::join(size, || sorted(changes), || read_drift(document.resource_drift, size));
        Ok(Self {
            engine_version: document.terraform_version.map(|version| version.0),
            timestamp: document.timestamp.and_then(as_string),
            changes,
            drift: drift?,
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

fn into_changes(entries: Option<Vec<Listed<'_>>>) -> Result<Vec<Change<'_>>, PlanError> {
    entries.unwrap_or_default().into_iter().map(|Listed(change)| change).collect()
}

fn validate(changes: &[Change<'_>], keep_open: bool) -> Result<(), PlanError> {
    changes.iter().try_for_each(|change| change.validate(keep_open))
}

fn read_drift(entries: Option<Vec<Listed<'_>>>, size: usize) -> Result<Vec<Change<'_>>, PlanError> {
    let drift = into_changes(entries)?;
    // Nearly all drift is noise, and not worth the memory of its values.
    let validated = threads::map(size, drift.chunks(CHUNK).collect(), |chunk| validate(chunk, false));
    validated.into_iter().collect::<Result<(), _>>()?;
    Ok(sorted(drift))
}

/// In address order, and each with its position as its id.
fn sorted(mut changes: Vec<Change<'_>>) -> Vec<Change<'_>> {
    changes.sort_unstable_by(|a, b| (&a.address, &a.deposed).cmp(&(&b.address, &b.deposed)));
    for (position, change) in changes.iter_mut().enumerate() {
        change.id = ChangeId(position);
    }
    changes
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
