//! Whether each change is one that the pull request means to make.

mod edited;
mod intent;
mod locator;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use intent::Intent;
pub use locator::Locator;

use super::causes::Causes;
use super::outside_changes::OutsideChanges;
use crate::plan::{Action, Change, ChangeId, Plan};
use edited::Explainer;

/// How a change stands to the declared scope.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ScopeKind {
    /// It is what was declared or edited.
    Target,
    /// It follows from a change that is.
    Downstream,
    /// It undoes a change made outside the engine.
    Drift,
    /// Nothing that is known accounts for it.
    Unexplained,
}

/// What a change is held against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// `--target` and `--scope-from`, which name every change that is meant.
    Targets,
    /// `--since`, where what follows from an edit is meant too.
    Edits,
}

pub struct Standing {
    pub kind: ScopeKind,
    pub measure: Measure,
    /// The change in scope, or the drifted object, that it follows from.
    pub follows: Option<ChangeId>,
    /// A clause about an edit that may account for an unexplained change.
    pub suspect: Option<String>,
}

impl Standing {
    pub fn is_out_of_scope(&self) -> bool {
        !matches!((self.kind, self.measure), (ScopeKind::Target, _) | (ScopeKind::Downstream, Measure::Edits))
    }
}

#[derive(Default)]
pub struct Scope {
    /// By position in the plan; empty when no scope was declared.
    standings: Vec<Option<Standing>>,
    /// The positions of the targets that cover some change.
    pub used_targets: Vec<usize>,
}

impl Scope {
    /// With both targets and `--since`, a change must satisfy both.
    pub fn judge(plan: &Plan<'_>, intent: &Intent, causes: &Causes<'_, '_>, outside: &OutsideChanges<'_, '_>) -> Self {
        let mut scope = Self::default();
        if !intent.declares_scope() {
            return scope;
        }
        scope.standings.resize_with(plan.changes.len(), || None);
        if !intent.targets.is_empty() {
            let mut used = Vec::new();
            scope.measure(plan, causes, Measure::Targets, |change| {
                let before = used.len();
                used.extend(change.addresses().flat_map(|address| intent.targets.covering(address)));
                used.len() > before
            });
            scope.used_targets = used;
        }
        if let Some(explainer) = Explainer::new(plan, intent, outside) {
            scope.measure(plan, causes, Measure::Edits, |change| explainer.explains(change));
            for (change, standing) in plan.changes.iter().zip(&mut scope.standings) {
                if let Some(standing) = standing.as_mut().filter(|found| found.kind == ScopeKind::Unexplained) {
                    standing.suspect = explainer.suspect(causes.root_of(change));
                }
            }
        }
        scope
    }

    fn measure<'a>(
        &mut self,
        plan: &Plan<'a>,
        causes: &Causes<'_, '_>,
        measure: Measure,
        is_meant: impl FnMut(&&Change<'a>) -> bool,
    ) {
        let judged = || plan.changes.iter().filter(|change| change.does_something());
        let meant: Vec<_> = judged().filter(is_meant).map(|change| change.id).collect();
        let acting: Vec<_> = meant.iter().copied().filter(|id| plan.change(*id).action != Action::NoOp).collect();
        let (from_meant, from_drift) = (causes.following(&acting), causes.following(&causes.drifted()));
        for id in judged().map(|change| change.id) {
            let (kind, follows) = match (from_meant[id.0], from_drift[id.0]) {
                _ if meant.binary_search(&id).is_ok() => (ScopeKind::Target, None),
                (Some(start), _) => (ScopeKind::Downstream, Some(start)),
                (None, Some(start)) => (ScopeKind::Drift, Some(start).filter(|start| *start != id)),
                (None, None) => (ScopeKind::Unexplained, None),
            };
            if !self.standings[id.0].as_ref().is_some_and(Standing::is_out_of_scope) {
                self.standings[id.0] = Some(Standing { kind, measure, follows, suspect: None });
            }
        }
    }

    /// `None` when no scope was declared.
    pub fn standing(&self, change: &Change<'_>) -> Option<&Standing> {
        self.standings.get(change.id.0)?.as_ref()
    }

    pub fn of(&self, change: &Change<'_>) -> Option<ScopeKind> {
        self.standing(change).map(|standing| standing.kind)
    }
}
