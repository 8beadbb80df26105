//! The part of a step that a provider or a provisioner does, with all that it needs.

use super::Operation;
use super::provisioner::Shell;
use crate::engine::config::ActionAddress;
use crate::engine::evaluate::Command;
use crate::engine::graph::NodeId;
use crate::engine::provider::{Applied, Remote, ResourceType, RootedPath, contradiction};
use crate::engine::state::{Object, Slot, Write};
use crate::engine::walk;
use crate::lang::Value;
use crate::lang::error::{At, Result, fail};
use crate::lang::value::{NULL, PathStep};

pub struct Task<'a> {
    pub job: Job<'a>,
    pub kind: ResourceType<'a>,
    pub slot: Slot,
    pub place: Option<RootedPath>,
    /// The object before an update or a delete.
    pub prior: Option<Object>,
    /// What is to be stored, with the values that the plan expects.
    pub object: Object,
    pub deposes: Option<String>,
    /// The block and the position of the instance in it.
    pub instance: Option<(NodeId, usize)>,
    /// Only the state changes: the object is as planned already, or its path is another object's now.
    pub skips_provider: bool,
    pub shell: &'a Shell<'a>,
}

pub enum Job<'a> {
    /// A create or an update.
    Write {
        arguments: Value,
        ignored: &'a [Vec<PathStep>],
    },
    /// With the provisioners that run first.
    Delete(Vec<Command>),
    Read(Value),
    Open(Value),
    /// Follows a create.
    Provision(Vec<Command>),
    Invoke {
        action: &'a ActionAddress,
        arguments: Value,
    },
}

/// What came of a task.
#[derive(Default)]
pub struct Done {
    pub applied: Applied,
    /// What the provider said just before that it would make.
    pub promised: Value,
}

impl From<Value> for Done {
    fn from(attrs: Value) -> Self {
        Self { applied: Ok(attrs).into(), promised: Value::unknown() }
    }
}

impl Task<'_> {
    /// `None` for what is no change of the plan.
    pub fn operation(&self) -> Option<Operation> {
        match self.job {
            Job::Write { .. } if self.prior.is_some() => Some(Operation::Update),
            Job::Write { .. } | Job::Provision(_) => Some(Operation::Create),
            Job::Delete(_) => Some(Operation::Delete),
            Job::Read(_) => Some(Operation::Read),
            Job::Invoke { .. } => Some(Operation::Invoke),
            Job::Open(_) => None,
        }
    }

    pub fn touches_the_world(&self) -> bool {
        !self.kind.schema.built_in.state_only && !self.skips_provider
    }

    /// Paths that were unknown when the steps were ordered may turn out to overlap those of running steps.
    pub fn clashes_with<'b>(&self, mut running: impl Iterator<Item = &'b RootedPath>) -> bool {
        let Some(ours) = &self.place else { return false };
        running.any(|theirs| ours == theirs || ours.contains(theirs) || theirs.contains(ours))
    }

    pub fn write(&self, object: Object) -> Write {
        Write { slot: self.slot.clone(), object, deposes: self.deposes.clone() }
    }

    /// Plans the object again, now that everything it refers to is known, and holds that to the plan.
    pub fn plan_again(&self, arguments: &Value, ignored: &[Vec<PathStep>]) -> Result<Remote> {
        self.kind.validate(arguments)?;
        let prior = self.prior.as_ref().map(Object::remote).unwrap_or_default();
        let planned = self.kind.plan(&prior, arguments, ignored)?;
        let contradicted = contradiction(&self.kind.schema.block, &self.object.attrs, &planned.object.attrs);
        let forcing = planned.requires_replace.first().and_then(|path| Some(path.first()?.as_name()?.to_owned()));
        match contradicted.or(forcing) {
            Some(name) => fail!("`{name}` is no longer what the plan showed, so it was not applied"),
            None => Ok(planned.object),
        }
    }

    fn create_or_update(&self, arguments: &Value, ignored: &[Vec<PathStep>]) -> Result<Done> {
        let prior = self.prior.as_ref().map_or(&NULL, |prior| &prior.attrs);
        let planned = match self.kind.plans_at_once() {
            true => self.object.remote(),
            false => self.plan_again(arguments, ignored)?,
        };
        let promised = planned.attrs.clone();
        if !prior.is_null() && prior.same(&promised) && !self.kind.schema.built_in.state_only {
            let unchanged = Remote { attrs: promised, ..self.prior.as_ref().map(Object::remote).unwrap_or_default() };
            return Ok(Done {
                applied: Applied { object: unchanged, ..Applied::default() },
                promised: Value::unknown(),
            });
        }
        let config = self.kind.config_ignoring(ignored, prior, arguments);
        Ok(Done { applied: self.kind.apply(prior, &planned, &config), promised })
    }

    fn delete(&self, commands: &[Command]) -> Result<Done> {
        let prior = self.prior.as_ref().map(Object::remote).unwrap_or_default();
        self.shell.run_all(&self.slot, commands)?;
        let planned = self.kind.plan_delete(&prior)?;
        Ok(Done { applied: self.kind.apply(&prior.attrs, &planned, &NULL), ..Done::default() })
    }
}

impl walk::Task for Task<'_> {
    type Answer = Done;

    fn run(&self) -> Result<Done> {
        match &self.job {
            _ if self.skips_provider => Ok(self.object.attrs.clone().into()),
            Job::Write { arguments, ignored } => self.create_or_update(arguments, ignored),
            Job::Delete(commands) => self.delete(commands),
            Job::Read(arguments) => {
                self.kind.validate(arguments).and_then(|()| self.kind.read_data(arguments)).map(Done::from)
            }
            Job::Open(arguments) => {
                self.kind.validate(arguments)?;
                self.kind.open(&self.slot.address, arguments).map(Done::from)
            }
            Job::Invoke { action, arguments } => {
                let report = |line| self.shell.report(&self.slot, action.to_string(), line);
                report("Started".to_owned());
                self.kind.invoke_action(arguments, &report).at(action).map(|()| Done::default())
            }
            Job::Provision(commands) => self.shell.run_all(&self.slot, commands).map(|()| Done::default()),
        }
    }

    fn is_quick(&self) -> bool {
        let runs_commands =
            matches!(&self.job, Job::Delete(commands) | Job::Provision(commands) if !commands.is_empty());
        !self.touches_the_world() && !runs_commands
    }
}
