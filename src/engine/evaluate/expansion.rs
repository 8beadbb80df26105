//! `count` and `for_each`: from one block to its instances, and from their values back to one.

use crate::address::Key;
use crate::engine::config::Repetition;
use crate::engine::limits;
use crate::lang::Scope;
use crate::lang::error::{At, Result, fail};
use crate::lang::value::{Data, Mark, Value};

/// What `count.index`, `each.key` and `each.value` are for one instance.
#[derive(Default)]
pub struct Each {
    pub key: Option<Key>,
    pub value: Value,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Single,
    List,
    Map,
    Unknown,
}

impl Shape {
    pub fn gather<'a>(self, mut instances: impl Iterator<Item = (&'a Each, Value)>) -> Value {
        let named = |(each, value): (&Each, Value)| match &each.key {
            Some(Key::Name(name)) => Some((name.clone(), value)),
            _ => None,
        };
        match self {
            Self::Single => instances.next().map(|(_, value)| value).unwrap_or_default(),
            Self::List => Value::tuple(instances.map(|(_, value)| value).collect()),
            Self::Map => Value::object(instances.filter_map(named).collect()),
            Self::Unknown => Value::unknown(),
        }
    }
}

pub fn expand(repetition: &Repetition, scope: &dyn Scope, allows_unknown: bool) -> Result<(Shape, Vec<Each>)> {
    let (name, expr) = match repetition {
        Repetition::Single => return Ok((Shape::Single, vec![Each::default()])),
        Repetition::Count(expr) => ("count", expr),
        Repetition::ForEach(expr) => ("for_each", expr),
    };
    let value = expr.evaluate(scope).at(name)?;
    let is_unknown = value.is_unknown() || (matches!(value.data, Data::Set(_)) && value.has_unknown());
    match repetition {
        _ if value.mark == Mark::Ephemeral => fail!("{name}: it must not be ephemeral, since the state keeps its keys"),
        _ if is_unknown && allows_unknown => {
            Ok((Shape::Unknown, vec![Each { key: Some(Key::Any), value: Value::unknown() }]))
        }
        _ if is_unknown => {
            fail!("{name}: it depends on values known only after apply; apply what it depends on first, with -target")
        }
        Repetition::Count(_) => counted(&value).map(|all| (Shape::List, all)),
        _ => keyed(&value).map(|all| (Shape::Map, all)),
    }
    .at(name)
}

/// The key by which an expression names an instance.
pub fn key_from(value: &Value) -> Result<Key> {
    if value.is_unknown() || value.mark != Mark::Plain {
        fail!("a key must be known when planning, and not sensitive");
    }
    Ok(match value.as_str() {
        Some(name) => Key::Name(name.to_owned()),
        None => Key::Index(value.to_index()? as u64),
    })
}

fn counted(count: &Value) -> Result<Vec<Each>> {
    let count = count.to_index()?;
    if count > limits::INSTANCES {
        fail!("it is more than the limit of {} instances", limits::INSTANCES);
    }
    Ok((0..count as u64).map(|index| Each { key: Some(Key::Index(index)), value: Value::default() }).collect())
}

fn keyed(collection: &Value) -> Result<Vec<Each>> {
    if collection.mark != Mark::Plain {
        fail!("its keys are sensitive and would show in addresses; use other keys, or nonsensitive()");
    }
    let each = |key: &str, value: &Value| Each { key: Some(Key::Name(key.to_owned())), value: value.clone() };
    match &collection.data {
        Data::Object(entries) | Data::Map(entries) => Ok(entries.iter().map(|(key, value)| each(key, value)).collect()),
        Data::Set(items) => match items.iter().map(|item| Some(each(item.as_str()?, item))).collect() {
            Some(all) => Ok(all),
            None => fail!("a set must hold only strings"),
        },
        Data::Tuple(_) | Data::List(_) => {
            fail!("a map or a set of strings is needed, not a list; write \"${{toset([...])}}\"")
        }
        _ => fail!("a map or a set of strings is needed, not {}", collection.kind()),
    }
}
