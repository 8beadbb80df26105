//! The changes to the root module's outputs.

use std::collections::BTreeMap;

use super::Planner;
use crate::engine::config::{ModuleId, Resource};
use crate::engine::graph::{Node, Schedule};
use crate::engine::plan::{Goal, OutputChange};
use crate::engine::state::OutputValue;
use crate::lang::error::Result;
use crate::lang::value::{Mark, Value};
use crate::plan::Action;

impl Planner<'_> {
    /// Terraform refreshes the outputs before a destroy, so one that is new in the configuration is deleted too.
    /// One that cannot be evaluated is left as it is stored: that is no reason to refuse a destroy.
    pub(super) fn refresh_outputs_to_destroy(&mut self) {
        if !self.options.refresh || !self.options.targets.is_empty() || self.prior.objects.is_empty() {
            return;
        }
        if self.destroys_unevaluated {
            self.evaluate_from_state();
        }
        for (name, value) in self.evaluator.outputs().iter().filter(|(_, it)| !it.has_unknown() && !it.is_null()) {
            let output = OutputValue { value: value.clone(), sensitive: value.mark == Mark::Sensitive };
            self.prior.outputs.insert(name.clone(), output);
        }
    }

    fn evaluate_from_state(&mut self) {
        let (graph, checks) = (self.graph, self.evaluator.checks.len());
        let mut schedule = Schedule::new(&graph.dag);
        while let Some(id) = schedule.take() {
            let outcome = match (graph.dag.node(id), graph.resource(id)) {
                (Node::Resource(module, _), Some(resource)) => self.publish_from_state(*module, resource),
                _ => self.evaluator.evaluate(id),
            };
            if outcome.is_ok() {
                schedule.complete(id);
            }
        }
        self.evaluator.checks.truncate(checks);
    }

    fn publish_from_state(&mut self, module: ModuleId, resource: &Resource) -> Result<()> {
        let expanded = self.evaluator.expand(module, resource)?;
        let values = expanded.instances.iter().map(|instance| self.prior.attrs_or_unknown(&instance.address)).collect();
        self.evaluator.publish(resource, &expanded, values);
        Ok(())
    }

    pub(super) fn output_changes(&self) -> BTreeMap<String, OutputChange> {
        let (root, destroying) = (self.graph.config.root(), self.options.goal == Goal::Destroy);
        let mut changes = BTreeMap::new();
        for (name, stored) in &self.prior.outputs {
            let goes = self.options.targets.is_empty() && (destroying || root.output_position(name).is_none());
            if goes {
                let change =
                    OutputChange { action: Action::Delete, after: Value::default(), sensitive: stored.sensitive };
                changes.insert(name.clone(), change);
            }
        }
        for (name, value) in self.evaluator.outputs().iter().filter(|_| !destroying) {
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
