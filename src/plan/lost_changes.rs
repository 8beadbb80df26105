//! Tells a plan with nothing to do from one whose `resource_changes` a filter removed or emptied.

use std::collections::HashMap;

use super::state::PlannedValues;
use super::wire::Tolerant;
use super::{Action, OutputChange, Plan, PlanError, StateObject};
use crate::value::Order;

/// `has_list` says whether the key was there. The engines write it whenever anything is planned.
pub fn check(plan: &Plan<'_>, planned_values: Tolerant<PlannedValues<'_>>, has_list: bool) -> Result<(), PlanError> {
    if !plan.changes.is_empty() || !plan.deferred.is_empty() || plan.errored {
        return Ok(());
    }
    let planned = planned_values.into_result()?.into_objects()?;
    let stored: HashMap<_, _> = plan.state.managed().map(|object| (object.address(), object)).collect();

    // A filter that drops only the no-ops loses nothing.
    let is_unchanged = |object: &StateObject<'_>| {
        let before = stored.get(&object.address());
        has_list && before.is_some_and(|before| before.values().means_same(&object.values(), Order::Matters))
    };
    if !planned.managed().all(is_unchanged) {
        return Err(PlanError::LostChanges("it has planned objects"));
    }

    let planned_count = planned.managed().count();
    let may_be_refresh_only = planned_count == 0;
    if planned_count < stored.len() && !may_be_refresh_only && plan.complete != Some(false) {
        return Err(PlanError::LostChanges("it leaves objects of the state out"));
    }

    let changes_outputs = plan.outputs.iter().any(|output| output.action != Action::NoOp);
    if plan.applyable == Some(true) && !changes_outputs && plan.drift.is_empty() && plan.invocations.is_empty() {
        return Err(PlanError::LostChanges("it says that there is something to apply"));
    }
    if !stored.is_empty() && plan.outputs.iter().any(|output| is_destroyed(output, plan)) {
        return Err(PlanError::LostChanges("it is a destroy plan"));
    }
    Ok(())
}

/// Only a destroy deletes an output that is still declared.
fn is_destroyed(output: &OutputChange<'_>, plan: &Plan<'_>) -> bool {
    let is_declared = plan.configuration.root_module.outputs.get(&output.name).is_some();
    output.action == Action::Delete && !output.before.is_null() && is_declared
}
