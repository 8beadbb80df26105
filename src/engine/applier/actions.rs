//! Invoking the plan's actions, each before or after the change that sets it off.

use super::Applier;
use super::order::Step;
use super::task::{Job, Task};
use crate::engine::evaluate::ActionInstance;
use crate::engine::graph::{Dag, Graph, NodeId};
use crate::engine::plan::Invocation;
use crate::engine::provider::contradiction;
use crate::lang::error::{Result, error, fail};

/// Adds the steps of the actions around `write`, one after another. Returns the last of those that come before it.
pub fn add_steps<'a>(
    steps: &mut Dag<Step<'a>>,
    graph: &Graph<'_>,
    (block, write): (NodeId, NodeId),
    invocations: &'a [Invocation],
) -> Result<Option<NodeId>> {
    let (mut last_before, mut last_after) = (None, write);
    for invocation in invocations {
        let action = graph.node_of_action(&invocation.action);
        let step = steps.add(Step::Invoke(block, invocation));
        steps.order(action.ok_or_else(|| error!("{} has no block", invocation.action))?, step);
        if invocation.event.is_before() {
            if let Some(earlier) = last_before {
                steps.order(earlier, step);
            }
            last_before = Some(step);
            steps.order(step, write);
        } else {
            steps.order(last_after, step);
            last_after = step;
        }
    }
    // So a module is complete only once its actions are.
    if last_after != write {
        graph.triggers_of(block).into_iter().for_each(|triggers| steps.order(last_after, triggers));
    }
    Ok(last_before)
}

impl<'a> Applier<'a> {
    pub(super) fn prepare_invocation(&self, invocation: &'a Invocation) -> Result<Task<'a>> {
        let action = &invocation.action;
        let ActionInstance { kind, arguments } = self.evaluator.action(action)?.clone();
        if arguments.has_unknown() {
            fail!("{action}: its arguments are still unknown, because -target left out something that they need");
        }
        if let Some(name) =
            contradiction(&kind.schema.block, &invocation.arguments, &kind.planned_arguments(&arguments))
        {
            fail!("{action}: `{name}` is no longer what the plan showed, so it was not invoked");
        }
        Ok(self.task(Job::Invoke { action, arguments }, kind, invocation.resource.clone().into()))
    }
}
