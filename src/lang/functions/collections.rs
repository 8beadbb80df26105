//! Functions over lists and maps.

use std::collections::BTreeMap;

use super::sets::holds;
use super::{Arguments, Function, Gives, MANY, Reads, boolean, function, number, strings};
use crate::lang::error::{Result, error, fail};
use crate::lang::value::check_size;
use crate::lang::{Data, Edition, Entries, Mark, Type, Value};

pub static FUNCTIONS: &[Function] = &[
    boolean("alltrue", 1..=1, |a| decide(a, false)).reading(Reads::Members),
    boolean("anytrue", 1..=1, |a| decide(a, true)).reading(Reads::Members),
    function("chunklist", 2..=2, chunk_list).giving(Gives::List).reading(Reads::Shape),
    function("coalesce", 1..=MANY, coalesce).reading(Reads::Itself),
    function("coalescelist", 1..=MANY, coalesce_list).reading(Reads::Itself),
    strings("compact", 1..=1, compact),
    function("concat", 1..=MANY, concatenate).reading(Reads::Shape),
    boolean("contains", 2..=2, contains).reading(Reads::Members),
    function("distinct", 1..=1, distinct).giving(Gives::List),
    function("element", 2..=2, element).reading(Reads::Shape),
    function("flatten", 1..=1, flatten).reading(Reads::Shape),
    number("index", 2..=2, index),
    function("keys", 1..=1, keys).reading(Reads::Shape),
    number("length", 1..=1, length).reading(Reads::Shape),
    function("lookup", 2..=3, lookup).reading(Reads::Itself),
    function("matchkeys", 3..=3, match_keys).giving(Gives::List),
    function("merge", 0..=MANY, merge).reading(Reads::Shape),
    function("one", 1..=1, one).reading(Reads::Shape),
    function("reverse", 1..=1, reverse).reading(Reads::Shape),
    function("slice", 3..=3, slice).reading(Reads::Shape),
    strings("sort", 1..=1, sort),
    function("transpose", 1..=1, transpose),
    function("values", 1..=1, values).reading(Reads::Shape),
    function("zipmap", 2..=2, zip_map).reading(Reads::Shape),
];

const NOT_A_SET: &str = "a list is needed, not a set; convert it with tolist()";

fn is_set(value: &Value) -> bool {
    matches!(value.data, Data::Set(_))
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str() == Some("")
}

fn texts<'a>(items: impl Iterator<Item = &'a Value>) -> Result<Vec<String>> {
    items.map(|item| Ok(item.to_text()?.into_owned())).collect()
}

/// One member that is `decisive` makes that the result, whatever the unknown ones are. Null counts as false.
fn decide(a: &Arguments<'_>, decisive: bool) -> Result<Value> {
    let known = a.items(0)?.iter().filter(|item| !item.is_unknown());
    let truths: Vec<bool> =
        known.map(|it| if it.is_null() { Ok(false) } else { it.to_bool() }).collect::<Result<_>>()?;
    Ok(match truths.contains(&decisive) {
        true => decisive.into(),
        false if a.get(0).has_unknown() => Value::unknown(),
        false => (!decisive).into(),
    })
}

fn chunk_list(a: &Arguments<'_>) -> Result<Value> {
    let list = a.list(0)?;
    let size = Some(a.get(1).to_index()?).filter(|size| *size > 0).unwrap_or(usize::MAX);
    let Some(items) = list.items() else { return Ok(Value::unknown()) };
    Ok(Value::list(list.type_of(), items.chunks(size).map(|chunk| list.sequence_like(chunk.to_vec())).collect()))
}

/// `chosen`, unless it is unknown and may turn out empty. The choice tells something of every argument.
fn choice(a: &Arguments<'_>, chosen: Value) -> Value {
    let chosen = if chosen.is_unknown() { Value::unknown_of(chosen.type_of()) } else { chosen };
    a.values.iter().fold(chosen, |chosen, value| chosen.marked(value.mark))
}

fn coalesce(a: &Arguments<'_>) -> Result<Value> {
    let first = a.values.iter().find(|value| !is_blank(value));
    let first = first.ok_or_else(|| error!("every argument is null or empty"))?;
    Ok(choice(a, a.edition.convert(first, &a.edition.common_type(a.values)?)?))
}

fn coalesce_list(a: &Arguments<'_>) -> Result<Value> {
    let is_list = |it: &Value| it.is_unknown() || matches!(it.type_of(), Type::List(_) | Type::Tuple(_));
    let mut before_any_unknown = a.values.iter().take_while(|it| !it.is_unknown());
    a.refuse_if(!before_any_unknown.all(is_list), "every argument must be a list")?;
    match a.values.iter().find(|list| list.is_unknown() || list.items().is_some_and(|items| !items.is_empty())) {
        Some(first) => Ok(choice(a, if first.is_unknown() { Value::unknown() } else { first.clone() })),
        None => fail!("no argument is a list with something in it"),
    }
}

fn compact(a: &Arguments<'_>) -> Result<Value> {
    a.items(0)?;
    let list = a.edition.convert(a.get(0), &Type::list(Type::String))?;
    Ok(Value::strings(list.members().filter(|item| !is_blank(item)).cloned()))
}

fn concatenate(a: &Arguments<'_>) -> Result<Value> {
    a.refuse_if(a.values.iter().any(is_set), NOT_A_SET)?;
    let all = Value::tuple(a.values.iter().map(Value::to_items).collect::<Result<Vec<_>>>()?.concat());
    let are_lists = a.values.iter().all(|value| matches!(value.data, Data::List(_)));
    match are_lists.then(|| a.edition.common_type(a.values)) {
        Some(Ok(common)) => a.edition.convert(&all, &common),
        _ => Ok(all),
    }
}

fn contains(a: &Arguments<'_>) -> Result<Value> {
    a.refuse_if(a.get(1).is_null(), "the value must not be null")?;
    let is_there = a.items(0)?.iter().any(|item| item.equals(a.get(1)));
    Ok(if !is_there && a.values.iter().any(Value::has_unknown) { Value::unknown() } else { is_there.into() })
}

fn index(a: &Arguments<'_>) -> Result<Value> {
    a.refuse_if(is_set(a.get(0)), NOT_A_SET)?;
    a.refuse_if(a.get(1).is_null(), "the value must not be null")?;
    let position = a.items(0)?.iter().position(|item| item.equals(a.get(1)));
    position.map(Value::from).ok_or_else(|| error!("the list does not hold the value"))
}

fn distinct(a: &Arguments<'_>) -> Result<Value> {
    let list = a.list(0)?;
    let mut numbered: Vec<(usize, &Value)> = list.members().enumerate().collect();
    numbered.sort_by(|(_, a), (_, b)| a.order(b));
    numbered.dedup_by(|(_, later), (_, first)| later.same(first));
    numbered.sort_by_key(|(position, _)| *position);
    Ok(list.sequence_like(numbered.into_iter().map(|(_, item)| item.clone()).collect()))
}

fn element(a: &Arguments<'_>) -> Result<Value> {
    a.refuse_if(is_set(a.get(0)), NOT_A_SET)?;
    let items = a.items(0)?;
    let index = a.get(1).to_whole()?.checked_rem_euclid(items.len() as i64);
    index.and_then(|index| items.get(index as usize)).cloned().ok_or_else(|| error!("the list is empty"))
}

fn flatten(a: &Arguments<'_>) -> Result<Value> {
    let may_be_list = |it: &Value| matches!(it.type_of(), Type::Any | Type::List(_) | Type::Set(_) | Type::Tuple(_));
    let (mut flat, mut mark) = (Vec::new(), Mark::Plain);
    a.items(0)?;
    let mut pending = vec![a.get(0)];
    while let Some(item) = pending.pop() {
        if (item.is_unknown() && may_be_list(item)) || item.has_unknown_length() {
            return Ok(Value::unknown().marked(a.get(0).deep_mark()));
        }
        match item.items() {
            Some(inner) => {
                mark = mark.max(item.mark);
                pending.extend(inner.iter().rev());
            }
            None => flat.push(item.clone()),
        }
    }
    Ok(Value::tuple(flat).marked(mark))
}

fn keys(a: &Arguments<'_>) -> Result<Value> {
    let keys = a.get(0).to_entries()?.keys().map(|key| Value::from(key.as_str()));
    Ok(if matches!(a.get(0).data, Data::Map(_)) { Value::strings(keys) } else { Value::tuple(keys.collect()) })
}

fn values(a: &Arguments<'_>) -> Result<Value> {
    let values = a.get(0).to_entries()?.values().cloned().collect();
    Ok(if let Data::Map(map) = &a.get(0).data { Value::list(map.member.clone(), values) } else { Value::tuple(values) })
}

fn length(a: &Arguments<'_>) -> Result<Value> {
    match &a.get(0).data {
        _ if a.get(0).has_unknown_length() => Ok(Value::unknown()),
        Data::String(text) => Ok(a.edition.characters(text).len().into()),
        Data::List(items) | Data::Set(items) | Data::Tuple(items) => Ok(items.len().into()),
        Data::Map(entries) | Data::Object(entries) => Ok(entries.len().into()),
        _ => fail!("a string or a collection is needed, not {}", a.get(0).kind()),
    }
}

fn lookup(a: &Arguments<'_>) -> Result<Value> {
    let (map, key) = (a.get(0), a.get(1));
    // In `main.json` a sensitive default marks the result even when it is not used.
    let of_default = if a.edition == Edition::MainJson { a.get(2).mark } else { Mark::Plain };
    let mark = map.mark.max(key.mark).max(of_default);
    if map.is_unknown() || key.is_unknown() {
        return Ok(Value::unknown().marked(mark).marked(a.get(2).mark));
    }
    let default = match (&map.data, a.values.get(2)) {
        (Data::Map(entries), Some(default)) => Some(a.edition.convert(default, &entries.member)?),
        (_, default) => default.cloned(),
    };
    let found = map.to_entries()?.get(&*key.to_text()?).cloned().or(default);
    Ok(found.ok_or_else(|| error!("the map has no key {key}, and no default is given"))?.marked(mark))
}

fn match_keys(a: &Arguments<'_>) -> Result<Value> {
    let (values, lists) = (a.list(0)?, [a.list(1)?, a.list(2)?]);
    let common = a.edition.common_type(&lists)?;
    let [keys, sought] = lists.map(|list| a.edition.convert(&list, &common));
    let (keys, mut sought) = (keys?, sought?.to_items()?.to_vec());
    if keys.to_items()?.len() != values.to_items()?.len() {
        fail!("the keys and the values differ in length");
    }
    sought.sort_by(Value::order);
    let matching = values.members().zip(keys.members()).filter(|(_, key)| holds(&sought, key));
    Ok(values.sequence_like(matching.map(|(value, _)| value.clone()).collect()))
}

fn merge(a: &Arguments<'_>) -> Result<Value> {
    let mut merged = Entries::new();
    for map in a.values.iter().filter(|map| !map.is_null()) {
        merged.extend(map.to_entries()?.clone());
    }
    match a.get(0).type_of() {
        Type::Map(member) if a.values.iter().all(|map| map.type_of() == Type::Map(member.clone())) => {
            Ok(Value::map(Type::clone(&member), merged))
        }
        _ => Ok(Value::object(merged)),
    }
}

fn one(a: &Arguments<'_>) -> Result<Value> {
    match a.items(0)? {
        _ if a.get(0).has_unknown_length() => Ok(Value::unknown()),
        [] => Ok(Data::Null(a.get(0).type_of().members().first().copied().cloned().unwrap_or_default()).into()),
        [only] => Ok(only.clone()),
        _ => fail!("the list has more than one item"),
    }
}

fn reverse(a: &Arguments<'_>) -> Result<Value> {
    if a.get(0).has_unknown_length() {
        return Ok(Value::unknown());
    }
    Ok(a.get(0).sequence_like(a.items(0)?.iter().rev().cloned().collect()))
}

fn slice(a: &Arguments<'_>) -> Result<Value> {
    a.refuse_if(is_set(a.get(0)), NOT_A_SET)?;
    let part = a.items(0)?.get(a.get(1).to_index()?..a.get(2).to_index()?);
    Ok(a.get(0).sequence_like(part.ok_or_else(|| error!("the range is not inside the list"))?.to_vec()))
}

fn sort(a: &Arguments<'_>) -> Result<Value> {
    let mut items = texts(a.items(0)?.iter())?;
    items.sort();
    Ok(Value::strings(items))
}

fn transpose(a: &Arguments<'_>) -> Result<Value> {
    let mut keys_by_item: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (key, list) in a.get(0).to_entries()? {
        for item in texts(list.to_items()?.iter())? {
            keys_by_item.entry(item).or_default().push(key);
        }
    }
    let bytes = keys_by_item.values().flatten().map(|key| key.len() as u64).sum();
    check_size(bytes)?;
    let entries = keys_by_item.into_iter().map(|(item, keys)| (item, Value::strings(keys)));
    Ok(Value::map(Type::list(Type::String), entries.collect()))
}

fn zip_map(a: &Arguments<'_>) -> Result<Value> {
    a.refuse_if(is_set(a.get(1)), NOT_A_SET)?;
    let (keys, values, mark) = (a.items(0)?, a.items(1)?, a.get(0).deep_mark());
    if keys.len() != values.len() && !a.get(0).has_unknown_length() {
        fail!("the lists differ in length");
    }
    if a.get(0).has_unknown() {
        return Ok(Value::unknown().marked(mark));
    }
    let entries = texts(keys.iter())?.into_iter().zip(values.iter().cloned()).collect();
    let zipped = match &a.get(1).data {
        Data::List(list) => Value::map(list.member.clone(), entries),
        _ => Value::object(entries),
    };
    Ok(zipped.marked(mark))
}
