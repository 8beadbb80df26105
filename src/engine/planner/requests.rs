//! Checks that `-target`, `-replace` and `import` did what the user asked of them.

use super::Planner;
use crate::address::Address;
use crate::engine::plan::{Deferrals, Goal};
use crate::engine::state::Slot;
use crate::engine::target::Target;
use crate::lang::error::{Error, Result, fail};
use crate::value::listed;

impl Planner<'_> {
    pub(super) fn check_moves_are_covered(&self) -> Result<()> {
        let left_out =
            self.moved_from.iter().filter(|(new, old)| !self.selection.names(new) || !self.selection.names(old));
        let Some((new, old)) = left_out.min() else { return Ok(()) };
        fail!(
            "{old} has moved to {new}, and the targets leave that out; add -target='{}' -target='{}'",
            old.resource(),
            new.resource()
        )
    }

    /// Reports the `-target`, `-replace` and `import` requests that did less than the user may think.
    pub(super) fn check_requests(&mut self, deferrals: &Deferrals) {
        if !deferrals.origins.is_empty() {
            let origins = listed(deferrals.origins.iter().map(Target::to_string));
            self.warnings.push(format!("{origins} cannot be planned yet; plan again after this plan is applied"));
        }
        let is_planned = |address: &Address| {
            let slot = Slot::from(address.clone());
            self.changes.contains_key(&slot) || deferrals.changes.iter().any(|deferred| deferred.change.slot == slot)
        };
        if !self.options.targets.is_empty() {
            self.warnings.push(
                "-target leaves the rest out, so the state stays only partly reconciled; plan without it afterwards"
                    .to_owned(),
            );
        }
        if !self.errors.is_empty() || self.options.goal != Goal::Normal {
            return;
        }
        for address in self.options.replace.iter().filter(|address| !is_planned(address)) {
            self.warnings.push(format!("-replace={address} matches no instance; with count or for_each, add the key"));
        }
        self.unmet_imports().into_iter().for_each(|unmet| self.report(Error(unmet)));
    }
}
