//! Functions over lists, sets and maps.

use super::{Arguments, Function, MANY, function, reshaping};
use crate::engine::error::{Result, error, fail};
use crate::engine::value::{Data, Entries, Mark, Type, Value, check_size, unify};

pub static FUNCTIONS: &[Function] = &[
    function("alltrue", 1..=1, |a| Ok(truths(a)?.iter().all(|flag| *flag).into())),
    function("anytrue", 1..=1, |a| Ok(truths(a)?.contains(&true).into())),
    reshaping("coalesce", 1..=MANY, coalesce),
    reshaping("coalescelist", 1..=MANY, coalesce_list),
    function("compact", 1..=1, |a| texts(a.items(0)?.iter().filter(|item| !is_blank(item))).map(Value::list)),
    reshaping("concat", 1..=MANY, |a| concatenated(a).map(Value::list)),
    function("contains", 2..=2, |a| Ok(position(a)?.is_some().into())),
    function("distinct", 1..=1, distinct),
    reshaping("element", 2..=2, element),
    reshaping("flatten", 1..=1, flatten),
    function("index", 2..=2, |a| {
        position(a)?.map(Value::from).ok_or_else(|| error!("the list does not hold the value"))
    }),
    reshaping("keys", 1..=1, |a| {
        Ok(Value::list(a.get(0).to_entries()?.keys().map(|key| key.as_str().into()).collect()))
    }),
    reshaping("length", 1..=1, length),
    reshaping("lookup", 2..=3, lookup),
    reshaping("merge", 0..=MANY, merge),
    reshaping("one", 1..=1, one),
    reshaping("reverse", 1..=1, |a| Ok(Value::list(a.items(0)?.iter().rev().cloned().collect()))),
    function("setintersection", 1..=MANY, |a| filter_set(a, true)),
    function("setproduct", 2..=MANY, product),
    function("setsubtract", 2..=2, |a| filter_set(a, false)),
    function("setunion", 1..=MANY, |a| to_set(&Value::list(concatenated(a)?))),
    reshaping("slice", 3..=3, slice),
    function("sort", 1..=1, sort),
    reshaping("values", 1..=1, |a| Ok(Value::list(a.get(0).to_entries()?.values().cloned().collect()))),
    reshaping("zipmap", 2..=2, zip_map),
];

pub fn to_set(value: &Value) -> Result<Value> {
    Type::Set(Box::default()).convert(value)
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str() == Some("")
}

fn texts<'a>(items: impl Iterator<Item = &'a Value>) -> Result<Vec<Value>> {
    items.map(|item| Ok(item.to_text()?.as_ref().into())).collect()
}

fn truths(a: &Arguments<'_>) -> Result<Vec<bool>> {
    a.items(0)?.iter().map(|item| if item.is_null() { Ok(false) } else { item.to_bool() }).collect()
}

fn coalesce(a: &Arguments<'_>) -> Result<Value> {
    let first = a.values.iter().find(|value| !is_blank(value));
    unify(a.values.iter())?.convert(first.ok_or_else(|| error!("every argument is null or empty"))?)
}

fn coalesce_list(a: &Arguments<'_>) -> Result<Value> {
    let first = a.values.iter().find(|list| list.items().is_some_and(|items| !items.is_empty()));
    first.cloned().ok_or_else(|| error!("no argument is a list with something in it"))
}

fn concatenated(a: &Arguments<'_>) -> Result<Vec<Value>> {
    Ok(a.values.iter().map(Value::to_items).collect::<Result<Vec<_>>>()?.concat())
}

fn position(a: &Arguments<'_>) -> Result<Option<usize>> {
    Ok(a.items(0)?.iter().position(|item| item.same(a.get(1))))
}

fn distinct(a: &Arguments<'_>) -> Result<Value> {
    let mut numbered: Vec<(usize, &Value)> = a.items(0)?.iter().enumerate().collect();
    numbered.sort_by(|a, b| a.1.order(b.1));
    numbered.dedup_by(|later, first| later.1.same(first.1));
    numbered.sort_by_key(|(position, _)| *position);
    Ok(Value::list(numbered.into_iter().map(|(_, item)| item.clone()).collect()))
}

fn element(a: &Arguments<'_>) -> Result<Value> {
    let items = a.items(0)?;
    let index = a.get(1).to_whole()?.checked_rem_euclid(items.len() as i64);
    index.and_then(|index| items.get(index as usize)).cloned().ok_or_else(|| error!("the list is empty"))
}

fn flatten(a: &Arguments<'_>) -> Result<Value> {
    let (mut flat, mut mark) = (Vec::new(), Mark::Plain);
    let mut pending: Vec<&Value> = a.items(0)?.iter().rev().collect();
    while let Some(item) = pending.pop() {
        match item.items() {
            // It may turn out to be a list of any length.
            _ if item.is_unknown() => return Ok(Value::unknown().marked(a.get(0).deep_mark())),
            Some(inner) => {
                mark = mark.max(item.mark);
                pending.extend(inner.iter().rev());
            }
            None => flat.push(item.clone()),
        }
    }
    Ok(Value::list(flat).marked(mark))
}

fn length(a: &Arguments<'_>) -> Result<Value> {
    match &a.get(0).data {
        Data::String(text) => Ok(text.chars().count().into()),
        Data::List(items) | Data::Set(items) => Ok(items.len().into()),
        Data::Map(entries) => Ok(entries.len().into()),
        _ => fail!("a string or a collection is needed, not {}", a.get(0).kind()),
    }
}

fn lookup(a: &Arguments<'_>) -> Result<Value> {
    let found = a.get(0).to_entries()?.get(&*a.text(1)?).or(a.values.get(2));
    found.cloned().ok_or_else(|| error!("the map has no key {}, and no default is given", a.get(1)))
}

fn merge(a: &Arguments<'_>) -> Result<Value> {
    let mut merged = Entries::new();
    for map in a.values.iter().filter(|map| !map.is_null()) {
        merged.extend(map.to_entries()?.clone());
    }
    Ok(Value::map(merged))
}

fn one(a: &Arguments<'_>) -> Result<Value> {
    match a.items(0)? {
        [] => Ok(Value::default()),
        [only] => Ok(only.clone()),
        _ => fail!("the list has more than one item"),
    }
}

/// The members of the first set that are in all the others, or in none of them.
fn filter_set(a: &Arguments<'_>, wanted: bool) -> Result<Value> {
    let mut kept = to_set(a.get(0))?.to_items()?.to_vec();
    for other in a.rest() {
        let other = to_set(other)?;
        let members = other.to_items()?;
        kept.retain(|item| members.binary_search_by(|member| member.order(item)).is_ok() == wanted);
    }
    Ok(Value::set(kept))
}

fn product(a: &Arguments<'_>) -> Result<Value> {
    let mut rows = vec![Value::list(Vec::new())];
    for factor in a.values {
        let items = factor.to_items()?;
        let so_far: u64 = rows.iter().map(|row| row.bytes() + 64).sum();
        check_size(so_far.saturating_mul(items.len() as u64).saturating_add(factor.bytes() * rows.len() as u64))?;
        let extend =
            |row: &Value, item| Value::list(row.items().unwrap_or_default().iter().chain([item]).cloned().collect());
        rows = rows.iter().flat_map(|row| items.iter().map(move |item| extend(row, item))).collect();
    }
    let ordered = a.values.iter().all(|factor| matches!(factor.data, Data::List(_)));
    Ok(if ordered { Value::list(rows) } else { Value::set(rows) })
}

fn slice(a: &Arguments<'_>) -> Result<Value> {
    let part = a.items(0)?.get(a.get(1).to_index()?..a.get(2).to_index()?);
    Ok(Value::list(part.ok_or_else(|| error!("the range is not inside the list"))?.to_vec()))
}

fn sort(a: &Arguments<'_>) -> Result<Value> {
    let mut items = texts(a.items(0)?.iter())?;
    items.sort_by(Value::order);
    Ok(Value::list(items))
}

fn zip_map(a: &Arguments<'_>) -> Result<Value> {
    let (keys, values, mark) = (a.items(0)?, a.items(1)?, a.get(0).deep_mark());
    if keys.len() != values.len() {
        fail!("the lists differ in length");
    }
    if a.get(0).has_unknown() {
        return Ok(Value::unknown().marked(mark));
    }
    let entries = keys.iter().zip(values).map(|(key, value)| Ok((key.to_text()?.into_owned(), value.clone())));
    Ok(Value::map(entries.collect::<Result<_>>()?).marked(mark))
}
