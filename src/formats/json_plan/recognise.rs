//! Tells a plan from the JSON that people take for one.

use super::PlanError;
use super::wire::{Document, Tolerant};

/// `json` is the text that `document` was parsed from, or an opening of it that mentions changes.
pub fn check_is_plan(document: &Document<'_>, json: &str) -> Result<(), PlanError> {
    if !document.has_planned_values && !document.has_changes_list && document.errored != Some(true) {
        return Err(name_look_alike(document, json));
    }
    if document.format_version.as_ref().is_some_and(|version| !matches!(version.0.split('.').next(), Some("0" | "1"))) {
        return Err(PlanError::UnknownFormat);
    }
    let has_no_list = !document.has_changes_list && document.deferred_changes.is_none();
    let has_root_module = matches!(&document.planned_values, Tolerant::Read(values) if values.has_root_module());
    if has_no_list && !has_root_module && document.format_version.is_none() && document.errored != Some(true) {
        return Err(PlanError::OtherJson);
    }
    Ok(())
}

/// Whether the keys that hold a plan's changes stand anywhere in `text`, also inside a JSON string.
pub fn mentions_changes(text: &str) -> bool {
    let is_key = |name: &str| text.match_indices(name).any(|(at, _)| ends_key(&text[at + name.len()..]));
    ["\"planned_values", "\"resource_changes", "\"after_unknown"].into_iter().any(is_key)
}

fn ends_key(rest: &str) -> bool {
    rest.trim_start_matches('\\').strip_prefix('"').is_some_and(|rest| rest.trim_start().starts_with(':'))
}

/// Whether the text starts with an object whose first key is one that plans start with.
pub fn opens_plan(text: &str) -> bool {
    let first_key = text.strip_prefix('{').unwrap_or_default().trim_start();
    ["\"format_version\"", "\"applyable\"", "\"configuration\""].iter().any(|key| first_key.starts_with(key))
}

/// The start of the next line that opens a plan.
pub fn next_plan_line(text: &str) -> Option<usize> {
    let mut line_starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1);
    line_starts.find(|&start| opens_plan(&text[start..]))
}

fn name_look_alike(document: &Document<'_>, json: &str) -> PlanError {
    if document.log_module.is_some() {
        PlanError::EventStream
    } else if document.encrypted_data.is_some() {
        PlanError::Encrypted
    } else if document.remote_plan_format.is_some() {
        PlanError::Remote
    } else if document.verdict.is_some() || json.contains("\"plans\"") && document.format_version.is_some() {
        PlanError::Report
    } else if document.configuration.is_some() || document.prior_state.is_some() {
        PlanError::Damaged("it has neither `planned_values` nor `resource_changes`".into())
    } else if document.lineage.is_some()
        || document.format_version.is_some() && (document.values.is_some() || json.len() < 80)
    {
        PlanError::State
    } else if mentions_changes(json) {
        PlanError::Nested
    } else {
        PlanError::OtherJson
    }
}
