//! Whether each change is one that the pull request means to make.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::causes::Causes;
use super::outside_changes::OutsideChanges;
use crate::address::{Address, PatternSet};
use crate::plan::{Change, Plan};
use crate::value::AttrPath;

/// What is known about a plan from outside it. The default is nothing.
#[derive(Clone, Default)]
pub struct Intent {
    pub targets: std::sync::Arc<PatternSet>,
}

impl Intent {
    /// The file, relative to the repository's root, and the line that declare an object or set its attribute.
    pub fn locate(&self, _address: &Address, _attribute: Option<&AttrPath>) -> Option<(String, usize)> {
        None
    }
}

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

pub struct Scope {
    kinds: Vec<Option<ScopeKind>>,
    /// The positions of the targets that cover some change.
    pub used_targets: Vec<usize>,
}

impl Scope {
    pub fn judge(
        plan: &Plan<'_>,
        intent: &Intent,
        _causes: &Causes<'_, '_>,
        _outside: &OutsideChanges<'_, '_>,
    ) -> Self {
        let mut scope = Self { kinds: vec![None; plan.changes.len()], used_targets: Vec::new() };
        for change in plan.managed().filter(|change| change.does_something() && !intent.targets.is_empty()) {
            let covering: Vec<_> = change.addresses().flat_map(|address| intent.targets.covering(address)).collect();
            scope.kinds[change.id.0] =
                Some(if covering.is_empty() { ScopeKind::Unexplained } else { ScopeKind::Target });
            scope.used_targets.extend(covering);
        }
        scope
    }

    /// `None` when no scope was declared.
    pub fn of(&self, change: &Change<'_>) -> Option<ScopeKind> {
        self.kinds[change.id.0]
    }
}
