//! From a [`State`] to the fields of a version 4 state, spelt and ordered as the engines do.

use std::collections::{BTreeMap, HashSet};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde_json::value::RawValue;

use super::{RESOURCE_FIELDS, decode};
use crate::address::{Address, Key, Mode};
use crate::engine::state::{Details, Form, Object, OutputValue, Slot, State};
use crate::formats::state_v4::paths::{self, Step};
use crate::formats::state_v4::{Fields, order};
use crate::lang::Value;
use crate::lang::error::{At, Result, error};

/// The `terraform_version` of a new state: every engine from this one on reads it. An existing state keeps its own.
const OLDEST_READER: &str = "1.0.0";

/// Everything but the lineage and the serial.
pub fn content(state: &State) -> Result<Fields> {
    let mut fields = state.carried.clone();
    if fields.raw("terraform_version").is_none() {
        fields.set("terraform_version", OLDEST_READER)?;
    }
    fields.set("outputs", &outputs(state)?)?;
    fields.set("resources", &resources(state)?)?;
    fields.sort_like(order::STATE);
    Ok(fields)
}

fn outputs(state: &State) -> Result<BTreeMap<&str, Fields>> {
    let mut carried: BTreeMap<String, Fields> = state.carried.get("outputs")?.unwrap_or_default();
    let mut outputs = BTreeMap::new();
    for (name, OutputValue { value, sensitive }) in &state.outputs {
        let (mut fields, kind) = (carried.remove(name).unwrap_or_default(), value.type_of());
        fields.set("value", &value.typed_json(&kind))?;
        fields.set("type", &kind)?;
        fields.set_some("sensitive", sensitive.then_some(true))?;
        fields.sort_like(order::OUTPUT);
        outputs.insert(name.as_str(), fields);
    }
    Ok(outputs)
}

fn resources(state: &State) -> Result<Vec<Fields>> {
    let position = |address: &Address| (address.module.to_string(), address.resource());
    let mut resources = BTreeMap::new();
    for without_objects in state.carried.get::<Vec<Fields>>("resources")?.unwrap_or_default() {
        resources.insert(position(&decode::take_address(&mut without_objects.clone())?), without_objects);
    }
    let objects: Vec<_> = state.objects.iter().filter(|(slot, _)| slot.address.mode != Mode::Ephemeral).collect();
    for instances in objects.chunk_by(|(a, _), (b, _)| a.address.resource() == b.address.resource()) {
        if let [(first, _), ..] = instances {
            resources.insert(position(&first.address), resource(&first.address, instances)?);
        }
    }
    Ok(resources.into_values().collect())
}

/// The resource at `address`, with these objects.
pub fn resource(address: &Address, objects: &[(&Slot, &Object)]) -> Result<Fields> {
    let details: Vec<&Details> =
        objects.iter().map(|(slot, object)| details_of(slot, object)).collect::<Result<_>>()?;
    let carried = details.iter().find_map(|details| details.carried.get(RESOURCE_FIELDS).transpose());
    let mut fields: Fields = carried.transpose()?.unwrap_or_default();
    fields.set_some("module", (!address.module.is_root()).then(|| address.module.to_string()))?;
    fields.set("mode", if address.mode == Mode::Data { "data" } else { "managed" })?;
    fields.set("type", &address.type_name)?;
    fields.set("name", &address.name)?;
    // A resource has one provider. An object that this run has seen knows the latest.
    let latest = details.iter().find(|details| matches!(details.form, Form::Typed(_))).or(details.first());
    fields.set_some("provider", latest.map(|details| details.provider.to_string()))?;
    let instances =
        objects.iter().zip(&details).map(|((slot, object), details)| instance(slot, object, details).at(slot));
    fields.set("instances", &instances.collect::<Result<Vec<_>>>()?)?;
    fields.sort_like(order::RESOURCE);
    Ok(fields)
}

fn details_of<'a>(slot: &Slot, object: &'a Object) -> Result<&'a Details> {
    object.terraform.as_deref().ok_or_else(|| error!("{slot} has no provider; this is a bug in plangate"))
}

fn instance(slot: &Slot, object: &Object, details: &Details) -> Result<Fields> {
    let mut fields = details.carried.clone();
    fields.remove(RESOURCE_FIELDS);
    match &slot.address.key {
        Some(Key::Index(index)) => fields.set("index_key", index)?,
        Some(Key::Name(name)) => fields.set("index_key", name)?,
        _ => {}
    }
    fields.set_some("status", object.tainted.then_some("tainted"))?;
    fields.set_some("deposed", slot.deposed.as_ref())?;
    fields.set("schema_version", &object.schema_version)?;
    match &details.form {
        Form::Stored { json, is_flat, .. } => {
            let json: &RawValue = serde_json::from_str(json).at("its attributes are not JSON")?;
            fields.set(if *is_flat { "attributes_flat" } else { "attributes" }, json)?;
        }
        Form::Typed(kind) => {
            fields.remove("attributes_flat");
            fields.set("attributes", &object.attrs.typed_json(kind))?;
            set_sensitive_paths(&mut fields, &object.attrs)?;
        }
    }
    if let Some(identity) = &details.identity {
        fields.set("identity_schema_version", &identity.version)?;
        fields.set("identity", &identity.value)?;
    }
    fields.set_some("private", (!details.private.is_empty()).then(|| BASE64_STANDARD.encode(&details.private)))?;
    let mut dependencies: Vec<String> = object.dependencies.iter().map(ToString::to_string).collect();
    dependencies.sort();
    fields.set_some("dependencies", Some(dependencies).filter(|all| !all.is_empty()))?;
    fields.set_some("create_before_destroy", object.create_before_destroy.then_some(true))?;
    fields.sort_like(order::INSTANCE);
    Ok(fields)
}

/// OpenTofu writes the paths in any order, and another order is no change.
fn set_sensitive_paths(instance: &mut Fields, attrs: &Value) -> Result<()> {
    let paths = paths::sensitive_paths(attrs);
    let stored: Option<HashSet<Vec<Step>>> = instance.get("sensitive_attributes")?;
    if stored.is_some_and(|stored| stored.len() == paths.len() && paths.iter().all(|path| stored.contains(path))) {
        return Ok(());
    }
    instance.set("sensitive_attributes", &paths)
}
