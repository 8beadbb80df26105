//! Tells a plan from the JSON that people take for one.

use super::PlanError;
use super::wire::Document;
use crate::value::Value;

/// `json` is the text that `document` was parsed from.
pub fn check_is_plan<E>(document: &Document<'_, E>, json: &str) -> Result<(), PlanError> {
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

fn name_look_alike<E>(document: &Document<'_, E>, json: &str) -> PlanError {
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
