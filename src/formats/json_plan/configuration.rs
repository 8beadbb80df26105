//! The plan's `configuration`: modules and blocks, with their expressions left raw.
//!
//! It has no locals, dynamic blocks, lifecycle or positions, and its constants are never masked.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer};

use super::wire::OrDefault;
use crate::address::{Address, Mode};
use crate::value::{Borrowed, Entries, RawJson, Value};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Configuration<'a> {
    pub provider_config: Entries<'a, ProviderConfig<'a>>,
    pub root_module: ConfigModule<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ProviderConfig<'a> {
    pub expressions: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ConfigModule<'a> {
    /// Sorted by type and name.
    #[serde(deserialize_with = "sorted")]
    pub resources: Vec<ConfigResource<'a>>,
    pub outputs: Entries<'a, ConfigOutput<'a>>,
    pub variables: Entries<'a, ConfigVariable<'a>>,
    pub module_calls: Entries<'a, ModuleCall<'a>>,
}

#[derive(Deserialize)]
#[serde(from = "WrittenResource<'a>", bound(deserialize = "'de: 'a"))]
pub struct ConfigResource<'a> {
    pub mode: Mode,
    pub type_name: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub provider_config_key: Cow<'a, str>,
    pub expressions: Raw<'a>,
    /// Boxed, since a large plan has many blocks and few of them have any.
    meta_arguments: Option<Box<MetaArguments<'a>>>,
}

#[derive(Clone, Copy, Default)]
pub struct MetaArguments<'a> {
    pub count: Raw<'a>,
    pub for_each: Raw<'a>,
    pub depends_on: Raw<'a>,
    pub provisioners: Raw<'a>,
}

impl<'a> From<WrittenResource<'a>> for ConfigResource<'a> {
    fn from(written: WrittenResource<'a>) -> Self {
        let WrittenResource { mode, type_name, name, provider_config_key, expressions, .. } = written;
        let WrittenResource {
            count_expression: count, for_each_expression: for_each, depends_on, provisioners, ..
        } = written;
        let has_any = [count, for_each, depends_on, provisioners].iter().any(|raw| raw.0.is_some());
        let meta_arguments = has_any.then(|| Box::new(MetaArguments { count, for_each, depends_on, provisioners }));
        Self { mode, type_name, name, provider_config_key, expressions, meta_arguments }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct WrittenResource<'a> {
    #[serde(deserialize_with = "mode")]
    mode: Mode,
    #[serde(borrow, rename = "type")]
    type_name: Cow<'a, str>,
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    provider_config_key: Cow<'a, str>,
    expressions: Raw<'a>,
    count_expression: Raw<'a>,
    for_each_expression: Raw<'a>,
    depends_on: Raw<'a>,
    provisioners: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ConfigOutput<'a> {
    pub expression: Raw<'a>,
    pub depends_on: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ConfigVariable<'a> {
    pub default: Raw<'a>,
    pub sensitive: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ModuleCall<'a> {
    #[serde(borrow)]
    pub source: Cow<'a, str>,
    pub expressions: Raw<'a>,
    pub count_expression: Raw<'a>,
    pub for_each_expression: Raw<'a>,
    pub depends_on: Raw<'a>,
    pub module: ConfigModule<'a>,
}

/// A part of the configuration that is parsed on request.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub struct Raw<'a>(#[serde(borrow)] Option<RawJson<'a>>);

impl<'a> From<RawJson<'a>> for Raw<'a> {
    fn from(raw: RawJson<'a>) -> Self {
        Self(Some(raw))
    }
}

impl<'a> Raw<'a> {
    /// Parses anew on each call. Null if the part is absent or past the limits.
    pub fn open(self) -> Value<'a> {
        self.0.and_then(|raw| Value::open(raw).ok()).unwrap_or_default()
    }

    /// The JSON text, for a quick look before parsing.
    pub fn json(self) -> Option<&'a str> {
        self.0.map(RawJson::get)
    }
}

fn mode<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Mode, D::Error> {
    Ok(Mode::from_keyword(&Borrowed::deserialize(deserializer)?.0).unwrap_or_default())
}

fn sorted<'de: 'a, 'a, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<ConfigResource<'a>>, D::Error> {
    let mut resources: Vec<ConfigResource<'a>> = OrDefault::deserialize(deserializer)?;
    resources.sort_by(|a, b| a.identity().cmp(&b.identity()));
    resources.shrink_to_fit();
    Ok(resources)
}

impl<'a> ConfigResource<'a> {
    pub fn meta_arguments(&self) -> MetaArguments<'a> {
        self.meta_arguments.as_deref().copied().unwrap_or_default()
    }

    fn identity(&self) -> (&str, &str, Mode) {
        (&self.type_name, &self.name, self.mode)
    }
}

impl<'a> ConfigModule<'a> {
    pub fn resource(&self, mode: Mode, type_name: &str, name: &str) -> Option<&ConfigResource<'a>> {
        let position = self.resources.binary_search_by(|found| found.identity().cmp(&(type_name, name, mode))).ok()?;
        self.resources.get(position)
    }
}

impl<'a> Configuration<'a> {
    /// The module reached by these call names.
    pub fn module<'n>(&self, calls: impl IntoIterator<Item = &'n str>) -> Option<&ConfigModule<'a>> {
        calls.into_iter().try_fold(&self.root_module, |module, call| Some(&module.module_calls.get(call)?.module))
    }

    /// The block that declares `address`. A deleted resource usually has none.
    pub fn resource(&self, address: &Address) -> Option<&ConfigResource<'a>> {
        self.module(address.module.names())?.resource(address.mode, &address.type_name, &address.name)
    }
}
