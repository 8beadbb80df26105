//! `state.json` as it is stored. Only `serial` and `resources` are required.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::value::{Annotation, annotations, with_annotations};
use crate::address::{Address, Key};
use crate::engine::provider::RootedPath;
use crate::engine::state::{Object, OutputValue, Slot, Stamp, State};
use crate::engine::target::AsText;
use crate::lang::error::{Result, error, fail};
use crate::lang::{Mark, Value};
use crate::value::json_error;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct StoredState<'a> {
    #[serde(default, deserialize_with = "this_version")]
    version: Option<u64>,
    #[serde(default)]
    lineage: String,
    serial: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    root: Option<PathBuf>,
    resources: LiveObjects<'a>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    deposed: Vec<Deposed>,
    #[serde(default)]
    outputs: BTreeMap<String, StoredOutput>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    made_directories: Vec<StoredPlace>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    applied_plans: Vec<String>,
}

fn this_version<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<Option<u64>, D::Error> {
    match Option::deserialize(input)? {
        Some(version) if version != VERSION => Err(de::Error::custom("another version")),
        version => Ok(version),
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredPlace(String);

impl From<&RootedPath> for StoredPlace {
    fn from(place: &RootedPath) -> Self {
        Self(place.as_str().to_owned())
    }
}

impl From<StoredPlace> for RootedPath {
    fn from(stored: StoredPlace) -> Self {
        Self::from_stored(stored.0)
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredSlot {
    address: AsText<Address>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    deposed: Option<String>,
}

impl From<&Slot> for StoredSlot {
    fn from(slot: &Slot) -> Self {
        Self { address: AsText(slot.address.clone()), deposed: slot.deposed.clone() }
    }
}

impl From<StoredSlot> for Slot {
    fn from(stored: StoredSlot) -> Self {
        Self { address: stored.address.0, deposed: stored.deposed }
    }
}

#[derive(Serialize, Deserialize)]
struct Deposed {
    address: AsText<Address>,
    key: String,
    object: WholeObject,
}

#[derive(Serialize, Deserialize)]
struct StoredStamp {
    serial: u64,
    time: String,
    plan: String,
}

#[derive(Serialize, Deserialize)]
struct StoredOutput {
    value: Value,
    #[serde(default)]
    sensitive: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Annotation>,
}

#[derive(Serialize, Deserialize)]
struct StoredObject {
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    type_name: Option<String>,
    #[serde(default)]
    id: Value,
    attrs: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Annotation>,
    #[serde(default, skip_serializing_if = "is_default")]
    schema_version: u64,
    #[serde(default)]
    dependencies: Vec<AsText<Address>>,
    #[serde(default, skip_serializing_if = "is_default")]
    create_before_destroy: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    tainted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    applied: Option<StoredStamp>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl StoredObject {
    fn new(object: &Object, type_name: Option<&str>) -> Self {
        Self {
            type_name: type_name.map(str::to_owned),
            id: object.attrs.get("id").clone(),
            attrs: object.attrs.clone(),
            marks: annotations(&object.attrs),
            schema_version: object.schema_version,
            dependencies: object.dependencies.iter().cloned().map(AsText).collect(),
            create_before_destroy: object.create_before_destroy,
            tainted: object.tainted,
            applied: object.applied.as_deref().cloned().map(|Stamp { serial, time, plan }| StoredStamp {
                serial,
                time,
                plan,
            }),
        }
    }

    /// `None` when `attrs` is not an object.
    fn into_object(self) -> Option<Object> {
        let has_id = self.attrs.entries()?.contains_key("id");
        let attrs = if has_id { self.attrs } else { self.attrs.with([("id", self.id)]) };
        Some(Object {
            attrs: with_annotations(attrs, self.marks),
            schema_version: self.schema_version,
            dependencies: self.dependencies.into_iter().map(|address| address.0.block()).collect(),
            create_before_destroy: self.create_before_destroy,
            tainted: self.tainted,
            applied: self.applied.map(|StoredStamp { serial, time, plan }| Arc::new(Stamp { serial, time, plan })),
            terraform: None,
        })
    }
}

/// An object that stands alone, without its type.
pub struct WholeObject(pub Object);

impl Serialize for WholeObject {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        StoredObject::new(&self.0, None).serialize(out)
    }
}

impl<'de> Deserialize<'de> for WholeObject {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        StoredObject::deserialize(input)?
            .into_object()
            .map(Self)
            .ok_or_else(|| de::Error::custom("attrs is not an object"))
    }
}

/// The objects by address, which are converted one at a time since there may be a million.
struct LiveObjects<'a>(Cow<'a, BTreeMap<Slot, Object>>);

impl Serialize for LiveObjects<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        let live = self.0.iter().filter(|(slot, _)| slot.deposed.is_none());
        out.collect_map(
            live.map(|(it, object)| (AsText(&it.address), StoredObject::new(object, Some(&it.address.type_name)))),
        )
    }
}

/// Reads the live objects, refusing an address that comes twice or contradicts its object's type.
struct ReadObjects(BTreeMap<Slot, Object>);

impl<'de> Deserialize<'de> for LiveObjects<'_> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        input.deserialize_map(ReadObjects(BTreeMap::new())).map(|read| Self(Cow::Owned(read.0)))
    }
}

impl<'de> Visitor<'de> for ReadObjects {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("objects by address")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut input: A) -> std::result::Result<Self, A::Error> {
        while let Some((AsText(address), stored)) = input.next_entry::<AsText<Address>, StoredObject>()? {
            let fits = stored.type_name.iter().all(|name| *name == address.type_name) && address.key != Some(Key::Any);
            let object = stored.into_object().filter(|object| fits && !object.attrs.has_unknown());
            if self.0.insert(address.into(), object.ok_or_else(|| de::Error::custom("not an object"))?).is_some() {
                return Err(de::Error::duplicate_field("resource address"));
            }
        }
        Ok(self)
    }
}

impl<'a> From<&'a State> for StoredState<'a> {
    fn from(state: &'a State) -> Self {
        let deposed = state.objects.iter().filter_map(|(slot, object)| {
            let key = slot.deposed.clone()?;
            Some(Deposed { key, address: AsText(slot.address.clone()), object: WholeObject(object.clone()) })
        });
        let output = |it: &OutputValue| StoredOutput {
            value: it.value.clone(),
            sensitive: it.sensitive,
            marks: annotations(&it.value),
        };
        Self {
            version: Some(VERSION),
            lineage: state.lineage.clone(),
            serial: state.serial,
            root: state.root.clone(),
            resources: LiveObjects(Cow::Borrowed(&state.objects)),
            deposed: deposed.collect(),
            outputs: state.outputs.iter().map(|(name, it)| (name.clone(), output(it))).collect(),
            made_directories: state.made_directories.iter().map(Into::into).collect(),
            applied_plans: state.applied_plans.clone(),
        }
    }
}

impl From<StoredState<'_>> for State {
    fn from(stored: StoredState<'_>) -> Self {
        let mut objects = stored.resources.0.into_owned();
        for Deposed { address, key, object } in stored.deposed {
            objects.insert(Slot { address: address.0, deposed: Some(key) }, object.0);
        }
        let output = |it: StoredOutput| {
            let mark = if it.sensitive { Mark::Sensitive } else { Mark::Plain };
            OutputValue { value: with_annotations(it.value, it.marks).marked(mark), sensitive: it.sensitive }
        };
        Self {
            lineage: stored.lineage,
            serial: stored.serial,
            root: stored.root,
            objects,
            outputs: stored.outputs.into_iter().map(|(name, it)| (name, output(it))).collect(),
            made_directories: stored.made_directories.into_iter().map(Into::into).collect(),
            applied_plans: stored.applied_plans,
            carried: Default::default(),
        }
    }
}

pub fn parse(text: &str) -> Result<State> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
        terraform_version: Option<de::IgnoredAny>,
    }
    serde_json::from_str::<StoredState<'_>>(text).map(State::from).or_else(|cause| match serde_json::from_str(text) {
        Ok(Header { terraform_version: Some(_), .. }) => fail!("it is a Terraform state, which this engine cannot use"),
        Ok(Header { version, .. }) if version != VERSION => {
            fail!("it has version {version} and this plangate reads version {VERSION}; upgrade plangate")
        }
        _ => Err(error!("it is damaged ({})", json_error(&cause))),
    })
}
