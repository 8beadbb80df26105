//! Everything that a rule may look at.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::analysis::causes::Causes;
use super::analysis::destructions::{self, Destruction};
use super::analysis::outside_changes::OutsideChanges;
use super::analysis::renames::Renames;
use super::analysis::scope::{Intent, Locator, Scope};
use super::exposure::known::Known;
use crate::os::threads;
use crate::plan::{Change, ChangeId, Plan};
use crate::policy::Policy;
use crate::policy::catalogue::Class;
use crate::value::{AttrPath, Redactor, Value, code};

pub struct Context<'r, 'a> {
    pub plan: &'r Plan<'a>,
    pub policy: &'r Policy,
    pub intent: &'r Intent,
    pub redactor: Redactor,
    pub outside: OutsideChanges<'r, 'a>,
    pub renames: Renames,
    pub causes: Causes<'r, 'a>,
    pub scope: Scope,
    pub locator: Locator<'r>,
    /// Whether plangate made the plan up, from a part of another.
    pub is_synthetic: bool,
    known: OnceLock<Known<'a>>,
    destructions: OnceLock<BTreeMap<ChangeId, Destruction>>,
    first_edition: OnceLock<Redactor>,
}

impl<'r, 'a> Context<'r, 'a> {
    pub fn new(plan: &'r Plan<'a>, policy: &'r Policy, intent: &'r Intent) -> Self {
        let redactor = plan.redactor();
        let outside = OutsideChanges::find(plan, policy, &redactor);
        let trace = || Causes::trace(plan, intent, &outside);
        let (causes, renames) = threads::join(plan.size(), trace, || Renames::find(plan));
        let locator = Locator::new(plan, intent);
        let scope = Scope::judge(plan, intent, &causes, &outside);
        let (known, destructions, first_edition) = Default::default();
        Self {
            plan,
            policy,
            intent,
            redactor,
            outside,
            renames,
            causes,
            scope,
            locator,
            is_synthetic: false,
            known,
            destructions,
            first_edition,
        }
    }

    /// The planned object, with all that can be found out about the values that the plan leaves unknown.
    pub fn best_known<'c>(&'c self, change: &'c Change<'a>) -> &'c Value<'a> {
        self.known().object(change)
    }

    pub fn known(&self) -> &Known<'a> {
        self.known.get_or_init(|| Known::gather(self))
    }

    /// The class of this very change: that of its type, unless it destroys and its values or company say otherwise.
    pub fn class_of(&self, change: &Change<'_>) -> Option<Class> {
        self.cost_of(change).map_or_else(|| self.policy.class_of(change), |cost| cost.class)
    }

    /// `None` for a change that destroys nothing.
    pub fn cost_of(&self, change: &Change<'_>) -> Option<&Destruction> {
        self.destructions.get_or_init(|| destructions::judge_all(self)).get(&change.id)
    }

    /// See [`Plan::first_edition_redactor`].
    pub fn first_edition(&self) -> &Redactor {
        self.first_edition.get_or_init(|| self.plan.first_edition_redactor())
    }

    /// For a plan that was made of a part of another: only the whole plan knows all the secrets.
    pub fn take_secrets_of(&mut self, whole: Context<'_, '_>) {
        (self.redactor, self.first_edition) = (whole.redactor, whole.first_edition);
    }

    /// The value found at `path`, redacted and set as code.
    pub fn show(&self, path: &AttrPath, value: &Value<'_>) -> String {
        code(self.redactor.show(path, value))
    }

    /// An attribute's path, redacted and set as code.
    pub fn name(&self, path: &AttrPath) -> String {
        code(self.redactor.path(path))
    }

    /// "`size` (`100` → `50`)", or the name alone where the values would say nothing or too much.
    pub fn transition(&self, path: &AttrPath, before: &Value<'_>, after: &Value<'_>) -> String {
        let [old, new] = self.redactor.show_change(path, before, after).map(code);
        if old == new || old.len() + new.len() > 120 {
            return self.name(path);
        }
        format!("{} ({old} → {new})", self.name(path))
    }
}
