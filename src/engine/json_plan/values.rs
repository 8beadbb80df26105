//! The tree of modules and resources that `planned_values`, `prior_state` and the JSON state share.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::TERRAFORM_VERSION;
use super::masks::{Known, SensitiveMask};
use crate::address::{Address, Key, Mode, ModulePath, ModuleStep};
use crate::engine::old::schema_of;
use crate::engine::state::State;
use crate::engine::target::AsText;
use crate::lang::value::{Data, Mark, Value};

#[derive(Serialize)]
pub struct Identity<'a> {
    address: AsText<&'a Address>,
    mode: &'static str,
    #[serde(rename = "type")]
    type_name: &'a str,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<Json>,
    provider_name: &'static str,
}

impl<'a> Identity<'a> {
    pub fn of(address: &'a Address) -> Self {
        Self {
            address: AsText(address),
            mode: mode_name(address.mode),
            type_name: &address.type_name,
            name: &address.name,
            index: address.key.as_ref().map(key_json),
            provider_name: schema_of(address).map_or("unknown", |schema| schema.provider),
        }
    }
}

pub fn mode_name(mode: Mode) -> &'static str {
    if mode == Mode::Data { "data" } else { "managed" }
}

pub fn key_json(key: &Key) -> Json {
    match key {
        Key::Index(index) => json!(index),
        Key::Name(name) => json!(name),
        Key::Any => Json::Null,
    }
}

#[derive(Serialize)]
pub struct ResourceValues<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    schema_version: u64,
    values: Known<'a>,
    sensitive_values: SensitiveMask<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    depends_on: Vec<AsText<&'a Address>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    tainted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    deposed_key: Option<&'a str>,
}

impl<'a> ResourceValues<'a> {
    pub fn planned(address: &'a Address, attrs: &'a Value) -> Self {
        Self {
            identity: Identity::of(address),
            schema_version: schema_of(address).map_or(0, |schema| schema.version),
            values: Known(attrs),
            sensitive_values: SensitiveMask(attrs),
            depends_on: Vec::new(),
            tainted: false,
            deposed_key: None,
        }
    }
}

#[derive(Default, Serialize)]
struct ModuleValues<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resources: Vec<ResourceValues<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", serialize_with = "without_keys")]
    child_modules: BTreeMap<&'a ModuleStep, ModuleValues<'a>>,
}

fn without_keys<K, V: Serialize, S: Serializer>(map: &BTreeMap<K, V>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(map.values())
}

#[derive(Serialize)]
pub struct Values<'a> {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    outputs: BTreeMap<&'a str, Json>,
    root_module: ModuleValues<'a>,
}

impl<'a> Values<'a> {
    pub fn new(outputs: BTreeMap<&'a str, Json>, resources: impl Iterator<Item = ResourceValues<'a>>) -> Self {
        let mut root_module = ModuleValues::default();
        for resource in resources {
            let steps = &resource.identity.address.0.module.0;
            let module = steps.iter().enumerate().fold(&mut root_module, |module, (depth, step)| {
                let address = || Some(ModulePath(steps[..=depth].to_vec()).to_string());
                module
                    .child_modules
                    .entry(step)
                    .or_insert_with(|| ModuleValues { address: address(), ..Default::default() })
            });
            module.resources.push(resource);
        }
        Self { outputs, root_module }
    }
}

#[derive(Serialize)]
pub struct StateValues<'a> {
    format_version: &'static str,
    terraform_version: &'static str,
    values: Values<'a>,
}

impl<'a> StateValues<'a> {
    /// `None` for an empty state.
    pub fn of(state: &'a State) -> Option<Self> {
        let resources = state.objects.iter().map(|(slot, object)| ResourceValues {
            depends_on: object.dependencies.iter().map(AsText).collect(),
            tainted: object.tainted,
            deposed_key: slot.deposed.as_deref(),
            ..ResourceValues::planned(&slot.address, &object.attrs)
        });
        let outputs =
            state.outputs.iter().map(|(name, it)| (name.as_str(), output_json(&it.value, it.sensitive))).collect();
        let values = Values::new(outputs, resources);
        let is_empty = state.objects.is_empty() && state.outputs.is_empty();
        (!is_empty).then_some(Self { format_version: "1.0", terraform_version: TERRAFORM_VERSION, values })
    }
}

/// An output that is partly unknown has no `value` and no `type`.
pub fn output_json(value: &Value, sensitive: bool) -> Json {
    let sensitive = sensitive || value.deep_mark() != Mark::Plain;
    match value.has_unknown() {
        true => json!({"sensitive": sensitive}),
        false => json!({"sensitive": sensitive, "type": type_json(value), "value": value}),
    }
}

fn type_json(value: &Value) -> Json {
    match &value.data {
        Data::Null(_) | Data::Unknown(_) => json!("dynamic"),
        Data::Bool(_) => json!("bool"),
        Data::Number(_) => json!("number"),
        Data::String(_) => json!("string"),
        Data::List(items) | Data::Tuple(items) => json!(["tuple", items.iter().map(type_json).collect::<Json>()]),
        Data::Set(items) => json!(["set", items.first().map_or(json!("dynamic"), type_json)]),
        Data::Map(entries) | Data::Object(entries) => {
            json!(["object", entries.iter().map(|(key, it)| (key.clone(), type_json(it))).collect::<Json>()])
        }
    }
}
