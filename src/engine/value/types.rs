//! Type constraints, and Terraform's conversions between strings, numbers and bools.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{Data, Entries, Mark, Number, Value};
use crate::engine::error::{At, Result, error, fail};

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Type {
    #[default]
    Any,
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(BTreeMap<String, Attribute>),
}

/// One attribute of an object type.
#[derive(Debug, Clone, PartialEq)]
pub struct Attribute {
    pub kind: Type,
    /// `Some` for `optional(...)`.
    pub default: Option<Value>,
}

impl Type {
    /// Null and unknown values fit every type.
    pub fn convert(&self, value: &Value) -> Result<Value> {
        if value.is_null() || value.is_unknown() {
            return Ok(value.clone());
        }
        let converted = match self {
            Self::Any => value.clone(),
            Self::String if value.as_str().is_some() => value.clone(),
            Self::String => value.to_text()?.as_ref().into(),
            Self::Number => value.to_number()?.into(),
            Self::Bool => value.to_bool()?.into(),
            Self::List(member) => Value::list(member.convert_all(value.to_items()?.iter())?),
            Self::Set(member) => Value::set(member.convert_all(value.to_items()?.iter())?),
            Self::Map(member) => {
                let entries = value.to_entries()?;
                Value::map(entries.keys().cloned().zip(member.convert_all(entries.values())?).collect())
            }
            Self::Tuple(members) => {
                let items = value.to_items()?;
                if items.len() != members.len() {
                    fail!("a list of {} items is needed", members.len());
                }
                Value::list(members.iter().zip(items).map(|(kind, item)| kind.convert(item)).collect::<Result<_>>()?)
            }
            Self::Object(attributes) => convert_object(attributes, value.to_entries()?)?,
        };
        Ok(converted.marked(value.mark))
    }

    fn convert_all<'a>(&self, members: impl Iterator<Item = &'a Value> + Clone) -> Result<Vec<Value>> {
        let common = if *self == Self::Any { &unify(members.clone())? } else { self };
        members.map(|member| common.convert(member)).collect()
    }
}

fn convert_object(attributes: &BTreeMap<String, Attribute>, given: &Entries) -> Result<Value> {
    let mut entries = Entries::new();
    for (name, attribute) in attributes {
        let value = match (given.get(name), &attribute.default) {
            (Some(value), Some(default)) if value.is_null() => default,
            (Some(value), _) | (None, Some(value)) => value,
            (None, None) => fail!("the attribute `{name}` is required"),
        };
        entries.insert(name.clone(), attribute.kind.convert(value).at(name)?);
    }
    Ok(Value::map(entries))
}

/// The type that all of `values` convert to: a string among numbers or bools makes them all strings.
pub fn unify<'a>(values: impl Iterator<Item = &'a Value>) -> Result<Type> {
    let family = |value: &Value| (value.items().is_some(), value.entries().is_some());
    let known: Vec<&Value> = values.filter(|value| !value.is_null() && !value.is_unknown()).collect();
    let Some(first) = known.first() else { return Ok(Type::Any) };
    let has_string = known.iter().any(|value| value.as_str().is_some());
    let clashes = |other: &Value| {
        family(other) != family(first)
            || (family(first) == (false, false) && !has_string && other.kind() != first.kind())
    };
    match known.iter().find(|other| clashes(other)) {
        Some(other) => fail!("{} and {} have no type in common", first.kind(), other.kind()),
        None => Ok(if has_string { Type::String } else { Type::Any }),
    }
}

impl Value {
    pub fn to_text(&self) -> Result<Cow<'_, str>> {
        match &self.data {
            Data::String(text) => Ok(Cow::Borrowed(text)),
            Data::Number(number) => Ok(number.to_string().into()),
            Data::Bool(flag) => Ok(flag.to_string().into()),
            _ => fail!("a string is needed, not {}", self.kind()),
        }
    }

    pub fn to_number(&self) -> Result<Number> {
        match &self.data {
            Data::Number(number) => Some(*number),
            Data::String(text) => Number::parse(text),
            _ => None,
        }
        .ok_or_else(|| error!("a number is needed, not {}", self.kind()))
    }

    pub fn to_whole(&self) -> Result<i64> {
        match self.to_number()? {
            Number::Whole(whole) => Ok(whole),
            Number::Fraction(_) => fail!("a whole number is needed, not a fraction"),
        }
    }

    pub fn to_index(&self) -> Result<usize> {
        usize::try_from(self.to_whole()?).map_err(|_| error!("a number that is not negative is needed"))
    }

    pub fn to_bool(&self) -> Result<bool> {
        match (&self.data, self.as_str()) {
            (Data::Bool(flag), _) => Ok(*flag),
            (_, Some("true" | "1")) => Ok(true),
            (_, Some("false" | "0")) => Ok(false),
            _ => fail!("true or false is needed, not {}", self.kind()),
        }
    }

    pub fn to_items(&self) -> Result<&[Self]> {
        self.items().ok_or_else(|| error!("a list or a set is needed, not {}", self.kind()))
    }

    pub fn to_entries(&self) -> Result<&Entries> {
        self.entries().ok_or_else(|| error!("a map is needed, not {}", self.kind()))
    }

    /// Whether the same parts of both are sensitive in Terraform's sense.
    pub fn is_as_sensitive_as(&self, other: &Self) -> bool {
        let sensitive = |value: &Self| value.mark == Mark::Sensitive;
        if sensitive(self) || sensitive(other) || self.deep_mark().max(other.deep_mark()) < Mark::Sensitive {
            return sensitive(self) == sensitive(other);
        }
        match (&self.data, &other.data) {
            (Data::List(a), Data::List(b)) => a.iter().zip(b.iter()).all(|(a, b)| a.is_as_sensitive_as(b)),
            (Data::Map(a), Data::Map(b)) => a.values().zip(b.values()).all(|(a, b)| a.is_as_sensitive_as(b)),
            _ => false,
        }
    }
}
