//! The words that the destroy rules share: why the engine plans an action, and how to avoid it.

use super::Context;
use super::analysis::outside_changes::OutsideChange;
use crate::plan::{Action, Change, Reason};
use crate::value::{code, listed};

impl Context<'_, '_> {
    /// Why the engine plans this action, as a clause: "forced by `name` (`"a"` → `"b"`)", "its block was removed".
    pub fn reason(&self, change: &Change<'_>) -> Option<String> {
        if change.deposed.is_some() {
            return Some("a deposed object, left by an unfinished replacement".into());
        }
        // The engine sometimes leaves a replacement's reason on a plain create.
        let stated = change.reason.filter(|_| change.action != Action::Create);
        if change.forced_by.is_empty() {
            return stated.and_then(Reason::in_words).map(str::to_owned);
        }
        let transition = |path| self.transition(path, change.before().at(path), change.after().at(path));
        let forced = format!("forced by {}", listed(change.forced_by.iter().map(transition)));
        let further = stated.filter(|reason| *reason != Reason::CannotUpdate);
        Some(match further.and_then(Reason::in_words) {
            Some(further) => format!("{further}, and {forced}"),
            None => forced,
        })
    }

    /// The opening sentence of a finding about a destroy: "Replaced: forced by ...".
    pub fn destruction(&self, change: &Change<'_>) -> String {
        let verb = match change.action {
            Action::Delete => "Deleted",
            Action::Forget => "Forgotten",
            _ if change.is_import() => "Imported and then replaced",
            _ => "Replaced",
        };
        self.reason(change).map_or_else(|| format!("{verb}."), |reason| format!("{verb}: {reason}."))
    }

    /// How to stop the cascade that `root` starts.
    fn way_to_stop(&self, root: &Change<'_>) -> String {
        let at = code(&root.address);
        let outside_change = self.outside.of(&root.address);
        let starts_outside = outside_change.is_some_and(|found| found.is_reverted() || root.action == Action::NoOp);
        match root.reason {
            Some(Reason::Tainted) => {
                format!("The cascade starts with the taint on {at}: if it is healthy, untaint it.")
            }
            Some(Reason::Requested) => format!("Plan again without `-replace` for {at}, which starts the cascade."),
            _ if root.action == Action::Read => {
                format!(
                    "The cascade starts because {at} is read late: apply what it waits for first, or drop that dependency."
                )
            }
            _ if starts_outside => {
                format!(
                    "The cascade starts with an outside change to {at}: accept it in the configuration, or undo it there."
                )
            }
            _ => format!("Undo the change to {at}, which starts the cascade."),
        }
    }

    /// How to avoid a destroy, given why it is planned.
    pub fn way_to_keep(&self, change: &Change<'_>) -> String {
        if let Some(advice) = self.renames.advice(self.plan, change) {
            return advice;
        }
        if let Some(advice) = standard_advice(change) {
            return advice.into();
        }
        if let Some(cause) = self.causes.of(change)
            && cause.root != change.id
        {
            return self.way_to_stop(self.plan.change(cause.root));
        }
        if self.outside.of(&change.address).is_some_and(OutsideChange::is_reverted) {
            return "It was changed outside the engine: put that change in the configuration, or undo it there.".into();
        }
        if change.forced_by.is_empty() {
            return "Undo the edit, or build the new object beside the old one first.".into();
        }
        let attributes = listed(change.forced_by.iter().map(|path| self.name(path)));
        format!("Undo the change to {attributes}, or build the new object beside the old one and migrate first.")
    }
}

/// The advice for a destroy whose own entry says why it is planned.
fn standard_advice(change: &Change<'_>) -> Option<&'static str> {
    if change.deposed.is_some() {
        return Some("Check that the live object has taken over all that this one holds.");
    }
    if change.is_import() {
        return Some("Make the configuration match the imported object, and plan again.");
    }
    Some(match change.reason {
        Some(Reason::Tainted) => "If the object is healthy, run `terraform untaint` on it and plan again.",
        Some(Reason::Requested) => "Plan again without `-replace` for this address.",
        Some(Reason::Triggered) => "Undo the change that `replace_triggered_by` watches, or remove the trigger.",
        Some(Reason::NoMoveTarget) => "Correct the `to` address of its `moved` block.",
        _ if change.action == Action::Delete => {
            "Restore it in the configuration, or keep the object with a `removed` block and `destroy = false`."
        }
        _ => return None,
    })
}
