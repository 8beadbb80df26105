//! Functions over lists and maps.

use std::collections::BTreeMap;

use super::sets::{holds, member_type};
use super::{Arguments, Function, Gives, MANY, Reads, boolean, function, number, strings};
use crate::lang::error::{Result, error, fail};
use crate::lang::value::check_size;
use crate::lang::{Data, Edition, Entries, Mark, Type, Value};

pub static FUNCTIONS: &[Function] = &[
    boolean("alltrue", 1..=1, |args| decide(args, false)).reading(Reads::Members),
    boolean("anytrue", 1..=1, |args| decide(args, true)).reading(Reads::Members),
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
fn decide(args: &Arguments<'_>, decisive: bool) -> Result<Value> {
    let known = args.items(0)?.iter().filter(|item| !item.is_unknown());
    let truth = |item: &Value| if item.is_null() { Ok(false) } else { item.to_bool() };
    let truths: Vec<bool> = known.map(truth).collect::<Result<_>>()?;
    if truths.contains(&decisive) {
        return Ok(decisive.into());
    }
    if args.get(0).has_unknown() {
        return Ok(Value::unknown());
    }
    Ok((!decisive).into())
}

fn chunk_list(args: &Arguments<'_>) -> Result<Value> {
    let list = args.list(0)?;
    let size = match args.get(1).to_index()? {
        0 => usize::MAX,
        size => size,
    };
    let Some(items) = list.items() else { return Ok(Value::unknown()) };
    let chunks = items.chunks(size).map(|chunk| list.sequence_like(chunk.to_vec()));
    Ok(Value::list(list.type_of(), chunks.collect()))
}

/// `chosen`, unless it is unknown and may turn out empty. The choice tells something of every argument.
fn choice(args: &Arguments<'_>, chosen: Value) -> Value {
    let chosen = if chosen.is_unknown() { Value::unknown_of(chosen.type_of()) } else { chosen };
    args.values.iter().fold(chosen, |chosen, value| chosen.marked(value.mark))
}

fn coalesce(args: &Arguments<'_>) -> Result<Value> {
    let first = args.values.iter().find(|value| !is_blank(value));
    let first = first.ok_or_else(|| error!("every argument is null or empty"))?;
    let common = args.edition.common_type(args.values)?;
    Ok(choice(args, args.edition.convert(first, &common)?))
}

fn coalesce_list(args: &Arguments<'_>) -> Result<Value> {
    let is_list = |value: &Value| value.is_unknown() || matches!(value.type_of(), Type::List(_) | Type::Tuple(_));
    let mut before_any_unknown = args.values.iter().take_while(|value| !value.is_unknown());
    args.refuse_if(!before_any_unknown.all(is_list), "every argument must be a list")?;
    match args.values.iter().find(|list| list.is_unknown() || list.items().is_some_and(|items| !items.is_empty())) {
        Some(first) => Ok(choice(args, if first.is_unknown() { Value::unknown() } else { first.clone() })),
        None => fail!("no argument is a list with something in it"),
    }
}

fn compact(args: &Arguments<'_>) -> Result<Value> {
    args.items(0)?;
    let list = args.edition.convert(args.get(0), &Type::list(Type::String))?;
    Ok(Value::strings(list.members().filter(|item| !is_blank(item)).cloned()))
}

fn concatenate(args: &Arguments<'_>) -> Result<Value> {
    args.refuse_if(args.values.iter().any(is_set), NOT_A_SET)?;
    let lists: Vec<&[Value]> = args.values.iter().map(Value::to_items).collect::<Result<_>>()?;
    let all = Value::tuple(lists.concat());
    let are_lists = args.values.iter().all(|value| matches!(value.data, Data::List(_)));
    if are_lists && let Ok(common) = args.edition.common_type(args.values) {
        return args.edition.convert(&all, &common);
    }
    Ok(all)
}

fn contains(args: &Arguments<'_>) -> Result<Value> {
    args.refuse_if(args.get(1).is_null(), "the value must not be null")?;
    let is_there = args.items(0)?.iter().any(|item| item.equals(args.get(1)));
    Ok(if !is_there && args.values.iter().any(Value::has_unknown) { Value::unknown() } else { is_there.into() })
}

fn index(args: &Arguments<'_>) -> Result<Value> {
    args.refuse_if(is_set(args.get(0)), NOT_A_SET)?;
    args.refuse_if(args.get(1).is_null(), "the value must not be null")?;
    let position = args.items(0)?.iter().position(|item| item.equals(args.get(1)));
    position.map(Value::from).ok_or_else(|| error!("the list does not hold the value"))
}

fn distinct(args: &Arguments<'_>) -> Result<Value> {
    let list = args.list(0)?;
    let mut numbered: Vec<(usize, &Value)> = list.members().enumerate().collect();
    numbered.sort_by(|(_, left), (_, right)| left.order(right));
    numbered.dedup_by(|(_, later), (_, first)| later.same(first));
    numbered.sort_by_key(|(position, _)| *position);
    Ok(list.sequence_like(numbered.into_iter().map(|(_, item)| item.clone()).collect()))
}

fn element(args: &Arguments<'_>) -> Result<Value> {
    args.refuse_if(is_set(args.get(0)), NOT_A_SET)?;
    let items = args.items(0)?;
    let index = args.get(1).to_whole()?.checked_rem_euclid(items.len() as i64);
    index.and_then(|index| items.get(index as usize)).cloned().ok_or_else(|| error!("the list is empty"))
}

fn flatten(args: &Arguments<'_>) -> Result<Value> {
    let may_be_list =
        |value: &Value| matches!(value.type_of(), Type::Any | Type::List(_) | Type::Set(_) | Type::Tuple(_));
    let (mut flat, mut mark) = (Vec::new(), Mark::Plain);
    args.items(0)?;
    let mut pending = vec![args.get(0)];
    while let Some(item) = pending.pop() {
        if (item.is_unknown() && may_be_list(item)) || item.has_unknown_length() {
            return Ok(Value::unknown().marked(args.get(0).deep_mark()));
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

fn keys(args: &Arguments<'_>) -> Result<Value> {
    let keys = args.get(0).to_entries()?.keys().map(|key| Value::from(key.as_str()));
    Ok(if matches!(args.get(0).data, Data::Map(_)) { Value::strings(keys) } else { Value::tuple(keys.collect()) })
}

fn values(args: &Arguments<'_>) -> Result<Value> {
    let values = args.get(0).to_entries()?.values().cloned().collect();
    Ok(if let Data::Map(map) = &args.get(0).data {
        Value::list(map.member.clone(), values)
    } else {
        Value::tuple(values)
    })
}

fn length(args: &Arguments<'_>) -> Result<Value> {
    match &args.get(0).data {
        _ if args.get(0).has_unknown_length() => Ok(Value::unknown()),
        Data::String(text) => Ok(args.edition.characters(text).len().into()),
        Data::List(items) | Data::Set(items) | Data::Tuple(items) => Ok(items.len().into()),
        Data::Map(entries) | Data::Object(entries) => Ok(entries.len().into()),
        _ => fail!("a string or a collection is needed, not {}", args.get(0).kind()),
    }
}

fn lookup(args: &Arguments<'_>) -> Result<Value> {
    let (map, key) = (args.get(0), args.get(1));
    // In `main.json` a sensitive default marks the result even when it is not used.
    let of_default = if args.edition == Edition::MainJson { args.get(2).mark } else { Mark::Plain };
    let mark = map.mark.max(key.mark).max(of_default);
    if map.is_unknown() || key.is_unknown() {
        return Ok(Value::unknown().marked(mark).marked(args.get(2).mark));
    }
    let default = match (&map.data, args.values.get(2)) {
        (Data::Map(entries), Some(default)) => Some(args.edition.convert(default, &entries.member)?),
        (_, default) => default.cloned(),
    };
    let found = map.to_entries()?.get(&*key.to_text()?).cloned().or(default);
    Ok(found.ok_or_else(|| error!("the map has no key {key}, and no default is given"))?.marked(mark))
}

fn match_keys(args: &Arguments<'_>) -> Result<Value> {
    let values = args.list(0)?;
    let lists = [args.list(1)?, args.list(2)?];
    let common = args.edition.common_type(&lists)?;
    let [keys, sought] = lists.map(|list| args.edition.convert(&list, &common));
    let keys = keys?;
    let mut sought = sought?.to_items()?.to_vec();
    if keys.to_items()?.len() != values.to_items()?.len() {
        fail!("the keys and the values differ in length");
    }
    sought.sort_by(Value::order);
    let matching = values.members().zip(keys.members()).filter(|(_, key)| holds(&sought, key));
    Ok(values.sequence_like(matching.map(|(value, _)| value.clone()).collect()))
}

fn merge(args: &Arguments<'_>) -> Result<Value> {
    let mut merged = Entries::new();
    for map in args.values.iter().filter(|map| !map.is_null()) {
        merged.extend(map.to_entries()?.clone());
    }
    match args.get(0).type_of() {
        Type::Map(member) if args.values.iter().all(|map| map.type_of() == Type::Map(member.clone())) => {
            Ok(Value::map(Type::clone(&member), merged))
        }
        _ => Ok(Value::object(merged)),
    }
}

fn one(args: &Arguments<'_>) -> Result<Value> {
    match args.items(0)? {
        _ if args.get(0).has_unknown_length() => Ok(Value::unknown()),
        [] => Ok(Data::Null(member_type(&args.get(0).type_of())).into()),
        [only] => Ok(only.clone()),
        _ => fail!("the list has more than one item"),
    }
}

fn reverse(args: &Arguments<'_>) -> Result<Value> {
    if args.get(0).has_unknown_length() {
        return Ok(Value::unknown());
    }
    Ok(args.get(0).sequence_like(args.items(0)?.iter().rev().cloned().collect()))
}

fn slice(args: &Arguments<'_>) -> Result<Value> {
    args.refuse_if(is_set(args.get(0)), NOT_A_SET)?;
    let items = args.items(0)?;
    let range = args.get(1).to_index()?..args.get(2).to_index()?;
    let part = items.get(range).ok_or_else(|| error!("the range is not inside the list"))?;
    Ok(args.get(0).sequence_like(part.to_vec()))
}

fn sort(args: &Arguments<'_>) -> Result<Value> {
    let mut items = texts(args.items(0)?.iter())?;
    items.sort();
    Ok(Value::strings(items))
}

fn transpose(args: &Arguments<'_>) -> Result<Value> {
    let mut keys_by_item: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (key, list) in args.get(0).to_entries()? {
        for item in texts(list.to_items()?.iter())? {
            keys_by_item.entry(item).or_default().push(key);
        }
    }
    let bytes = keys_by_item.values().flatten().map(|key| key.len() as u64).sum();
    check_size(bytes)?;
    let entries = keys_by_item.into_iter().map(|(item, keys)| (item, Value::strings(keys)));
    Ok(Value::map(Type::list(Type::String), entries.collect()))
}

fn zip_map(args: &Arguments<'_>) -> Result<Value> {
    args.refuse_if(is_set(args.get(1)), NOT_A_SET)?;
    let (keys, values, mark) = (args.items(0)?, args.items(1)?, args.get(0).deep_mark());
    if keys.len() != values.len() && !args.get(0).has_unknown_length() {
        fail!("the lists differ in length");
    }
    if args.get(0).has_unknown() {
        return Ok(Value::unknown().marked(mark));
    }
    let entries = texts(keys.iter())?.into_iter().zip(values.iter().cloned()).collect();
    let zipped = match &args.get(1).data {
        Data::List(list) => Value::map(list.member.clone(), entries),
        _ => Value::object(entries),
    };
    Ok(zipped.marked(mark))
}
