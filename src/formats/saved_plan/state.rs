//! From the `tfstate` member, which is a state of version 4, to the JSON plan's `prior_state`.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::SavedPlanError;
use super::error::Unknown;
use super::json::{Known, Mask, Part, part};
use super::providers::{Providers, source_address};
use crate::address::{Address, Key, Mode};
use crate::config::Dialect;
use crate::value::{AttrPath, DEEPEST, Entries, Kind, Step, Value, ValueError};

const VERSION: u64 = 4;
const INVALID: SavedPlanError = SavedPlanError::Damaged("its `tfstate` is not a valid state");

#[derive(Deserialize)]
struct State<'a> {
    version: u64,
    #[serde(borrow, default)]
    outputs: Option<&'a RawValue>,
    #[serde(borrow, default)]
    resources: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Resource<'a> {
    #[serde(default)]
    module: String,
    mode: String,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    provider: String,
    #[serde(borrow)]
    instances: Vec<Instance<'a>>,
}

#[derive(Deserialize)]
struct Instance<'a> {
    index_key: Option<IndexKey>,
    status: Option<String>,
    deposed: Option<String>,
    #[serde(borrow)]
    attributes: Option<&'a RawValue>,
    #[serde(borrow)]
    sensitive_attributes: Option<&'a RawValue>,
    #[serde(borrow)]
    dependencies: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum IndexKey {
    Index(u64),
    Name(String),
}

#[derive(Serialize)]
pub struct PriorState<'a> {
    values: Values<'a>,
}

#[derive(Serialize)]
struct Values<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    outputs: Option<&'a RawValue>,
    root_module: Objects,
}

/// Every object is listed in the root module, under its whole address.
#[derive(Serialize)]
struct Objects {
    resources: Vec<Part>,
}

#[derive(Serialize)]
struct Object<'a> {
    address: String,
    mode: &'a str,
    #[serde(rename = "type")]
    type_name: &'a str,
    provider_name: Option<&'a str>,
    deposed_key: Option<&'a str>,
    tainted: bool,
    values: Known<'a>,
    sensitive_values: Mask,
    depends_on: Option<&'a RawValue>,
}

pub fn prior_state<'a>(
    tfstate: &'a [u8],
    providers: &Providers,
    dialect: Dialect,
) -> Result<PriorState<'a>, SavedPlanError> {
    let state: State<'a> = serde_json::from_slice(tfstate).map_err(|_| INVALID)?;
    if state.version != VERSION {
        return Err(Unknown::State(state.version).into());
    }
    let stored: Vec<Resource<'a>> =
        serde_json::from_str(state.resources.map_or("[]", RawValue::get)).map_err(|_| INVALID)?;
    let mut resources = Vec::new();
    for resource in &stored {
        for instance in &resource.instances {
            resources.push(object(resource, instance, providers, dialect)?);
        }
    }
    Ok(PriorState { values: Values { outputs: state.outputs, root_module: Objects { resources } } })
}

fn object(
    resource: &Resource<'_>,
    instance: &Instance<'_>,
    providers: &Providers,
    dialect: Dialect,
) -> Result<Part, SavedPlanError> {
    let address = Address {
        module: resource.module.parse()?,
        mode: Mode::from_keyword(&resource.mode).unwrap_or_default(),
        type_name: resource.type_name.as_str().into(),
        name: resource.name.as_str().into(),
        key: instance.index_key.as_ref().map(|key| match key {
            IndexKey::Index(index) => Key::Index(*index),
            IndexKey::Name(name) => Key::Name(name.clone()),
        }),
    };
    let values = instance.attributes.map(|raw| without_wrappers(raw, 0)).transpose()?.unwrap_or_default();
    let stored_paths = instance.sensitive_attributes.map(Value::open).transpose()?.unwrap_or_default();
    let declared = providers.resource(&resource.provider, &address).sensitive_paths(&values, dialect);
    part(&Object {
        address: address.to_string(),
        mode: &resource.mode,
        type_name: &resource.type_name,
        provider_name: source_address(&resource.provider),
        deposed_key: instance.deposed.as_deref(),
        tainted: instance.status.as_deref() == Some("tainted"),
        values: Known(&values),
        sensitive_values: Mask::of_paths(&values, stored_paths.items().iter().map(path).chain(declared)),
        depends_on: instance.dependencies,
    })
}

/// A step names an attribute, or holds a key together with its type. A step into a set ends the path at the set.
fn path(steps: &Value<'_>) -> AttrPath {
    let step = |step: &Value<'_>| {
        let named = step.get("value");
        match named.entry("value").unwrap_or(named).kind() {
            Kind::String(key) => Some(Step::Key(key.to_string())),
            Kind::Number(digits) => digits.parse().ok().map(Step::Index),
            _ => None,
        }
    };
    AttrPath(steps.items().iter().map_while(step).collect())
}

/// Where the schema allows any type, the state has `{"value": ..., "type": ...}`.
///
/// The order tells that from an ordinary object with these two keys, since the engines write an object's keys sorted.
fn without_wrappers(raw: &RawValue, depth: usize) -> Result<Value<'_>, SavedPlanError> {
    let json = raw.get();
    if !json.contains("\"value\"") || !json.contains("\"type\"") || json.starts_with('"') {
        return Ok(Value::open(raw)?);
    }
    if depth > DEEPEST {
        return Err(ValueError::TooDeep.into());
    }
    let Some(inside) = json.strip_prefix('{') else {
        let items: Vec<&RawValue> = serde_json::from_str(json).map_err(|_| INVALID)?;
        let items = items.into_iter().map(|item| without_wrappers(item, depth + 1));
        return Ok(Kind::List(items.collect::<Result<_, _>>()?).into());
    };
    let Entries::<&RawValue>(entries) = serde_json::from_str(json).map_err(|_| INVALID)?;
    if let [(first, _), (_, wrapped)] = entries.as_slice()
        && first == "type"
        && inside.trim_start().starts_with("\"value\"")
    {
        return without_wrappers(wrapped, depth + 1);
    }
    let entries = entries.into_iter().map(|(key, entry)| Ok((key, without_wrappers(entry, depth + 1)?)));
    Ok(Kind::Map(entries.collect::<Result<_, SavedPlanError>>()?).into())
}
