//! Converting a value to a type.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{Attribute, Data, Entries, Number, Type, Unknown, Value};
use crate::lang::Edition;
use crate::lang::error::{At, Result, error, fail};

impl Edition {
    pub fn convert(self, value: &Value, to: &Type) -> Result<Value> {
        self.fit(self.converted(value, to)?)
    }

    fn converted(self, value: &Value, to: &Type) -> Result<Value> {
        let converted = match (to, &value.data) {
            (Type::Any, _) | (Type::String, Data::String(_)) => value.clone(),
            (_, Data::Null(own)) => Data::Null(retyped(own, to)?).into(),
            (_, Data::Unknown(own)) => Data::Unknown(Unknown { kind: retyped(&own.kind, to)?, hole: own.hole }).into(),
            // Passing a large collection from module to module must not copy it each time.
            (Type::List(member), Data::List(items)) | (Type::Set(member), Data::Set(items))
                if **member == items.member || (**member == Type::Any && self == Self::Terraform) =>
            {
                value.clone()
            }
            (Type::Map(member), Data::Map(entries)) if **member == entries.member => value.clone(),
            (Type::String, _) => value.to_text()?.as_ref().into(),
            (Type::Number, _) => value.to_number()?.into(),
            (Type::Bool, _) => value.to_bool()?.into(),
            (Type::List(member), _) => {
                value.to_items()?;
                let (member, items) = self.convert_members(value, member)?;
                Value::list(member, items)
            }
            (Type::Set(member), _) => {
                value.to_items()?;
                let (member, items) = self.convert_members(value, member)?;
                self.set(member, items)
            }
            (Type::Map(member), _) => {
                let keys = value.to_entries()?.keys().cloned();
                let (member, entries) = self.convert_members(value, member)?;
                Value::map(member, keys.zip(entries).collect())
            }
            (Type::Tuple(members), _) => {
                let items = value.to_items()?;
                if items.len() != members.len() {
                    fail!("a list of {} items is needed", members.len());
                }
                let items = items.iter().zip(members.iter()).map(|(item, kind)| self.converted(item, kind));
                Value::tuple(items.collect::<Result<_>>()?)
            }
            (Type::Object(attributes), _) => self.convert_object(value.to_entries()?, attributes)?,
        };
        Ok(converted.marked(value.mark))
    }

    /// The members as one type, and that type: `wanted` with each `any` in it decided.
    fn convert_members(self, collection: &Value, wanted: &Type) -> Result<(Type, Vec<Value>)> {
        let members: Vec<Value> =
            collection.members().map(|value| self.converted(value, wanted)).collect::<Result<_>>()?;
        if members.is_empty() {
            let own = collection.type_of().members().first().map(|own| retyped(own, wanted)).transpose()?;
            return Ok((own.unwrap_or_else(|| wanted.without_optional()), members));
        }
        if !wanted.has_any() {
            return Ok((wanted.without_optional(), members));
        }
        let common = self.common_type(&members)?;
        let members = members.iter().map(|member| self.converted(member, &common)).collect::<Result<_>>()?;
        Ok((common, members))
    }

    fn convert_object(self, given: &Entries, attributes: &BTreeMap<String, Attribute>) -> Result<Value> {
        let mut entries = Entries::new();
        for (name, attribute) in attributes {
            let value = match (given.get(name), &attribute.default) {
                (Some(value), Some(default)) if value.is_null() => default,
                (Some(value), _) | (None, Some(value)) => value,
                (None, None) => fail!("the attribute `{name}` is required"),
            };
            entries.insert(name.clone(), self.converted(value, &attribute.kind).at(name)?);
        }
        Ok(Value::object(entries))
    }

    /// The type that all of `values` convert to. `main.json` does not look inside collections.
    pub fn common_type(self, values: &[Value]) -> Result<Type> {
        let outermost = |value: &Value| match value.type_of() {
            _ if value.items().is_some() => Type::list(Type::Any),
            _ if value.entries().is_some() => Type::map(Type::Any),
            primitive => primitive,
        };
        let kinds: Vec<Type> = match self {
            Self::Terraform => values.iter().map(Value::type_of).collect(),
            Self::MainJson => {
                values.iter().filter(|value| !value.is_null() && !value.is_unknown()).map(outermost).collect()
            }
        };
        match Type::unify(&kinds.iter().collect::<Vec<_>>()) {
            Some(common) if self == Self::Terraform || common == Type::String => Ok(common),
            Some(_) => Ok(Type::Any),
            None => {
                let mut names = values.iter().filter(|value| !value.is_null()).map(Value::kind);
                let first = names.next().unwrap_or("null");
                let second = names.find(|name| *name != first).unwrap_or(first);
                fail!("{first} and {second} have no type in common")
            }
        }
    }
}

/// The type that a null or an unknown value of the type `own` takes when converted.
fn retyped(own: &Type, to: &Type) -> Result<Type> {
    let is_sequence = |kind: &Type| matches!(kind, Type::List(_) | Type::Set(_) | Type::Tuple(_));
    let fits = match (own, to) {
        (Type::Any, _) => true,
        (_, Type::Any) => return Ok(own.clone()),
        (Type::Number, Type::Bool) | (Type::Bool, Type::Number) => false,
        _ => own.is_primitive() == to.is_primitive() && is_sequence(own) == is_sequence(to),
    };
    if !fits {
        fail!("the value has another type than the one needed");
    }
    let member = |wanted: &Type| retyped(&Type::unify(&own.members()).unwrap_or_default(), wanted);
    Ok(match to {
        Type::List(wanted) => Type::list(member(wanted)?),
        Type::Set(wanted) => Type::set(member(wanted)?),
        Type::Map(wanted) => Type::map(member(wanted)?),
        _ => to.without_optional(),
    })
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
            Data::Number(number) => Some(number.clone()),
            Data::String(text) => Number::parse(text),
            _ => None,
        }
        .ok_or_else(|| error!("a number is needed, not {}", self.kind()))
    }

    pub fn to_whole(&self) -> Result<i64> {
        match self.to_number()? {
            Number::Whole(whole) => Ok(whole),
            other if other.to_integer().is_some() => fail!("a number that fits in 64 bits is needed"),
            _ => fail!("a whole number is needed, not a fraction"),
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
}
