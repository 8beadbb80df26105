//! From the fields of a version 4 state to a [`State`]. What is not taken out of them is carried along.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::RESOURCE_FIELDS;
use crate::address::{Address, Key, Mode};
use crate::engine::provider::{Identity, ProviderAddress};
use crate::engine::state::{Details, Form, Object, OutputValue, Slot, State};
use crate::formats::state_v4::paths::{self, Step};
use crate::formats::state_v4::{self, Fields};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Mark, Type, Value};

pub fn state(mut fields: Fields) -> Result<State> {
    let mut state = State {
        lineage: fields.take("lineage")?.unwrap_or_default(),
        serial: fields.take("serial")?.unwrap_or_default(),
        outputs: take_outputs(&mut fields)?,
        ..State::default()
    };
    let mut without_objects = Vec::new();
    for stored in fields.take::<Vec<Fields>>("resources")?.unwrap_or_default() {
        let objects = resource(stored.clone())?;
        if objects.is_empty() {
            without_objects.push(stored);
        }
        for (slot, object) in objects {
            if state.objects.contains_key(&slot) {
                fail!("it lists {slot} twice");
            }
            state.objects.insert(slot, object);
        }
    }
    fields.set_some("resources", Some(without_objects).filter(|resources| !resources.is_empty()))?;
    Ok(State { carried: fields, ..state })
}

/// Leaves the other fields of each output in `state`.
pub fn take_outputs(state: &mut Fields) -> Result<BTreeMap<String, OutputValue>> {
    let mut stored: BTreeMap<String, Fields> = state.take("outputs")?.unwrap_or_default();
    let mut outputs = BTreeMap::new();
    for (name, fields) in &mut stored {
        outputs.insert(name.clone(), output(fields).at(format_args!("output.{name}"))?);
    }
    stored.retain(|_, fields| !fields.is_empty());
    state.set_some("outputs", Some(stored).filter(|stored| !stored.is_empty()))?;
    Ok(outputs)
}

fn output(fields: &mut Fields) -> Result<OutputValue> {
    let kind: Type = fields.take_required("type")?;
    let json: Box<RawValue> = fields.take("value")?.unwrap_or_default();
    let sensitive = fields.take("sensitive")?.unwrap_or(false);
    // The cause would name the keys of a value that may be secret.
    let value = Value::from_typed_json(&json, &kind).map_err(|_| error!("its value is not of its type"))?;
    Ok(OutputValue { value: value.marked(if sensitive { Mark::Sensitive } else { Mark::Plain }), sensitive })
}

pub fn resource(mut fields: Fields) -> Result<Vec<(Slot, Object)>> {
    let address = take_address(&mut fields).at("a resource")?;
    objects(&address, fields).at(&address)
}

pub fn take_address(resource: &mut Fields) -> Result<Address> {
    let mode = match resource.take_required::<String>("mode")?.as_str() {
        "managed" => Mode::Managed,
        "data" => Mode::Data,
        _ => fail!("`mode` is neither managed nor data"),
    };
    Ok(Address {
        module: resource.take::<String>("module")?.unwrap_or_default().parse().at("`module`")?,
        mode,
        type_name: resource.take_required("type")?,
        name: resource.take_required("name")?,
        key: None,
    })
}

fn objects(address: &Address, mut resource: Fields) -> Result<Vec<(Slot, Object)>> {
    let instances: Vec<Fields> = resource.take("instances")?.unwrap_or_default();
    if instances.is_empty() {
        return Ok(Vec::new());
    }
    if instances.iter().any(|instance| instance.raw("provider").is_some()) {
        fail!("plangate does not support a provider with `for_each`; use `tofu` here");
    }
    let provider: String = resource.take_required("provider")?;
    if !provider.contains("provider[") {
        fail!("its provider is named as before Terraform 0.13; apply once with a later Terraform or OpenTofu");
    }
    let provider = Arc::new(provider.parse()?);
    let slot_and_object = |mut instance: Fields| {
        instance.set_some(RESOURCE_FIELDS, Some(&resource).filter(|resource| !resource.is_empty()))?;
        let address = Address { key: take_key(&mut instance)?, ..address.clone() };
        let deposed = instance.take::<String>("deposed")?.filter(|key| !key.is_empty());
        Ok((Slot { address, deposed }, object(instance, &provider)?))
    };
    instances.into_iter().map(slot_and_object).collect()
}

fn take_key(instance: &mut Fields) -> Result<Option<Key>> {
    let key = |written: Json| match written {
        Json::String(name) => Ok(Key::Name(name)),
        other => other.as_u64().map(Key::Index).ok_or_else(|| error!("`index_key` is neither a string nor a position")),
    };
    instance.take("index_key")?.map(key).transpose()
}

fn object(mut instance: Fields, provider: &Arc<ProviderAddress>) -> Result<Object> {
    let tainted = match instance.take::<String>("status")?.as_deref() {
        None | Some("") => false,
        Some("tainted") => true,
        Some(_) => fail!("plangate knows no `status` but tainted; upgrade plangate"),
    };
    let dependencies = instance.take::<Vec<String>>("dependencies")?.unwrap_or_default();
    let dependencies = dependencies.iter().map(|text| text.parse().map(|address: Address| address.block()));
    let private = BASE64_STANDARD.decode(instance.take::<String>("private")?.unwrap_or_default());
    let private = private.map_err(|_| error!("`private` is not in base64"))?;
    let identity = take_identity(&mut instance)?;
    let (attrs, form) = take_attributes(&mut instance)?;
    Ok(Object {
        attrs,
        schema_version: instance.take("schema_version")?.unwrap_or(0),
        dependencies: dependencies.collect::<std::result::Result<_, _>>().at("`dependencies`")?,
        create_before_destroy: instance.take("create_before_destroy")?.unwrap_or(false),
        tainted,
        applied: None,
        terraform: Some(Arc::new(Details {
            provider: Arc::clone(provider),
            form,
            private,
            identity,
            carried: instance,
        })),
    })
}

/// Terraform writes a version even where there is no identity. That one is carried along.
fn take_identity(instance: &mut Fields) -> Result<Option<Identity>> {
    let Some(json) = instance.take::<Box<RawValue>>("identity")? else { return Ok(None) };
    let version = instance.take("identity_schema_version")?.unwrap_or(0);
    Ok(Some(Identity { version, value: Value::from_json(&json).at("`identity`")? }))
}

/// `sensitive_attributes` stays, as a plain path does not tell the key of a map from the name of an attribute.
fn take_attributes(instance: &mut Fields) -> Result<(Value, Form)> {
    let (json, is_flat): (Box<RawValue>, bool) = match instance.take("attributes")? {
        Some(json) => (json, false),
        None => match instance.take("attributes_flat")? {
            Some(json) => (json, true),
            None => (RawValue::from_string("{}".to_owned()).at("`attributes`")?, false),
        },
    };
    let steps: Vec<Vec<Step>> = instance.get("sensitive_attributes")?.unwrap_or_default();
    let sensitive: Vec<_> = steps.iter().map(|steps| paths::plain_path(steps)).collect();
    let plain = state_v4::plain_attributes(&json).at("`attributes`")?;
    if plain.entries().is_none() {
        fail!("`attributes` is not an object");
    }
    let attrs = plain.sensitive_at(&sensitive);
    Ok((attrs, Form::Stored { json: json.get().into(), is_flat, sensitive }))
}
