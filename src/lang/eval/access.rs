//! Attributes, indexes and splats.

use super::{Evaluation, Operation};
use crate::lang::error::{Result, error, fail, suggestion};
use crate::lang::{Access, Data, Mark, Type, Value};

impl Evaluation<'_> {
    pub(super) fn traverse(&mut self, mut value: Value, mut accesses: &[Access]) -> Result<Value> {
        while let Some((access, rest)) = accesses.split_first() {
            value = match access {
                Access::Name(name) => self.member(value, name.as_str().into())?,
                Access::Member(key) => self.value(key).and_then(|key| self.member(value, key))?,
                Access::NameSplat(names) => self.splat(&value, names)?,
                Access::Splat => return self.splat(&value, rest),
            };
            accesses = rest;
        }
        Ok(value)
    }

    pub(super) fn member(&self, collection: Value, key: Value) -> Result<Value> {
        let mark = collection.mark.max(key.mark);
        let found = match &collection.data {
            _ if collection.is_unknown() || key.is_unknown() => {
                self.unknown(member_type(&collection, &key), Operation::Member, &[collection, key])
            }
            Data::List(items) | Data::Tuple(items) => {
                let index = key.to_index();
                let index =
                    index.map_err(|_| error!("this is a list, so it needs an index such as [0] before {key}"))?;
                items.get(index).ok_or_else(|| error!("the list has no index {key}"))?.clone()
            }
            Data::Map(entries) | Data::Object(entries) => {
                let name = key.to_text()?;
                let Some(entry) = entries.get(name.as_ref()) else {
                    let shown = entries.keys().take(100).filter(|_| mark == Mark::Plain);
                    fail!("there is no attribute or key {key}{}", suggestion(&name, shown.map(String::as_str)));
                };
                entry.clone()
            }
            Data::Set(_) => fail!("a set has no index; convert it with tolist()"),
            _ => fail!("{} has no attribute or index {key}", collection.kind()),
        };
        Ok(found.marked(mark))
    }

    /// A key that stands for any of an unknown collection's, and its member. Only a scope with holes has use for them.
    pub(super) fn any_member(&self, collection: &Value) -> Result<Option<(Value, Value)>> {
        let Some(key) = self.scope.derive(Operation::AnyKey, std::slice::from_ref(collection)) else { return Ok(None) };
        Ok(Some((key.clone(), self.member(collection.clone(), key)?)))
    }

    fn splat(&mut self, value: &Value, accesses: &[Access]) -> Result<Value> {
        let items = match &value.data {
            Data::Unknown(_) => {
                let member = self.any_member(value)?.map(|(_, member)| self.traverse(member, accesses)).transpose()?;
                let operands = [value.clone(), member.unwrap_or_default()];
                return Ok(self.unknown(Type::Any, Operation::Splat, &operands).marked(value.mark));
            }
            Data::Null(Type::List(_) | Type::Set(_) | Type::Tuple(_)) => fail!("[*] cannot be used on a null list"),
            Data::Null(_) => &[],
            _ => value.items().unwrap_or(std::slice::from_ref(value)),
        };
        let each = items.iter().map(|item| self.traverse(item.clone().marked(value.mark), accesses));
        let results: Vec<Value> = each.collect::<Result<_>>()?;
        let gathered = match (&value.data, results.first()) {
            (Data::List(_) | Data::Set(_), Some(first)) => Value::list(first.type_of(), results),
            (Data::List(none) | Data::Set(none), None) => {
                let any_member = self.traverse(Value::unknown_of(none.member.clone()), accesses)?;
                Value::list(any_member.type_of(), results)
            }
            _ => Value::tuple(results),
        };
        Ok(gathered.marked(value.mark))
    }
}

fn member_type(collection: &Value, key: &Value) -> Type {
    let known = match collection.type_of() {
        Type::List(member) | Type::Map(member) => Some(Type::clone(&member)),
        Type::Tuple(members) => key.to_index().ok().and_then(|index| members.get(index).cloned()),
        Type::Object(attributes) => key.as_str().and_then(|name| attributes.get(name)).map(|it| it.kind.clone()),
        _ => None,
    };
    known.unwrap_or_default()
}
