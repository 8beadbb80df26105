//! A value's three faces in the JSON plan: what is known of it, where it is unknown, and where it is sensitive.

use std::sync::LazyLock;

use serde::{Serialize, Serializer};

use crate::lang::Edition;
use crate::lang::value::{Data, Mark, Value};

/// An unknown is left out of an object, and is null in an array.
pub struct Known<'a>(pub &'a Value);

impl Serialize for Known<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.0.data {
            _ if !self.0.has_unknown() => self.0.serialize(out),
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => out.collect_seq(items.iter().map(Known)),
            Data::Map(entries) | Data::Object(entries) => {
                out.collect_map(entries.iter().filter(|it| !it.1.is_unknown()).map(|it| (it.0, Known(it.1))))
            }
            _ => self.0.serialize(out),
        }
    }
}

pub struct UnknownMask<'a>(pub &'a Value);

impl<'a> UnknownMask<'a> {
    /// A resource that is wholly known, or null, has the mask `{}`.
    pub fn of_resource(value: &'a Value) -> Self {
        static NOTHING: LazyLock<Value> = LazyLock::new(|| Value::object(Default::default()));
        Self(if value.has_unknown() { value } else { &NOTHING })
    }
}

impl Serialize for UnknownMask<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Mask(self.0, &Value::is_unknown).serialize(out)
    }
}

pub struct SensitiveMask<'a>(pub &'a Value, pub Edition);

/// Terraform does not flag derived values. For a `main.json` they are flagged, so that no reader prints them.
pub fn is_flagged(mark: Mark, edition: Edition) -> bool {
    mark >= if edition == Edition::MainJson { Mark::Derived } else { Mark::Sensitive }
}

impl Serialize for SensitiveMask<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Mask(self.0, &|value| is_flagged(value.mark, self.1)).serialize(out)
    }
}

struct Mask<'a>(&'a Value, &'a dyn Fn(&Value) -> bool);

impl Serialize for Mask<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(value, flagged) = *self;
        let is_listed = |member: &Value| flagged(member) || member.items().is_some() || member.entries().is_some();
        match &value.data {
            _ if flagged(value) => out.serialize_bool(true),
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
                out.collect_seq(items.iter().map(|item| Mask(item, flagged)))
            }
            Data::Map(entries) | Data::Object(entries) => {
                out.collect_map(entries.iter().filter(|it| is_listed(it.1)).map(|it| (it.0, Mask(it.1, flagged))))
            }
            _ => out.serialize_bool(false),
        }
    }
}
