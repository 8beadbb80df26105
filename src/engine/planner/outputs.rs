//! The changes to the root module's outputs.

use std::collections::{BTreeMap, HashSet};

use super::Planner;
use crate::engine::config::ROOT;
use crate::engine::graph::Node;
use crate::engine::plan::{Action, Goal, OutputChange};
use crate::engine::value::{Mark, Value};

impl Planner<'_> {
    pub(super) fn output_changes(&self) -> BTreeMap<String, OutputChange> {
        let (root, destroying) = (self.graph.config.root(), self.options.goal == Goal::Destroy);
        let selected: HashSet<usize> = (0..self.graph.dag.len())
            .filter(|id| self.selection.includes(*id))
            .filter_map(|id| if let Node::Output(ROOT, at) = self.graph.dag.node(id) { Some(*at) } else { None })
            .collect();
        let mut changes = BTreeMap::new();
        for (name, stored) in &self.prior.outputs {
            let goes = root
                .output_position(name)
                .map_or(self.options.targets.is_empty(), |at| destroying && selected.contains(&at));
            if goes {
                let change =
                    OutputChange { action: Action::Delete, after: Value::default(), sensitive: stored.sensitive };
                changes.insert(name.clone(), change);
            }
        }
        for (name, value) in self.evaluator.outputs() {
            let sensitive = value.mark == Mark::Sensitive;
            let (action, after) = match self.prior.outputs.get(name) {
                // A refresh cannot say what an object that does not exist will give.
                stored if value.has_unknown() && self.options.goal == Goal::RefreshOnly => {
                    (Action::NoOp, stored.map(|it| it.value.clone()).unwrap_or_default())
                }
                None if value.is_null() => (Action::NoOp, value.clone()),
                None => (Action::Create, value.clone()),
                Some(stored) if stored.value.same(value) && stored.sensitive == sensitive => {
                    (Action::NoOp, value.clone())
                }
                Some(_) => (Action::Update, value.clone()),
            };
            changes.insert(name.clone(), OutputChange { action, after, sensitive });
        }
        changes
    }
}
