//! `state.json` as it is stored. Only `serial` and `resources` are required.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Object, OutputValue, Slot, Stamp, State};
use crate::address::{Address, Key};
use crate::engine::error::{Result, error, fail};
use crate::engine::provider::Place;
use crate::engine::target::AsText;
use crate::engine::value::{Annotation, Mark, Value};
use crate::value::json_error;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(bound(serialize = "R: Serialize", deserialize = "R: Deserialize<'de>"))]
struct StoredState<R> {
    version: Option<u64>,
    #[serde(default)]
    lineage: String,
    serial: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    root: Option<PathBuf>,
    resources: R,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    deposed: Vec<Deposed>,
    #[serde(default)]
    outputs: BTreeMap<String, StoredOutput>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    made_directories: BTreeSet<Place>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    applied_plans: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Deposed {
    address: AsText<Address>,
    key: String,
    object: Object,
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
    applied: Option<Arc<Stamp>>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl StoredObject {
    fn new(object: &Object, type_name: Option<&String>) -> Self {
        Self {
            type_name: type_name.cloned(),
            id: object.attrs.get("id").clone(),
            attrs: object.attrs.clone(),
            marks: object.attrs.annotations(),
            schema_version: object.schema_version,
            dependencies: object.dependencies.iter().cloned().map(AsText).collect(),
            create_before_destroy: object.create_before_destroy,
            tainted: object.tainted,
            applied: object.applied.clone(),
        }
    }

    /// `None` when `attrs` is not an object.
    fn into_object(self) -> Option<Object> {
        let has_id = self.attrs.entries()?.contains_key("id");
        let attrs = if has_id { self.attrs } else { self.attrs.with([("id", self.id)]) };
        Some(Object {
            attrs: attrs.with_annotations(self.marks),
            schema_version: self.schema_version,
            dependencies: self.dependencies.into_iter().map(|address| address.0.block()).collect(),
            create_before_destroy: self.create_before_destroy,
            tainted: self.tainted,
            applied: self.applied,
        })
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        StoredObject::new(self, None).serialize(out)
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        StoredObject::deserialize(input)?.into_object().ok_or_else(|| de::Error::custom("attrs is not an object"))
    }
}

/// Writes the live objects without copying them all first.
struct LiveObjects<'a>(&'a BTreeMap<Slot, Object>);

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

impl<'de> Deserialize<'de> for ReadObjects {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        input.deserialize_map(Self(BTreeMap::new()))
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

impl Serialize for State {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        let deposed = self.objects.iter().filter_map(|(slot, object)| {
            Some(Deposed { key: slot.deposed.clone()?, address: AsText(slot.address.clone()), object: object.clone() })
        });
        let output = |it: &OutputValue| StoredOutput {
            value: it.value.clone(),
            sensitive: it.sensitive,
            marks: it.value.annotations(),
        };
        let stored = StoredState {
            version: Some(VERSION),
            lineage: self.lineage.clone(),
            serial: self.serial,
            root: self.root.clone(),
            resources: LiveObjects(&self.objects),
            deposed: deposed.collect(),
            outputs: self.outputs.iter().map(|(name, it)| (name.clone(), output(it))).collect(),
            made_directories: self.made_directories.clone(),
            applied_plans: self.applied_plans.clone(),
        };
        stored.serialize(out)
    }
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        let stored = StoredState::<ReadObjects>::deserialize(input)?;
        if stored.version.is_some_and(|version| version != VERSION) {
            return Err(de::Error::custom("another version"));
        }
        let mut objects = stored.resources.0;
        objects.extend(
            stored.deposed.into_iter().map(|it| (Slot { address: it.address.0, deposed: Some(it.key) }, it.object)),
        );
        let output = |it: StoredOutput| OutputValue {
            value: it.value.with_annotations(it.marks).marked(if it.sensitive { Mark::Sensitive } else { Mark::Plain }),
            sensitive: it.sensitive,
        };
        Ok(Self {
            lineage: stored.lineage,
            serial: stored.serial,
            root: stored.root,
            objects,
            outputs: stored.outputs.into_iter().map(|(name, it)| (name, output(it))).collect(),
            made_directories: stored.made_directories,
            applied_plans: stored.applied_plans,
        })
    }
}

pub fn parse(text: &str) -> Result<State> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
        terraform_version: Option<de::IgnoredAny>,
    }
    serde_json::from_str(text).or_else(|cause| match serde_json::from_str(text) {
        Ok(Header { terraform_version: Some(_), .. }) => fail!("it is a Terraform state, which this engine cannot use"),
        Ok(Header { version, .. }) if version != VERSION => {
            fail!("it has version {version} and this plangate reads version {VERSION}; upgrade plangate")
        }
        _ => Err(error!("it is damaged ({})", json_error(&cause))),
    })
}
