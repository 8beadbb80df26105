//! The words that the destroy rules share: why the engine plans an action, and how to avoid it.

use super::Context;
use super::analysis::outside_changes::OutsideChange;
use crate::plan::{Action, Change, Reason};
use crate::value::{code, listed};

impl Context<'_, '_> {
    /// Why the engine plans this action, as a clause: "forced by `name` (`"a"` → `"b"`)", "its block was removed".
    pub fn reason(&self, change: &Change<'_>) -> Option<String> {
        let forcing = |path| self.transition(path, change.before().at(path), change.after().at(path));
        let forced = (!change.forced_by.is_empty())
            .then(|| format!("forced by {}", listed(change.forced_by.iter().map(forcing))));
        // The engine sometimes leaves a replacement's reason on a plain create.
        let hint = change.reason.filter(|_| change.action != Action::Create);
        let hint = hint.filter(|reason| *reason != Reason::CannotUpdate || forced.is_none()).and_then(Reason::in_words);
        match (hint, forced) {
            _ if change.deposed.is_some() => Some("a deposed object, left by an unfinished replacement".into()),
            (Some(hint), Some(forced)) => Some(format!("{hint}, and {forced}")),
            (hint, forced) => forced.or(hint.map(str::to_owned)),
        }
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
            _ if self
                .outside
                .of(&root.address)
                .is_some_and(|found| found.is_reverted() || root.action == Action::NoOp) =>
            {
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
        let root = self.causes.of(change).map(|cause| self.plan.change(cause.root)).filter(|root| root.id != change.id);
        match (change.reason, root) {
            _ if change.deposed.is_some() => {
                "Check that the live object has taken over all that this one holds.".into()
            }
            _ if change.is_import() => "Make the configuration match the imported object, and plan again.".into(),
            (Some(Reason::Tainted), _) => {
                "If the object is healthy, run `terraform untaint` on it and plan again.".into()
            }
            (Some(Reason::Requested), _) => "Plan again without `-replace` for this address.".into(),
            (Some(Reason::Triggered), _) => {
                "Undo the change that `replace_triggered_by` watches, or remove the trigger.".into()
            }
            (Some(Reason::NoMoveTarget), _) => "Correct the `to` address of its `moved` block.".into(),
            _ if change.action == Action::Delete => {
                "Restore it in the configuration, or keep the object with a `removed` block and `destroy = false`."
                    .into()
            }
            (_, Some(root)) => self.way_to_stop(root),
            _ if self.outside.of(&change.address).is_some_and(OutsideChange::is_reverted) => {
                "It was changed outside the engine: put that change in the configuration, or undo it there.".into()
            }
            _ if change.forced_by.is_empty() => {
                "Undo the edit, or build the new object beside the old one first.".into()
            }
            _ => format!(
                "Undo the change to {}, or build the new object beside the old one and migrate first.",
                listed(change.forced_by.iter().map(|path| self.name(path)))
            ),
        }
    }
}
