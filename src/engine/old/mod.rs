//! Providers, behind one trait that follows Terraform's provider protocol.
//!
//! A provider need not keep marks: the engine puts them back from the schema after every call.

mod local;

mod schema;
mod terraform_data;

pub use super::provider::{Root, RootedPath};
pub use schema::{Attribute, Role, Schema};

use crate::address::{Address, Mode};
use crate::lang::error::{Result, error, fail, suggestion};
use crate::lang::value::Value;

/// What a provider expects an apply to leave, and the attributes whose change needs a new object.
pub struct Planned {
    pub attrs: Value,
    pub requires_replace: Vec<&'static str>,
}

/// Every call names the resource type by one of the provider's own schemas.
pub trait Provider: Sync {
    fn schemas(&self) -> &'static [Schema];

    /// Checks arguments, any of which may be unknown.
    fn validate(&self, schema: &Schema, config: &Value) -> Result<()>;

    /// Brings stored attributes from the schema's `version` to today's.
    fn upgrade_state(&self, schema: &Schema, version: u64, attrs: &Value) -> Result<Value>;

    /// The object as it really is, or `None` if it is gone. For a data source, `known` holds its arguments.
    fn read(&self, schema: &Schema, known: &Value) -> Result<Option<Value>>;

    /// `proposed` holds the arguments, and the computed attributes of `prior`.
    fn plan(&self, schema: &Schema, prior: Option<&Value>, proposed: &Value) -> Result<Planned>;

    /// Creates when there is no `prior`, deletes when nothing is `planned`, and otherwise updates.
    fn apply(&self, schema: &Schema, prior: Option<&Value>, planned: Option<&Value>) -> Result<Option<Value>>;

    /// Enough attributes for `read` to find the object.
    fn import(&self, schema: &Schema, id: &str) -> Result<Value>;
}

/// The providers of one run, and the folder that they act under.
pub struct Providers {
    pub root: Root,
    pub all: Vec<Box<dyn Provider>>,
}

/// A resource type with the provider that serves it.
#[derive(Clone, Copy)]
pub struct ResourceType<'a> {
    pub schema: &'static Schema,
    pub provider: &'a dyn Provider,
}

impl Providers {
    pub fn built_in(root: Root) -> Self {
        Self { all: vec![Box::new(terraform_data::TerraformData), Box::new(local::Local(root.clone()))], root }
    }

    pub fn type_of(&self, address: &Address) -> Result<ResourceType<'_>> {
        let types = || {
            let all = self
                .all
                .iter()
                .flat_map(|it| it.schemas().iter().map(|schema| ResourceType { schema, provider: &**it }));
            all.filter(|it| it.schema.mode == address.mode)
        };
        types().find(|it| it.schema.name == address.type_name).ok_or_else(|| {
            let names: Vec<&str> = types().map(|it| it.schema.name).collect();
            let hint = suggestion(&address.type_name, names.iter().copied());
            let kind = if address.mode == Mode::Data { "data source" } else { "resource" };
            error!("the built-in engine has no {kind} type `{}`, only {}{hint}", address.type_name, names.join(", "))
        })
    }

    /// The path that a managed object occupies, if it has one and it is known.
    pub fn place_of(&self, address: &Address, attrs: &Value) -> Option<RootedPath> {
        let schema = self.type_of(address).ok()?.schema;
        self.root.place(attrs.get(schema.occupies?).as_str()?).ok()
    }
}

/// The schema of a built-in type, for callers that run no provider.
pub fn schema_of(address: &Address) -> Option<&'static Schema> {
    let mut all = terraform_data::SCHEMAS.iter().chain(local::SCHEMAS);
    all.find(|schema| schema.mode == address.mode && schema.name == address.type_name)
}

impl ResourceType<'_> {
    pub fn read(&self, known: &Value) -> Result<Option<Value>> {
        Ok(self.provider.read(self.schema, known)?.map(|found| self.schema.marked(&found, known)))
    }

    pub fn plan(&self, prior: Option<&Value>, config: &Value) -> Result<Planned> {
        let proposed = self.schema.propose(prior, config);
        let planned = self.provider.plan(self.schema, prior, &proposed)?;
        Ok(Planned { attrs: self.schema.marked(&planned.attrs, &proposed), ..planned })
    }

    pub fn write(&self, prior: Option<&Value>, planned: &Value) -> Result<Value> {
        match self.provider.apply(self.schema, prior, Some(planned))? {
            Some(made) => Ok(self.schema.marked(&made, planned)),
            None => fail!("the provider returned no object; this is a bug in the provider"),
        }
    }

    pub fn delete(&self, prior: &Value) -> Result<()> {
        match self.provider.apply(self.schema, Some(prior), None)? {
            Some(_) => fail!("the provider kept the object that it was to delete; this is a bug in the provider"),
            None => Ok(()),
        }
    }
}
