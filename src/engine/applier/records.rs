//! What the journal and the state are told before a task runs, and what came of it afterwards.

use super::task::{Done, Job, Task};
use super::{Applier, Operation};
use crate::engine::provider::{Applied, Remote, contradiction};
use crate::engine::state::{Object, Record};
use crate::lang::Value;
use crate::lang::error::{Result, error};

impl<'a> Applier<'a> {
    /// Takes the task's path and announces it in the journal, which is synced before it runs.
    pub(super) fn begin(&mut self, task: &Task<'a>) -> Result<()> {
        let Some(operation) = task.operation() else { return Ok(()) };
        self.outcome.not_started = self.outcome.not_started.saturating_sub(1);
        self.hook.started(&task.slot, operation);
        self.announce(task, operation).inspect_err(|_| self.hook.failed(&task.slot, operation))
    }

    fn announce(&mut self, task: &Task<'a>, operation: Operation) -> Result<()> {
        if let Some((place, attribute)) = task.place.as_ref().zip(task.kind.schema.built_in.occupies) {
            if operation == Operation::Create {
                let path = task.object.attrs.get(attribute);
                self.ownership.take(place, &task.slot.address, path, &self.state.made_directories)?;
            }
            let directories = match operation {
                // A directory that other objects are in outlives its resource, until the last of them goes.
                Operation::Delete => Vec::from_iter(self.ownership.has_contents(place).then(|| place.clone())),
                _ => self.ownership.missing_parents(place),
            };
            if !directories.is_empty() {
                self.record(Record::Directories(directories))?;
            }
        }
        match operation {
            _ if !task.touches_the_world() => Ok(()),
            Operation::Read | Operation::Invoke => Ok(()),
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

    /// Returns the task that is to follow, which is a new object's provisioners.
    pub(super) fn finish(&mut self, mut task: Task<'a>, answer: Result<Done>) -> Result<Option<Task<'a>>> {
        let operation = task.operation();
        let recorded = self.record_answer(&mut task, answer).and_then(|()| self.provisioning(&task));
        match (recorded, operation) {
            (Ok(Some(job)), _) => return Ok(Some(Task { job, deposes: None, ..task })),
            (Ok(None), Some(operation)) => self.hook.finished(&task.slot, operation, task.object.attrs.get("id")),
            (Ok(None), None) => {}
            (Err(error), _) => {
                operation.inspect(|operation| self.hook.failed(&task.slot, *operation));
                return Err(error);
            }
        }
        self.check_postconditions(&task).map(|()| None)
    }

    /// Leaves in `task.object` the object as it now is.
    fn record_answer(&mut self, task: &mut Task<'a>, answer: Result<Done>) -> Result<()> {
        let done = answer.unwrap_or_else(|error| Done { applied: Err(error).into(), ..Done::default() });
        match &task.job {
            Job::Write { .. } => self.record_write(task, done),
            Job::Delete(_) => self.record_delete(task, done),
            _ if done.applied.error.is_some() => done.applied.error.map_or(Ok(()), Err),
            Job::Provision(_) => {
                task.object.tainted = false;
                self.record(Record::Wrote(task.write(task.object.clone())))
            }
            Job::Read(_) => {
                task.object = task.kind.object(done.applied.object, task.object.clone());
                self.record(Record::Wrote(task.write(task.object.clone())))
            }
            Job::Invoke { .. } => Ok(()),
            Job::Open(_) => {
                task.object.attrs = done.applied.object.attrs;
                self.keep_unstored(task, task.object.attrs.clone());
                Ok(())
            }
        }
    }

    pub(super) fn keep_unstored(&mut self, task: &Task<'a>, value: Value) {
        if let Some((block, position)) = task.instance
            && let Some(entered) = self.entered.get_mut(&block)
        {
            entered.unstored.insert(position, value);
        }
    }

    fn record_write(&mut self, task: &mut Task<'a>, Done { applied, promised }: Done) -> Result<()> {
        let is_create = task.prior.is_none();
        if applied.object.attrs.is_null() {
            if is_create && let Some(place) = &task.place {
                self.ownership.give_back(place);
            }
            self.record(Record::Failed(task.slot.clone()))?;
            return applied.error.map_or(Ok(()), Err);
        }
        let broken_promise = attribute_against_plan(task, &applied, &promised).map(|name| {
            error!("the provider's result contradicts the plan in `{name}`; this is a bug in the provider")
        });
        let failure = applied.error.or(broken_promise);
        // The object exists, so it is kept whatever is wrong with it. A new one is whole only once it is provisioned.
        let tainted = is_create && (failure.is_some() || self.has_provisioners(task));
        task.object = Object { tainted, ..task.kind.object(without_unknowns(applied.object), task.object.clone()) };
        if failure.is_none() {
            let tally = &mut self.outcome.tally;
            let count = if is_create { &mut tally.added } else { &mut tally.changed };
            *count += 1;
        }
        self.record(Record::Wrote(task.write(task.object.clone())))?;
        failure.map_or(Ok(()), Err)
    }

    fn record_delete(&mut self, task: &Task<'a>, Done { applied, .. }: Done) -> Result<()> {
        let Some(error) = applied.error else {
            self.outcome.tally.destroyed += 1;
            task.place.iter().for_each(|place| self.ownership.leave(place));
            return self.record(Record::Deleted(task.slot.clone()));
        };
        let record = match task.prior.clone().filter(|_| !applied.object.attrs.is_null()) {
            Some(prior) => Record::Wrote(task.write(task.kind.object(without_unknowns(applied.object), prior))),
            None => Record::Failed(task.slot.clone()),
        };
        self.record(record).and(Err(error))
    }

    fn has_provisioners(&self, task: &Task<'a>) -> bool {
        let resource = task.instance.and_then(|(block, _)| self.graph.resource(block));
        resource.is_some_and(|resource| resource.provisioners.iter().any(|provisioner| !provisioner.at_destroy))
    }

    fn provisioning(&self, task: &Task<'a>) -> Result<Option<Job<'a>>> {
        let is_created = matches!(task.job, Job::Write { .. }) && task.prior.is_none();
        let Some((block, at)) = task.instance.filter(|_| is_created && self.has_provisioners(task)) else {
            return Ok(None);
        };
        let Some((resource, entered)) = self.graph.resource(block).zip(self.entered.get(&block)) else {
            return Ok(None);
        };
        let instance = &entered.expanded.instances[at];
        let commands = self.evaluator.commands_at_create(&resource.provisioners, instance, &task.object.attrs)?;
        Ok(Some(Job::Provision(commands)))
    }

    fn check_postconditions(&mut self, task: &Task<'a>) -> Result<()> {
        let Some((block, at)) = task.instance else { return Ok(()) };
        let Some((resource, entered)) = self.graph.resource(block).zip(self.entered.get(&block)) else { return Ok(()) };
        self.evaluator.check_postconditions(resource, &entered.expanded.instances[at], &task.object.attrs)
    }
}

/// The first attribute that the provider left unknown, or made other than it `promised`.
fn attribute_against_plan(task: &Task<'_>, applied: &Applied, promised: &Value) -> Option<String> {
    let attrs = &applied.object.attrs;
    if let Some((name, _)) = attrs.entries().into_iter().flatten().find(|(_, value)| value.has_unknown()) {
        return Some(name.clone());
    }
    if applied.is_legacy || promised.is_unknown() {
        return None;
    }
    contradiction(&task.kind.schema.block, promised, attrs)
}

fn without_unknowns(object: Remote) -> Remote {
    if !object.attrs.has_unknown() {
        return object;
    }
    Remote { attrs: object.attrs.with_null_for(Value::is_unknown), ..object }
}
