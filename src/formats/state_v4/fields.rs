//! A JSON object whose fields keep their text and their order, so that those which nobody knows are not lost.

use std::fmt;
use std::sync::Arc;

use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::lang::error::{At, Result, error};

#[derive(Clone, Default)]
pub struct Fields(Vec<(String, Arc<RawValue>)>);

impl Fields {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn raw(&self, name: &str) -> Option<&Arc<RawValue>> {
        self.0.iter().rfind(|(found, _)| found == name).map(|(_, json)| json)
    }

    /// `None` for a field that is missing or null. The error does not quote the value, which may be secret.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let Some(json) = self.raw(name) else { return Ok(None) };
        serde_json::from_str(json.get()).map_err(|_| error!("`{name}` has a value of the wrong kind"))
    }

    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let taken = self.get(name)?;
        self.remove(name);
        Ok(taken)
    }

    pub fn take_required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.take(name)?.ok_or_else(|| error!("`{name}` is missing"))
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(found, _)| found != name);
    }

    /// Replaces the field, or adds it at the end.
    pub fn set(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Result<()> {
        let json = serde_json::value::to_raw_value(value).at(name)?;
        self.remove(name);
        self.0.push((name.to_owned(), json.into()));
        Ok(())
    }

    /// Leaves the field out where there is no value.
    pub fn set_some(&mut self, name: &str, value: Option<impl Serialize>) -> Result<()> {
        value.map_or(Ok(()), |value| self.set(name, &value))
    }

    /// Puts the fields that `order` names first, in that order.
    pub fn sort_like(&mut self, order: &[&str]) {
        self.0.sort_by_key(|(name, _)| order.iter().position(|known| known == name).unwrap_or(order.len()));
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, json)| (name.as_str(), json.get()))
    }
}

impl PartialEq for Fields {
    fn eq(&self, other: &Self) -> bool {
        self.texts().eq(other.texts())
    }
}

/// The names alone: the values may be secret.
impl fmt::Debug for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.texts().map(|(name, _)| name)).finish()
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(name, json)| (name, json)))
    }
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        input.deserialize_map(InOrder)
    }
}

struct InOrder;

impl<'de> Visitor<'de> for InOrder {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> std::result::Result<Fields, A::Error> {
        let mut fields = Vec::new();
        while let Some((name, json)) = input.next_entry::<String, Box<RawValue>>()? {
            fields.push((name, json.into()));
        }
        Ok(Fields(fields))
    }
}
