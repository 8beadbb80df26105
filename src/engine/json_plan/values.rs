//! The tree of modules and resources that `planned_values`, `prior_state` and the JSON state share.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::masks::{Known, SensitiveMask, is_flagged};
use super::{edition_in, engine_version};
use crate::address::{Address, Key, Mode, ModulePath, ModuleStep};
use crate::config::Dialect;
use crate::engine::provider::ProviderSource;
use crate::engine::provider::{built_in_source, schema_of};
use crate::engine::state::State;
use crate::engine::target::AsText;
use crate::lang::{Data, Edition, Value};

#[derive(Serialize)]
pub struct Identity<'a> {
    pub address: AsText<&'a Address>,
    mode: &'static str,
    #[serde(rename = "type")]
    type_name: &'a str,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<Json>,
    provider_name: &'a str,
}

impl<'a> Identity<'a> {
    /// The types of a `main.json` have no `provider`.
    pub fn of(address: &'a Address, provider: Option<&'a ProviderSource>) -> Self {
        let built_in = || built_in_source(address).unwrap_or("unknown");
        Self {
            address: AsText(address),
            mode: mode_name(address.mode),
            type_name: &address.type_name,
            name: &address.name,
            index: address.key.as_ref().filter(|key| **key != Key::Any).map(key_json),
            provider_name: provider.map_or_else(built_in, ProviderSource::as_str),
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
    pub fn planned(identity: Identity<'a>, schema_version: u64, attrs: &'a Value, edition: Edition) -> Self {
        let built_in = schema_of(identity.address.0).filter(|_| edition == Edition::MainJson);
        Self {
            identity,
            schema_version: built_in.map_or(schema_version, |schema| schema.version),
            values: Known(attrs),
            sensitive_values: SensitiveMask(attrs, edition),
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
    outputs: BTreeMap<&'a str, OutputJson<'a>>,
    root_module: ModuleValues<'a>,
}

impl<'a> Values<'a> {
    pub fn new(
        outputs: BTreeMap<&'a str, OutputJson<'a>>,
        resources: impl Iterator<Item = ResourceValues<'a>>,
    ) -> Self {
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
    pub fn of(state: &'a State, dialect: Option<Dialect>) -> Option<Self> {
        let edition = edition_in(dialect);
        let resources = state.objects.iter().map(|(slot, object)| {
            let identity = Identity::of(&slot.address, object.provider().map(|provider| &provider.source));
            ResourceValues {
                depends_on: object.dependencies.iter().map(AsText).collect(),
                tainted: object.tainted,
                deposed_key: slot.deposed.as_deref(),
                ..ResourceValues::planned(identity, object.schema_version, &object.attrs, edition)
            }
        });
        let outputs = state.outputs.iter();
        let outputs =
            outputs.map(|(name, it)| (name.as_str(), OutputJson::new(&it.value, it.sensitive, edition))).collect();
        let values = Values::new(outputs, resources);
        let is_empty = state.objects.is_empty() && state.outputs.is_empty();
        (!is_empty).then_some(Self { format_version: "1.0", terraform_version: engine_version(dialect), values })
    }
}

/// An output that is partly unknown has no `value` and no `type`.
#[derive(Serialize)]
pub struct OutputJson<'a> {
    sensitive: bool,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a Value>,
}

impl<'a> OutputJson<'a> {
    pub fn new(value: &'a Value, sensitive: bool, edition: Edition) -> Self {
        let sensitive = sensitive || is_flagged(value.deep_mark(), edition);
        let value = Some(value).filter(|value| !value.has_unknown());
        let kind = value.map(|value| match edition {
            Edition::Terraform => json!(value.type_of()),
            Edition::MainJson => type_json(value),
        });
        Self { sensitive, kind, value }
    }
}

/// A `main.json` records no types, so they are told from the value.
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
