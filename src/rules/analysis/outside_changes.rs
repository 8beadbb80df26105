//! What was really changed outside the engine, once the noise of a refresh is taken out of `resource_drift`.

use crate::address::{Address, Mode};
use crate::plan::{Action, Change, Plan};
use crate::policy::Policy;
use crate::value::{Difference, Order, Redactor, Value};

/// Sorted by address.
pub struct OutsideChanges<'r, 'a>(pub Vec<OutsideChange<'r, 'a>>);

pub struct OutsideChange<'r, 'a> {
    /// Stored state against refreshed state.
    pub drifted: &'r Change<'a>,
    /// What this plan does to the same object.
    pub planned: Option<&'r Change<'a>>,
    /// Empty when the object was deleted.
    pub edits: Vec<OutsideEdit<'a>>,
}

pub struct OutsideEdit<'a> {
    pub difference: Difference<'a>,
    /// Whether applying the plan would undo it.
    pub reverted: bool,
}

impl<'r, 'a> OutsideChanges<'r, 'a> {
    pub fn find(plan: &'r Plan<'a>, policy: &Policy, redactor: &Redactor) -> Self {
        let managed = plan.drift.iter().filter(|drifted| drifted.address.mode == Mode::Managed);
        let found = managed.filter_map(|drifted| {
            let planned = plan.find(&drifted.address);
            let edits = match drifted.action {
                Action::Delete => return Some(OutsideChange { drifted, planned, edits: Vec::new() }),
                Action::NoOp => return None,
                _ => redactor.diff(drifted.before(), drifted.after()),
            };
            let is_real = |edit: &Difference<'_>| {
                // A refresh fills in `false` and `0` for arguments that were never given.
                !(edit.before.is_zero() && edit.after.is_zero()) && !policy.is_noise(drifted.type_name(), &edit.path)
            };
            let edits: Vec<_> = (edits.into_iter().filter(is_real))
                .map(|difference| OutsideEdit { reverted: is_reverted(&difference, drifted, planned), difference })
                .collect();
            (!edits.is_empty()).then_some(OutsideChange { drifted, planned, edits })
        });
        Self(found.collect())
    }

    pub fn of(&self, address: &Address) -> Option<&OutsideChange<'r, 'a>> {
        let position = self.0.binary_search_by(|found| found.drifted.address.cmp(address)).ok()?;
        self.0.get(position)
    }
}

impl OutsideChange<'_, '_> {
    pub fn is_deleted(&self) -> bool {
        self.drifted.action == Action::Delete
    }

    /// Whether applying the plan would undo any of it.
    pub fn is_reverted(&self) -> bool {
        let recreated = self.is_deleted() && self.planned.is_some_and(|planned| planned.action == Action::Create);
        recreated || self.edits.iter().any(|edit| edit.reverted)
    }
}

/// An edit survives if the planned object still has what the refresh found.
fn is_reverted(edit: &Difference<'_>, drifted: &Change<'_>, planned: Option<&Change<'_>>) -> bool {
    let Some(planned) = planned.filter(|planned| planned.action == Action::Update || planned.action.replaces()) else {
        return false;
    };
    let keys: Vec<_> = edit.path.keys().collect();
    let count = |object: &Value<'_>, wanted: &Value<'_>| occurrences(object, &keys, wanted);
    // Positions in a set shift, so look for the values themselves under the same names.
    match (count(planned.after(), &edit.after), count(planned.after(), &edit.before)) {
        (None, _) | (_, None) => false,
        (_, Some(restored)) if edit.after.is_empty() => Some(restored) > count(drifted.after(), &edit.before),
        (Some(kept), _) => Some(kept) < count(drifted.after(), &edit.after),
    }
}

/// How often `wanted` stands under these names, looking through lists and JSON strings. `None` if that is unknown.
fn occurrences(value: &Value<'_>, keys: &[&str], wanted: &Value<'_>) -> Option<usize> {
    if value.is_unknown() {
        return None;
    }
    if keys.is_empty() && value.means_same(wanted, Order::Ignored) {
        return Some(1);
    }
    match (keys.split_first(), value.embedded_json()) {
        (_, Some(inner)) => occurrences(&inner, keys, wanted),
        (Some((key, rest)), _) if value.items().is_empty() => occurrences(value.get(key), rest, wanted),
        _ => value.items().iter().map(|item| occurrences(item, keys, wanted)).sum(),
    }
}
