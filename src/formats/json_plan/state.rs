//! The plan's `prior_state`: what exists once the refresh, moves and imports are done.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::PlanError;
use super::sides::{open_mask, open_masked};
use super::wire::{OrDefault, Tolerant};
use crate::address::{Address, Key, Mode};
use crate::value::{Borrowed, Entries, Kind, RawJson, Value};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct State<'a> {
    #[serde(with = "OrDefault")]
    values: Values<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Values<'a> {
    outputs: Entries<'a, Output<'a>>,
    root_module: Module<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Output<'a> {
    sensitive: bool,
    value: Option<RawJson<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Module<'a> {
    address: Option<Borrowed<'a>>,
    #[serde(with = "OrDefault")]
    resources: Box<[StateObject<'a>]>,
    #[serde(with = "OrDefault")]
    child_modules: Vec<Module<'a>>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredMode {
    Managed,
    Data,
    #[default]
    #[serde(other)]
    Other,
}

/// One object or data source. Nothing in it is parsed until asked for.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct StateObject<'a> {
    #[serde(borrow)]
    address: Cow<'a, str>,
    mode: StoredMode,
    #[serde(borrow, rename = "type")]
    pub type_name: Cow<'a, str>,
    index: Option<RawJson<'a>>,
    deposed_key: Option<IgnoredAny>,
    pub tainted: bool,
    pub values: Option<RawJson<'a>>,
    pub sensitive_values: Option<RawJson<'a>>,
    depends_on: Option<RawJson<'a>>,
}

impl<'a> State<'a> {
    pub fn sensitive_outputs(&self) -> Vec<RawJson<'a>> {
        self.values
            .outputs
            .iter()
            .filter(|(_, output)| output.sensitive)
            .filter_map(|(_, output)| output.value)
            .collect()
    }

    pub fn into_objects(self) -> StateObjects<'a> {
        let (mut by_module, mut modules) = (Vec::new(), vec![self.values.root_module]);
        while let Some(mut module) = modules.pop() {
            if let Some(Borrowed(prefix)) = &module.address {
                // Terraform 0.12 wrote addresses relative to their module.
                for object in module.resources.iter_mut().filter(|object| !object.address.starts_with("module.")) {
                    object.address = format!("{prefix}.{}", object.address).into();
                }
            }
            by_module.push(module.resources);
            modules.extend(module.child_modules.into_iter().rev());
        }
        StateObjects(by_module)
    }
}

/// A plan's `planned_values`, which have the shape of a state's values.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct PlannedValues<'a> {
    outputs: Tolerant<Entries<'a, Output<'a>>>,
    root_module: Tolerant<Module<'a>>,
}

impl<'a> PlannedValues<'a> {
    pub fn has_root_module(&self) -> bool {
        !matches!(self.root_module, Tolerant::Absent)
    }

    pub fn into_objects(self) -> Result<StateObjects<'a>, PlanError> {
        let values = Values { outputs: self.outputs.into_result()?, root_module: self.root_module.into_result()? };
        Ok(State { values }.into_objects())
    }
}

/// Left in the lists that they were read into, since joining those would hold each object twice.
pub struct StateObjects<'a>(Vec<Box<[StateObject<'a>]>>);

impl<'a> StateObjects<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &StateObject<'a>> {
        self.0.iter().flatten()
    }

    pub fn managed(&self) -> impl Iterator<Item = &StateObject<'a>> {
        self.iter().filter(|object| object.is_managed())
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }
}

impl<'a> StateObject<'a> {
    pub fn is_managed(&self) -> bool {
        self.mode == StoredMode::Managed
    }

    pub fn is_deposed(&self) -> bool {
        self.deposed_key.is_some()
    }

    pub fn address(&self) -> Option<Address> {
        let mut address: Address = self.address.parse().ok()?;
        // Terraform 0.12 left the key, and sometimes `data.`, out of the address.
        if address.key.is_none()
            && let Some(raw) = self.index
            && let Ok(index) = Value::open(raw)
        {
            let number = || index.as_text()?.parse().ok().map(Key::Index);
            address.key = index.as_str().map(|name| Key::Name(name.to_owned())).or_else(number);
        }
        if self.mode == StoredMode::Data {
            address.mode = Mode::Data;
        }
        Some(address)
    }

    /// The attributes with their marks, parsed anew on each call. Unknown if they are past the limits.
    pub fn values(&self) -> Value<'a> {
        let values = open_mask(self.sensitive_values).and_then(|mask| open_masked(self.values, None, &[mask]));
        values.unwrap_or(Kind::Unknown.into())
    }

    /// The blocks that the object depended on, directly or not, when it was last applied.
    pub fn depends_on(&self) -> Vec<Address> {
        let listed = self.depends_on.and_then(|raw| Value::open(raw).ok()).unwrap_or_default();
        listed.items().iter().filter_map(|item| item.as_str()?.parse().ok()).collect()
    }
}
