//! Validations, preconditions and postconditions.

use super::{Evaluator, Instance, InstanceId, InstanceScope};
use crate::address::ModulePath;
use crate::engine::config::{CheckBlock, Condition, Resource};
use crate::lang::Scope;
use crate::lang::error::{At, Result, fail};
use crate::lang::value::{Mark, Value};

/// The outcome of one list of conditions on one instance.
#[derive(Debug)]
pub struct Check {
    pub module: ModulePath,
    /// `var.NAME`, `output.NAME`, `check.NAME`, or a resource instance's address inside its module.
    pub subject: String,
    pub status: Status,
    pub problems: Vec<String>,
}

/// Ordered so that the status of several is the greatest of theirs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Pass,
    Unknown,
    Fail,
}

impl Evaluator<'_> {
    pub fn check_preconditions(&mut self, resource: &Resource, instance: &Instance) -> Result<()> {
        self.check_instance("precondition", &resource.lifecycle.preconditions, instance, None)
    }

    pub fn check_postconditions(&mut self, resource: &Resource, instance: &Instance, own: &Value) -> Result<()> {
        self.check_instance("postcondition", &resource.lifecycle.postconditions, instance, Some(own))
    }

    fn check_instance(
        &mut self,
        kind: &str,
        all: &[Condition],
        instance: &Instance,
        own: Option<&Value>,
    ) -> Result<()> {
        if all.is_empty() {
            return Ok(());
        }
        let outcome =
            judge(all, &InstanceScope { each: Some(&instance.each), own, ..self.scope(instance.module) }).at(kind)?;
        let subject = crate::address::Address { module: ModulePath::default(), ..instance.address.clone() };
        self.record(instance.module, kind, subject.to_string(), outcome)
    }

    /// `prefix` is `var` or `output`.
    pub(super) fn check_named(
        &mut self,
        module: InstanceId,
        prefix: &str,
        name: &str,
        all: &[Condition],
    ) -> Result<()> {
        if all.is_empty() {
            return Ok(());
        }
        let kind = if prefix == "var" { "validation" } else { "precondition" };
        let outcome = judge(all, &self.scope(module)).at(kind)?;
        self.record(module, kind, format!("{prefix}.{name}"), outcome)
    }

    /// A `check` block never stops a run.
    pub(super) fn check_assertions(&mut self, module: InstanceId, block: &CheckBlock) {
        let subject = format!("check.{}", block.name);
        let label = block.location.label(self.label(module, &subject));
        let outcome =
            judge(&block.assertions, &self.scope(module)).unwrap_or_else(|cause| (Status::Fail, vec![cause.0]));
        let recorded = self.record(module, "assertion", subject, outcome).at(label);
        self.warnings.extend(recorded.err().map(|error| error.0));
    }

    fn record(
        &mut self,
        module: InstanceId,
        kind: &str,
        subject: String,
        (status, problems): (Status, Vec<String>),
    ) -> Result<()> {
        let said = problems.join(" ");
        self.checks.push(Check { module: self.instances[module].path.clone(), subject, status, problems });
        if status == Status::Fail {
            fail!("{kind} failed: {said}");
        }
        Ok(())
    }
}

fn judge(conditions: &[Condition], scope: &dyn Scope) -> Result<(Status, Vec<String>)> {
    let (mut status, mut problems) = (Status::Pass, Vec::new());
    for condition in conditions {
        let holds = condition.holds.evaluate(scope)?;
        if holds.is_unknown() {
            status = status.max(Status::Unknown);
        } else if !holds.to_bool()? {
            status = Status::Fail;
            problems.push(match condition.message.evaluate(scope).at("error_message")? {
                message if message.deep_mark() != Mark::Plain => "(the message holds a sensitive value)".to_owned(),
                message => {
                    message.to_text().map_or_else(|_| message.to_string(), |text| text.trim().replace('\n', " "))
                }
            });
        }
    }
    Ok((status, problems))
}
