//! One step of an apply: working out the call to the provider, announcing it, and recording what came of it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::order::Step;
use super::{Applier, Operation};
use crate::address::Address;
use crate::engine::config::Resource;
use crate::engine::disk::random_id;
use crate::engine::evaluate::Expanded;
use crate::engine::graph::{Node, NodeId};
use crate::engine::old::{ResourceType, RootedPath, Schema};
use crate::engine::plan::Goal;
use crate::engine::planner::plan_object;
use crate::engine::state::{Object, Record, Slot, Write};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::value::Value;
use crate::plan::{Action, ReplaceOrder};

/// A resource block whose instances are known.
pub struct Entered {
    expanded: Expanded,
    positions: HashMap<Address, usize>,
    dependencies: Arc<[Address]>,
    /// The instances that had a step, and so have had their conditions checked.
    checked: HashSet<usize>,
}

/// One call to a provider, with all that it needs.
pub struct Task<'a> {
    operation: Operation,
    pub place: Option<RootedPath>,
    kind: ResourceType<'a>,
    slot: Slot,
    /// The attributes before an update or a delete.
    prior: Option<Value>,
    /// The planned object of a create, an update or a read.
    object: Object,
    deposes: Option<String>,
    /// The block and the position of the instance in it, for its postconditions.
    instance: Option<(NodeId, usize)>,
    /// Only the state changes: the object is as planned already, or its path is another object's now.
    skips_provider: bool,
}

impl Task<'_> {
    pub fn touches_the_world(&self) -> bool {
        !self.kind.schema.state_only && !self.skips_provider
    }

    /// Paths that were unknown when the steps were ordered may turn out to overlap those of running steps.
    pub fn clashes_with<'b>(&self, mut running: impl Iterator<Item = &'b RootedPath>) -> bool {
        let Some(ours) = &self.place else { return false };
        running.any(|theirs| ours == theirs || ours.contains(theirs) || theirs.contains(ours))
    }

    /// Returns the new attributes, or null after a delete.
    pub fn run(&self) -> Result<Value> {
        let planned = &self.object.attrs;
        match (self.operation, &self.prior) {
            _ if self.skips_provider => Ok(planned.clone()),
            (Operation::Read, _) => self.kind.read(planned)?.ok_or_else(|| error!("nothing was found")),
            (Operation::Delete, Some(prior)) => self.kind.delete(prior).map(|()| Value::default()),
            (_, prior) => self.kind.write(prior.as_ref(), planned),
        }
    }

    fn write(&self, object: Object) -> Write {
        Write { slot: self.slot.clone(), object, deposes: self.deposes.clone() }
    }
}

/// The first attribute of `outcome` that is not what `planned` promised.
fn contradiction(schema: &Schema, planned: &Value, outcome: &Value) -> Option<&'static str> {
    schema.attributes.iter().map(|attribute| attribute.name).find(|name| !planned.get(name).allows(outcome.get(name)))
}

impl<'a> Applier<'a> {
    /// Runs a step that needs no provider, or returns the task of one that does. Changes nothing in the state.
    pub(super) fn prepare(&mut self, step: Step) -> Result<Option<Task<'a>>> {
        let change = |position: usize| &self.plan.changes[position].slot;
        match step {
            Step::Write(block, position) => self.prepare_write(block, position).at(change(position)).map(Some),
            Step::Delete(position) => self.prepare_delete(position).at(change(position)).map(Some),
            Step::Enter(id) | Step::Publish(id) if self.plan.goal != Goal::Normal || !self.selection.includes(id) => {
                Ok(None)
            }
            Step::Enter(id) => self.enter(id).map(|()| None),
            Step::Publish(id) => self.publish(id).map(|()| None),
            Step::Join => Ok(None),
        }
    }

    fn enter(&mut self, id: NodeId) -> Result<()> {
        let (Node::Resource(module, _), Some(resource)) = (self.graph.dag.node(id), self.graph.resource(id)) else {
            return self.evaluator.evaluate(self.graph.dag.node(id));
        };
        let expanded = self.evaluator.expand(*module, resource)?;
        let positions = expanded.instances.iter().map(|instance| instance.address.clone()).zip(0..).collect();
        let dependencies = self.graph.dependencies(id);
        self.entered.insert(id, Entered { expanded, positions, dependencies, checked: HashSet::new() });
        Ok(())
    }

    /// Also checks the conditions of unchanged instances, which may rest on values that are known only now.
    fn publish(&mut self, id: NodeId) -> Result<()> {
        let (Some(entered), Some(resource)) = (self.entered.remove(&id), self.graph.resource(id)) else {
            return Ok(());
        };
        let mut values = Vec::with_capacity(entered.expanded.instances.len());
        for (position, instance) in entered.expanded.instances.iter().enumerate() {
            let value = self.state.attrs_or_unknown(&instance.address);
            if !entered.checked.contains(&position) && self.selection.covers(id, &instance.address) {
                self.evaluator.check_preconditions(resource, instance).at(&instance.address)?;
                self.evaluator.check_postconditions(resource, instance, &value).at(&instance.address)?;
            }
            values.push(value);
        }
        self.evaluator.publish(resource, &entered.expanded, values);
        Ok(())
    }

    /// Plans the object again, now that everything it refers to is known, and holds that to the plan.
    fn prepare_write(&mut self, block: NodeId, position: usize) -> Result<Task<'a>> {
        let change = &self.plan.changes[position];
        let address = &change.slot.address;
        let undeclared = || error!("the plan's configuration does not declare it");
        let resource: &Resource = self.graph.resource(block).ok_or_else(undeclared)?;
        let entered = self.entered.get_mut(&block).ok_or_else(undeclared)?;
        let at = *entered.positions.get(address).ok_or_else(undeclared)?;
        entered.checked.insert(at);
        let (instance, kind) = (&entered.expanded.instances[at], self.providers.type_of(address)?);
        self.evaluator.check_preconditions(resource, instance)?;
        let arguments = self.evaluator.arguments(resource, instance, kind)?;
        if arguments.has_unknown() {
            fail!("its arguments are still unknown, because -target left out something that they need");
        }
        let prior = self.state.objects.get(&change.slot).filter(|_| change.action == Action::Update);
        let (operation, attrs) = match prior {
            _ if change.action == Action::Read => (Operation::Read, arguments),
            Some(prior) => (Operation::Update, plan_object(kind, resource, Some(&prior.attrs), &arguments)?.attrs),
            None => (Operation::Create, plan_object(kind, resource, None, &arguments)?.attrs),
        };
        if let Some(name) = contradiction(kind.schema, &change.planned, &attrs) {
            fail!("`{name}` is no longer what the plan showed, so it was not applied");
        }
        if change.action == Action::Replace(ReplaceOrder::CreateThenDelete) {
            self.deposed_keys.insert(position, random_id()?.chars().take(8).collect());
        }
        let skips_provider = prior.is_some_and(|prior| prior.attrs.same(&attrs));
        Ok(Task {
            place: self.providers.place_of(address, &attrs),
            slot: change.slot.clone(),
            prior: prior.map(|prior| prior.attrs.clone()),
            deposes: self.deposed_keys.get(&position).cloned(),
            instance: Some((block, at)),
            object: Object {
                attrs,
                schema_version: kind.schema.version,
                dependencies: Arc::clone(&entered.dependencies),
                create_before_destroy: self.create_before_destroy[block] && operation != Operation::Read,
                tainted: false,
                applied: (operation != Operation::Read).then(|| Arc::clone(&self.stamp)),
                terraform: None,
            },
            operation,
            kind,
            skips_provider,
        })
    }

    fn prepare_delete(&self, position: usize) -> Result<Task<'a>> {
        let mut slot = self.plan.changes[position].slot.clone();
        slot.deposed = slot.deposed.or_else(|| self.deposed_keys.get(&position).cloned());
        let prior = self.state.objects.get(&slot).ok_or_else(|| error!("it is not in the plan's state"))?.attrs.clone();
        let place = self.providers.place_of(&slot.address, &prior);
        Ok(Task {
            operation: Operation::Delete,
            kind: self.providers.type_of(&slot.address)?,
            skips_provider: place
                .as_ref()
                .is_some_and(|it| self.ownership.is_shared(it) || self.ownership.has_contents(it)),
            prior: Some(prior),
            object: Object::default(),
            deposes: None,
            instance: None,
            place,
            slot,
        })
    }

    /// Takes the task's path and announces it in the journal, which the caller syncs before running it.
    pub(super) fn begin(&mut self, task: Task<'a>) -> Result<Task<'a>> {
        self.outcome.not_started = self.outcome.not_started.saturating_sub(1);
        self.hook.started(&task.slot, task.operation);
        match self.announce(&task) {
            Ok(()) => Ok(task),
            Err(error) => {
                self.hook.failed(&task.slot, task.operation);
                Err(error).at(&task.slot)
            }
        }
    }

    fn announce(&mut self, task: &Task<'a>) -> Result<()> {
        if let Some((place, attribute)) = task.place.as_ref().zip(task.kind.schema.occupies) {
            if task.operation == Operation::Create {
                let path = task.object.attrs.get(attribute);
                self.ownership.take(place, &task.slot.address, path, &self.state.made_directories)?;
            }
            let directories = match task.operation {
                // A directory that other objects are in outlives its resource, until the last of them goes.
                Operation::Delete => Vec::from_iter(self.ownership.has_contents(place).then(|| place.clone())),
                _ => self.ownership.missing_parents(place),
            };
            if !directories.is_empty() {
                self.record(Record::Directories(directories))?;
            }
        }
        match task.operation {
            _ if !task.touches_the_world() => Ok(()),
            Operation::Read => Ok(()),
            Operation::Delete => self.record(Record::WillDelete(task.slot.clone())),
            Operation::Create | Operation::Update => self.record(Record::WillWrite(task.write(task.object.clone()))),
        }
    }

    /// The state takes the record even if the journal cannot, so that saving it loses nothing.
    fn record(&mut self, record: Record) -> Result<()> {
        let appended = self.journal.append(&record);
        record.play(&mut self.state);
        appended
    }

    pub(super) fn finish(&mut self, result: Result<Value>, task: Task<'a>) -> Result<()> {
        match self.record_result(result, &task) {
            Ok(attrs) => {
                self.hook.finished(&task.slot, task.operation, attrs.get("id"));
                self.check_postconditions(&task, &attrs)
            }
            Err(error) => {
                self.hook.failed(&task.slot, task.operation);
                Err(error)
            }
        }
        .at(&task.slot)
    }

    fn record_result(&mut self, result: Result<Value>, task: &Task<'a>) -> Result<Value> {
        let attrs = result.or_else(|error| {
            task.place
                .iter()
                .filter(|_| task.operation == Operation::Create)
                .for_each(|it| self.ownership.give_back(it));
            self.record(Record::Failed(task.slot.clone())).and(Err(error))
        })?;
        let tally = &mut self.outcome.tally;
        match task.operation {
            Operation::Create => tally.added += 1,
            Operation::Update => tally.changed += 1,
            Operation::Read => {}
            Operation::Delete => {
                tally.destroyed += 1;
                task.place.iter().for_each(|place| self.ownership.leave(place));
                return self.record(Record::Deleted(task.slot.clone())).map(|()| attrs);
            }
        }
        let schema = task.kind.schema;
        let unknown = schema.attributes.iter().map(|it| it.name).find(|name| attrs.get(name).has_unknown());
        let wrong = unknown.or_else(|| {
            contradiction(schema, &task.object.attrs, &attrs).filter(|_| task.operation != Operation::Read)
        });
        // The object exists, so it is kept whatever is wrong with it.
        let known =
            if unknown.is_none() { attrs.clone() } else { schema.object(|it| known_or_null(attrs.get(it.name))) };
        let tainted = wrong.is_some() && task.operation == Operation::Create;
        self.record(Record::Wrote(task.write(Object { attrs: known, tainted, ..task.object.clone() })))?;
        match wrong {
            Some(name) => {
                fail!("the provider's result contradicts the plan in `{name}`; this is a bug in the provider")
            }
            None => Ok(attrs),
        }
    }

    fn check_postconditions(&mut self, task: &Task<'a>, attrs: &Value) -> Result<()> {
        let Some((block, at)) = task.instance else { return Ok(()) };
        let Some((resource, entered)) = self.graph.resource(block).zip(self.entered.get(&block)) else { return Ok(()) };
        self.evaluator.check_postconditions(resource, &entered.expanded.instances[at], attrs)
    }
}

fn known_or_null(value: &Value) -> Value {
    if value.has_unknown() { Value::default() } else { value.clone() }
}
