//! The trait behind which every provider stands. It follows Terraform's provider protocol.
//!
//! A provider need not keep marks, nor redact its errors: the engine does both after every call.

use std::sync::Arc;
use std::time::SystemTime;

use super::schema::{Schema, SchemaKind};
use crate::engine::state::Object;
use crate::lang::Value;
use crate::lang::error::{Error, Result, fail};
use crate::lang::value::PathStep;

use super::{DeferralReason, ProviderSource};

/// An object as its provider sees it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Remote {
    pub attrs: Value,
    /// The provider's own notes, which the engine only hands on.
    pub private: Vec<u8>,
    pub identity: Option<Identity>,
    /// The provider cannot answer yet, so the rest is only its guess.
    pub deferred: Option<DeferralReason>,
}

impl From<Value> for Remote {
    fn from(attrs: Value) -> Self {
        Self { attrs, ..Self::default() }
    }
}

/// What names an object in its service. When it comes from a state, `value` is plain JSON.
#[derive(Debug, Clone, PartialEq)]
pub struct Identity {
    pub version: u64,
    pub value: Value,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ImportKey {
    Id(String),
    /// Of the type of the [`SchemaKind::Identity`] schema.
    Identity(Value),
}

impl ImportKey {
    pub fn id(&self) -> Option<&str> {
        if let Self::Id(id) = self { Some(id) } else { None }
    }
}

/// A create has a null `prior`, and a delete a null `proposed` and `config`.
pub struct PlanRequest<'a> {
    pub prior: &'a Remote,
    /// The arguments, with the computed attributes of `prior`.
    pub proposed: &'a Value,
    pub config: &'a Value,
    /// The module's `provider_meta`, or null.
    pub meta: &'a Value,
}

/// What a provider expects an apply to leave.
#[derive(Debug, Default)]
pub struct Planned {
    pub object: Remote,
    /// The attributes whose change needs a new object. A path stops at a set.
    pub requires_replace: Vec<Vec<PathStep>>,
    /// The provider is built on the old SDK, which cannot keep to a plan exactly.
    pub is_legacy: bool,
}

/// A create has a null `prior`, and a delete a null `planned` and `config`.
pub struct ApplyRequest<'a> {
    pub prior: &'a Value,
    pub planned: &'a Remote,
    pub config: &'a Value,
    pub meta: &'a Value,
}

/// An apply that fails may still leave an object.
#[derive(Debug, Default)]
pub struct Applied {
    /// Null if there is none, or if the provider did not say.
    pub object: Remote,
    pub error: Option<Error>,
    pub is_legacy: bool,
}

impl From<Result<Value>> for Applied {
    fn from(outcome: Result<Value>) -> Self {
        match outcome {
            Ok(attrs) => Self { object: attrs.into(), ..Self::default() },
            Err(error) => Self { error: Some(error), ..Self::default() },
        }
    }
}

/// What keeps an ephemeral resource open.
#[derive(Debug, Clone, Default)]
pub struct Lease {
    pub private: Vec<u8>,
    pub renew_at: Option<SystemTime>,
    /// Nothing was opened.
    pub deferred: Option<DeferralReason>,
}

/// Every call names its type by one of the provider's own schemas, and calls may come from many threads at once.
pub trait Provider: Send + Sync {
    /// `None` if the provider has no such type.
    fn schema(&self, kind: SchemaKind, name: &str) -> Result<Option<Arc<Schema>>>;

    /// For the error about a type that it does not have.
    fn type_names(&self, kind: SchemaKind) -> Vec<String>;

    /// Checks arguments, any of which may be unknown. Of a [`SchemaKind::Provider`] schema, they are its own.
    fn validate(&self, schema: &Schema, config: &Value) -> Result<()>;

    /// Lets it defer its answers from now on.
    fn allow_deferral(&self) {}

    /// Called at most once, and before any call that is about an object.
    fn configure(&self, _config: &Value) -> Result<()> {
        Ok(())
    }

    /// Brings a stored object, and its identity, to today's schema.
    fn upgrade_state(&self, schema: &Schema, stored: &Object) -> Result<Remote>;

    /// Makes an object of this type from a stored one of the type `from`.
    fn move_state(&self, schema: &Schema, from: (&ProviderSource, &str), _stored: &Object) -> Result<Remote> {
        fail!("an object of the type {} cannot become a {}", from.1, schema.name)
    }

    /// The object as it really is, or `None` if it is gone.
    fn read(&self, schema: &Schema, known: &Remote, meta: &Value) -> Result<Option<Remote>>;

    fn read_data(&self, schema: &Schema, _config: &Value, _meta: &Value) -> Result<Remote> {
        fail!("{} is no data source", schema.name)
    }

    /// Whether [`Self::plan`] is to be asked about deletes too.
    fn plans_deletes(&self) -> bool {
        false
    }

    fn plan(&self, schema: &Schema, request: &PlanRequest<'_>) -> Result<Planned>;

    fn apply(&self, schema: &Schema, request: &ApplyRequest<'_>) -> Applied;

    /// Enough of the object for [`Self::read`] to find it.
    fn import(&self, schema: &Schema, key: &ImportKey) -> Result<Remote>;

    /// Needs no [`Self::configure`]. The arguments are as they were written, not yet of the parameters' types.
    fn call_function(&self, name: &str, _arguments: &[Value]) -> Result<Value> {
        fail!("the provider has no function `{name}`")
    }

    fn open(&self, schema: &Schema, _config: &Value) -> Result<(Value, Lease)> {
        fail!("{} is no ephemeral resource", schema.name)
    }

    fn renew(&self, _schema: &Schema, _lease: &Lease) -> Result<Lease> {
        Ok(Lease::default())
    }

    fn close(&self, _schema: &Schema, _lease: &Lease) -> Result<()> {
        Ok(())
    }

    /// Lets the provider object to an action, any of whose arguments may be unknown.
    fn plan_action(&self, schema: &Schema, _config: &Value) -> Result<()> {
        fail!("{} is no action", schema.name)
    }

    fn invoke_action(&self, schema: &Schema, _config: &Value, _on_progress: &dyn Fn(String)) -> Result<()> {
        fail!("{} is no action", schema.name)
    }

    /// Asks it to end the calls that are under way. They still answer.
    fn stop(&self) {}

    /// The warnings since this was last called.
    fn take_warnings(&self) -> Vec<String> {
        Vec::new()
    }
}
