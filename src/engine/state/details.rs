//! What Terraform's state records of an object, beyond what that of a `main.json` does.

use std::sync::Arc;

use super::{Carried, Object};
use crate::engine::provider::{Identity, ProviderAddress, Remote};
use crate::lang::error::{Result, error, fail};
use crate::lang::value::PathStep;
use crate::lang::{Type, Value};

#[derive(Debug, Clone, PartialEq)]
pub struct Details {
    pub provider: Arc<ProviderAddress>,
    pub form: Form,
    pub private: Vec<u8>,
    pub identity: Option<Identity>,
    /// The instance's other fields.
    pub carried: Carried,
}

/// How far an object's `attrs` have been decoded.
#[derive(Debug, Clone, PartialEq)]
pub enum Form {
    /// As read from the state. Until a provider has seen it, `attrs` is only good for showing.
    Stored {
        /// The `attributes`, or the `attributes_flat` of Terraform 0.11.
        json: Arc<str>,
        is_flat: bool,
        sensitive: Vec<Vec<PathStep>>,
    },
    /// `attrs` is of this type, which is the schema's and so may leave some attributes open.
    Typed(Type),
}

impl Object {
    pub fn provider(&self) -> Option<&Arc<ProviderAddress>> {
        self.terraform.as_ref().map(|details| &details.provider)
    }

    /// Whether OpenTofu has noted a `destroy = false`, by which it forgets the object instead of deleting it.
    pub fn is_never_destroyed(&self) -> bool {
        self.terraform.as_ref().is_some_and(|details| details.carried.get("skip_destroy") == Ok(Some(true)))
    }

    /// The object as its provider last gave it.
    pub fn remote(&self) -> Remote {
        let details = self.terraform.as_deref();
        Remote {
            attrs: self.attrs.clone(),
            private: details.map(|details| details.private.clone()).unwrap_or_default(),
            identity: details.and_then(|details| details.identity.clone()),
            deferred: None,
        }
    }

    /// The attributes as a value of the type `kind`, for the built-in types, which decode their own state.
    pub fn attrs_as(&self, kind: &Type) -> Result<Value> {
        match self.terraform.as_ref().map(|details| &details.form) {
            Some(Form::Stored { is_flat: true, .. }) => {
                fail!("its attributes are in the form of Terraform 0.11; apply once with Terraform or OpenTofu")
            }
            Some(Form::Stored { json, sensitive, .. }) => {
                let typed = serde_json::from_str(json).ok().and_then(|json| Value::from_typed_json(json, kind).ok());
                let typed = typed.ok_or_else(|| error!("its attributes in the state are not those of its type"))?;
                Ok(typed.sensitive_at(sensitive))
            }
            _ => Ok(self.attrs.clone()),
        }
    }
}
