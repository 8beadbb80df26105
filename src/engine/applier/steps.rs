//! The start of each step of an apply: evaluating it, and working out the tasks that it takes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Applier;
use super::order::Step;
use super::task::{Job, Task};
use crate::address::{Address, Mode};
use crate::engine::config::{ModuleId, Provisioner};
use crate::engine::disk::random_id;
use crate::engine::evaluate::Expanded;
use crate::engine::graph::{Node, NodeId};
use crate::engine::plan::Goal;
use crate::engine::provider::ResourceType;
use crate::engine::state::{Object, Slot};
use crate::engine::target::Target;
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Edition, Mark, Value};
use crate::plan::{Action, ReplaceOrder};

/// A resource block whose instances are known.
pub struct Entered<'a> {
    pub expanded: Expanded,
    kind: ResourceType<'a>,
    positions: HashMap<Address, usize>,
    dependencies: Arc<[Address]>,
    /// The instances that had a step, and so have had their conditions checked.
    checked: HashSet<usize>,
    /// The values of the instances that are in no state, by their position.
    pub unstored: HashMap<usize, Value>,
}

impl<'a> Applier<'a> {
    /// Runs a step that needs no provider, or returns the tasks of one that does. Changes nothing in the state.
    pub(super) fn prepare(&mut self, step: Step<'a>) -> Result<Vec<Task<'a>>> {
        let (id, position, task) = match step {
            Step::Write(id, position) => (id, position, self.prepare_write(id, position)),
            Step::Delete(id, position) => (id, position, self.prepare_delete(id, position)),
            Step::Enter(id) | Step::Publish(id) if !self.evaluated.contains(&id) => return Ok(Vec::new()),
            Step::Enter(id) => return self.enter(id),
            Step::Publish(id) => return self.publish(id).map(|()| Vec::new()),
            Step::Invoke(id, invocation) => {
                let label = self.graph.label_of(id, &invocation.resource);
                return Ok(vec![self.prepare_invocation(invocation).at(label)?]);
            }
            Step::Join => return Ok(Vec::new()),
        };
        let task = task.at_with(|| self.graph.label_of(id, &self.plan.changes[position].slot))?;
        Ok(vec![task])
    }

    pub(super) fn task(&self, job: Job<'a>, kind: ResourceType<'a>, slot: Slot) -> Task<'a> {
        let (object, shell) = (Object::default(), self.shell);
        Task {
            job,
            kind,
            slot,
            object,
            shell,
            place: None,
            prior: None,
            deposes: None,
            instance: None,
            skips_provider: false,
        }
    }

    fn enter(&mut self, id: NodeId) -> Result<Vec<Task<'a>>> {
        let (Node::Resource(module, _), Some(resource)) = (self.graph.dag.node(id), self.graph.resource(id)) else {
            return self.evaluator.evaluate(id).map(|()| Vec::new());
        };
        let kind = self.evaluator.type_of(id, *module, resource)?;
        let expanded = self.evaluator.expand(*module, resource)?;
        let positions = expanded.instances.iter().map(|instance| instance.address.clone()).zip(0..).collect();
        let dependencies = if expanded.instances.is_empty() { Arc::default() } else { self.graph.dependencies(id) };
        let mut openings = Vec::new();
        let is_opened = resource.mode == Mode::Ephemeral && self.opened.contains(&id);
        for (position, instance) in expanded.instances.iter().enumerate().filter(|_| is_opened) {
            let label = self.graph.label_of(id, &instance.address);
            self.evaluator.check_preconditions(resource, instance).at(&label)?;
            let arguments = self.evaluator.arguments(resource, instance, &kind).at(&label)?;
            if !arguments.has_unknown() {
                let task = self.task(Job::Open(arguments), kind.clone(), instance.address.clone().into());
                openings.push(Task { instance: Some((id, position)), ..task });
            }
        }
        let (checked, unstored) = Default::default();
        self.entered.insert(id, Entered { expanded, kind, positions, dependencies, checked, unstored });
        Ok(openings)
    }

    /// Also checks the conditions of unchanged instances, which may rest on values that are known only now.
    fn publish(&mut self, id: NodeId) -> Result<()> {
        let (Some(mut entered), Some(resource)) = (self.entered.remove(&id), self.graph.resource(id)) else {
            return Ok(());
        };
        let is_destroy = self.plan.goal == Goal::Destroy;
        // A destroy may already have deleted what a provider's arguments are made from.
        let state = if is_destroy { &self.plan.prior } else { &self.state };
        let mut values = Vec::with_capacity(entered.expanded.instances.len());
        for (position, instance) in entered.expanded.instances.iter().enumerate() {
            let value = entered.unstored.remove(&position).unwrap_or_else(|| state.attrs_or_unknown(&instance.address));
            if resource.mode == Mode::Ephemeral {
                values.push(value.marked(Mark::Ephemeral));
                continue;
            }
            if !is_destroy && !entered.checked.contains(&position) && self.selection.covers(id, &instance.address) {
                let checked = self.evaluator.check_preconditions(resource, instance);
                let checked = checked.and_then(|()| self.evaluator.check_postconditions(resource, instance, &value));
                checked.at_with(|| self.graph.label_of(id, &instance.address))?;
            }
            values.push(value);
        }
        self.evaluator.publish(resource, &entered.expanded, values);
        Ok(())
    }

    fn prepare_write(&mut self, block: NodeId, position: usize) -> Result<Task<'a>> {
        let change = &self.plan.changes[position];
        let undeclared = || error!("the plan's configuration does not declare it");
        let resource = self.graph.resource(block).ok_or_else(undeclared)?;
        let entered = self.entered.get_mut(&block).ok_or_else(undeclared)?;
        let at = *entered.positions.get(&change.slot.address).ok_or_else(undeclared)?;
        entered.checked.insert(at);
        let (instance, kind) = (&entered.expanded.instances[at], entered.kind.clone());
        self.evaluator.check_preconditions(resource, instance)?;
        let arguments = self.evaluator.arguments(resource, instance, &kind)?;
        if arguments.has_unknown() {
            fail!("its arguments are still unknown, because -target left out something that they need");
        }
        let is_read = change.action == Action::Read;
        let prior = self.state.objects.get(&change.slot).filter(|_| change.action == Action::Update).cloned();
        let base = Object {
            dependencies: Arc::clone(&entered.dependencies),
            create_before_destroy: self.create_before_destroy[block] && !is_read,
            applied: (!is_read && kind.edition() == Edition::MainJson).then(|| Arc::clone(&self.stamp)),
            terraform: prior.as_ref().and_then(|prior| prior.terraform.clone()),
            ..Object::default()
        };
        let ignored = &resource.lifecycle.ignore_changes;
        let job =
            if is_read { Job::Read(arguments.clone()) } else { Job::Write { arguments: arguments.clone(), ignored } };
        let object = kind.object(change.planned.clone().into(), base);
        let mut task = Task { object, prior, instance: Some((block, at)), ..self.task(job, kind, change.slot.clone()) };
        // The engine must know the path of a built-in type before the task starts.
        if task.kind.plans_at_once() && !is_read {
            task.object.attrs = task.plan_again(&arguments, ignored)?.attrs;
            let is_as_planned = task.prior.as_ref().is_some_and(|prior| prior.attrs.same(&task.object.attrs));
            task.skips_provider = is_as_planned;
            task.place = self.providers.place_of(&task.slot.address, &task.object.attrs);
        }
        if change.action == Action::Replace(ReplaceOrder::CreateThenDelete) {
            self.deposed_keys.insert(position, random_id()?.chars().take(8).collect());
        }
        Ok(Task { deposes: self.deposed_keys.get(&position).cloned(), ..task })
    }

    fn prepare_delete(&self, block: NodeId, position: usize) -> Result<Task<'a>> {
        let mut slot = self.plan.changes[position].slot.clone();
        slot.deposed = slot.deposed.or_else(|| self.deposed_keys.get(&position).cloned());
        let prior = self.state.objects.get(&slot).ok_or_else(|| error!("it is not in the plan's state"))?.clone();
        let kind = self.evaluator.type_of_object(block, &slot.address, &prior)?;
        // As in Terraform, an object that was never whole, or that has a successor, gets no farewell.
        let commands = match self.provisioners_at_destroy(block, &slot.address)? {
            Some(written) if !prior.tainted && slot.deposed.is_none() => {
                self.evaluator.commands_at_destroy(written, &slot.address, &prior.attrs)?
            }
            _ => Vec::new(),
        };
        let place = self.providers.place_of(&slot.address, &prior.attrs);
        let is_left = place.as_ref().is_some_and(|it| self.ownership.is_shared(it) || self.ownership.has_contents(it));
        Ok(Task { prior: Some(prior), place, skips_provider: is_left, ..self.task(Job::Delete(commands), kind, slot) })
    }

    /// Those of the resource block, or of the `removed` block that stands in its place, with their module.
    fn provisioners_at_destroy(
        &self,
        block: NodeId,
        address: &Address,
    ) -> Result<Option<(ModuleId, &'a [Provisioner])>> {
        if let (Node::Resource(module, _), Some(resource)) = (self.graph.dag.node(block), self.graph.resource(block)) {
            return Ok(Some((*module, &resource.provisioners)));
        }
        for (id, module) in self.graph.config.modules.iter().enumerate() {
            for removed in module.body.removed.iter().filter(|removed| !removed.provisioners.is_empty()) {
                if Target::set([removed.from.within(&module.path)])?.covers(address) {
                    return Ok(Some((id, &removed.provisioners)));
                }
            }
        }
        Ok(None)
    }
}
