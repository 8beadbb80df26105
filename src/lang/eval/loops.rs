//! `for` expressions and `dynamic` blocks.

use std::collections::BTreeMap;

use super::{Evaluation, Operation};
use crate::lang::error::{At, Result, fail};
use crate::lang::syntax::{Binding, Loop};
use crate::lang::value::check_size;
use crate::lang::{Data, Edition, Entries, Mark, Type, Value};

/// What one turn of a loop gives.
struct Turn {
    /// Null when the loop builds a tuple.
    key: Value,
    /// Null when the filter is false.
    value: Value,
    filter: Value,
}

impl Evaluation<'_> {
    pub(super) fn repeat(&mut self, for_loop: &Loop) -> Result<Value> {
        let collection = self.value(&for_loop.collection)?;
        let pairs: Vec<(Value, Value)> = match &collection.data {
            Data::Unknown(_) => self.any_member(&collection)?.into_iter().collect(),
            Data::List(items) | Data::Tuple(items) => (0..).map(usize::into).zip(items.iter().cloned()).collect(),
            Data::Set(items) => items.iter().map(|item| (item.clone(), item.clone())).collect(),
            Data::Map(entries) | Data::Object(entries) => {
                entries.iter().map(|(key, entry)| (key.as_str().into(), entry.clone())).collect()
            }
            _ => fail!("`for` needs a list, a set or a map, not {}", collection.kind()),
        };
        let mut turns = Vec::new();
        let mut mark = collection.mark;
        let mut bytes = 0;
        let outer = self.bound.len();
        // Terraform tries the filter even when there is nothing to filter.
        if pairs.is_empty()
            && self.edition == Edition::Terraform
            && let Some(filter) = &for_loop.filter
        {
            self.bind(&for_loop.binding, Value::unknown(), Value::unknown());
            let tried = self.value(filter);
            self.bound.truncate(outer);
            tried?;
        }
        for (key, value) in pairs {
            self.turn()?;
            self.bind(&for_loop.binding, key.marked(collection.mark), value.marked(collection.mark));
            let turn = self.one_turn(for_loop);
            self.bound.truncate(outer);
            let turn = turn?;
            mark = mark.max(turn.filter.mark).max(turn.key.mark);
            if turn.filter.to_bool() != Ok(false) {
                bytes += turn.key.bytes() + turn.value.bytes();
                check_size(bytes)?;
                turns.push(turn);
            }
        }
        let is_open = collection.is_unknown() || collection.has_unknown_length();
        if is_open || turns.iter().any(|turn| turn.filter.is_unknown() || turn.key.is_unknown()) {
            let turns = turns.into_iter().map(|turn| Value::tuple(vec![turn.key, turn.value, turn.filter]));
            let operands: Vec<Value> = [collection].into_iter().chain(turns).collect();
            return Ok(self.unknown(Type::Any, Operation::For, &operands).marked(mark));
        }
        gather(for_loop, turns, mark)
    }

    fn bind(&mut self, binding: &Binding, key: Value, value: Value) {
        match binding {
            Binding::Names { key: key_name, value: value_name } => {
                self.bound.extend(key_name.clone().map(|name| (name, key)));
                self.bound.push((value_name.clone(), value));
            }
            Binding::Iterator(name) => {
                let fields = Entries::from([("key".to_owned(), key), ("value".to_owned(), value)]);
                self.bound.push((name.clone(), Value::object(fields)));
            }
        }
    }

    fn one_turn(&mut self, for_loop: &Loop) -> Result<Turn> {
        let filter = for_loop.filter.as_ref().map_or(Ok(true.into()), |filter| self.value(filter))?;
        let mut turn = Turn { key: Value::default(), value: Value::default(), filter };
        if !turn.filter.is_unknown() && !turn.filter.to_bool().at("the `if` of a `for`")? {
            return Ok(turn);
        }
        let value = self.value(&for_loop.value);
        let key = for_loop.key.as_ref().map_or(Ok(Value::default()), |key| self.value(key));
        (turn.value, turn.key) = match turn.filter.is_unknown() {
            // The filter may yet guard against whatever fails here.
            true => (value.unwrap_or_default(), key.unwrap_or_default()),
            false => (value?, key?),
        };
        Ok(turn)
    }
}

fn gather(for_loop: &Loop, turns: Vec<Turn>, mark: Mark) -> Result<Value> {
    if for_loop.key.is_none() {
        return Ok(Value::tuple(turns.into_iter().map(|turn| turn.value).collect()).marked(mark));
    }
    let mut groups: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for Turn { key, value, .. } in turns {
        let group = groups.entry(key.to_text().at("the key of a `for`")?.into_owned()).or_default();
        if !group.is_empty() && !for_loop.grouped {
            fail!("`for` makes the key {key} twice; put ... after the value to group them");
        }
        group.push(value);
    }
    let entry = |(key, mut group): (String, Vec<Value>)| {
        (key, if for_loop.grouped { Value::tuple(group) } else { group.pop().unwrap_or_default() })
    };
    Ok(Value::object(groups.into_iter().map(entry).collect()).marked(mark))
}
