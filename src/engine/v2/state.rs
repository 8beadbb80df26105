//! The prior state inside a saved plan, with all that writing it back as Terraform's needs.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::is_default;
use super::tables::{Reader, Writer, entry};
use super::value::{StoredBytes, StoredPath, StoredValue};
use crate::address::Address;
use crate::engine::provider::Identity;
use crate::engine::state::{Carried, Details, Form, Object, OutputValue, Slot, State};
use crate::engine::target::AsText;
use crate::lang::error::{Result, error};

#[derive(Serialize, Deserialize)]
pub struct StoredState {
    lineage: String,
    serial: u64,
    objects: Vec<StoredObject>,
    outputs: BTreeMap<String, StoredOutput>,
    #[serde(default, skip_serializing_if = "is_default")]
    carried: Carried,
}

#[derive(Serialize, Deserialize)]
struct StoredOutput {
    value: StoredValue,
    sensitive: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredObject {
    address: AsText<Address>,
    #[serde(default, skip_serializing_if = "is_default")]
    deposed: Option<String>,
    provider: usize,
    attrs: StoredValue,
    form: StoredForm,
    dependencies: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    schema_version: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    create_before_destroy: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    tainted: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    private: StoredBytes,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    identity: Option<StoredIdentity>,
    #[serde(default, skip_serializing_if = "is_default")]
    carried: Carried,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredForm {
    /// No provider has seen it, as when it is outside the targets.
    Stored { json: Arc<str>, is_flat: bool, sensitive: Vec<StoredPath> },
    /// The position of its schema's type.
    Typed(usize),
}

#[derive(Serialize, Deserialize)]
struct StoredIdentity {
    version: u64,
    value: StoredValue,
}

impl<'a> Writer<'a> {
    pub fn state(&mut self, state: &'a State) -> Result<StoredState> {
        let objects = state.objects.iter().map(|(slot, object)| self.object(slot, object)).collect::<Result<_>>()?;
        let mut outputs = BTreeMap::new();
        for (name, OutputValue { value, sensitive }) in &state.outputs {
            outputs.insert(name.clone(), StoredOutput { value: self.value(value)?, sensitive: *sensitive });
        }
        let (lineage, carried) = (state.lineage.clone(), state.carried.clone());
        Ok(StoredState { lineage, serial: state.serial, objects, outputs, carried })
    }

    fn object(&mut self, slot: &Slot, object: &'a Object) -> Result<StoredObject> {
        let details = object.terraform.as_deref().ok_or_else(|| error!("{slot} has no provider"))?;
        let form = match &details.form {
            Form::Stored { json, is_flat, sensitive } => StoredForm::Stored {
                json: Arc::clone(json),
                is_flat: *is_flat,
                sensitive: sensitive.iter().map(StoredPath::new).collect(),
            },
            Form::Typed(kind) => StoredForm::Typed(self.type_position(kind)?),
        };
        let identity = match &details.identity {
            Some(Identity { version, value }) => Some(StoredIdentity { version: *version, value: self.value(value)? }),
            None => None,
        };
        Ok(StoredObject {
            address: AsText(slot.address.clone()),
            deposed: slot.deposed.clone(),
            provider: self.providers.position(&details.provider),
            attrs: self.value(&object.attrs)?,
            form,
            dependencies: self.dependencies.position(&object.dependencies),
            schema_version: object.schema_version,
            create_before_destroy: object.create_before_destroy,
            tainted: object.tainted,
            private: StoredBytes::new(&details.private),
            identity,
            carried: details.carried.clone(),
        })
    }
}

impl Reader {
    pub fn state(&self, stored: StoredState) -> Result<State> {
        let objects = stored.objects.into_iter().map(|object| self.object(object)).collect::<Result<_>>()?;
        let mut outputs = BTreeMap::new();
        for (name, StoredOutput { value, sensitive }) in stored.outputs {
            outputs.insert(name, OutputValue { value: self.value(value)?, sensitive });
        }
        let StoredState { lineage, serial, carried, .. } = stored;
        Ok(State { lineage, serial, objects, outputs, carried, ..State::default() })
    }

    fn object(&self, stored: StoredObject) -> Result<(Slot, Object)> {
        let form = match stored.form {
            StoredForm::Stored { json, is_flat, sensitive } => {
                Form::Stored { json, is_flat, sensitive: sensitive.into_iter().map(StoredPath::open).collect() }
            }
            StoredForm::Typed(kind) => Form::Typed(entry(&self.types, kind)?.clone()),
        };
        let identity = match stored.identity {
            Some(StoredIdentity { version, value }) => Some(Identity { version, value: self.value(value)? }),
            None => None,
        };
        let details = Details {
            provider: Arc::clone(entry(&self.providers, stored.provider)?),
            form,
            private: stored.private.open()?,
            identity,
            carried: stored.carried,
        };
        let object = Object {
            attrs: self.value(stored.attrs)?,
            schema_version: stored.schema_version,
            dependencies: Arc::clone(entry(&self.dependencies, stored.dependencies)?),
            create_before_destroy: stored.create_before_destroy,
            tainted: stored.tainted,
            applied: None,
            terraform: Some(Arc::new(details)),
        };
        Ok((Slot { address: stored.address.0, deposed: stored.deposed }, object))
    }
}
