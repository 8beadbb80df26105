//! Functions over sets.

use std::sync::Arc;

use super::{Arguments, Function, Gives, MANY, function};
use crate::lang::error::Result;
use crate::lang::value::check_size;
use crate::lang::{Data, Edition, Type, Value};

pub static FUNCTIONS: &[Function] = &[
    function("setintersection", 1..=MANY, |a| filter(a, true)).giving(Gives::Set),
    function("setproduct", 2..=MANY, product),
    function("setsubtract", 2..=2, |a| filter(a, false)).giving(Gives::Set),
    function("setunion", 1..=MANY, union).giving(Gives::Set),
];

pub(super) fn holds(sorted: &[Value], item: &Value) -> bool {
    sorted.binary_search_by(|member| member.order(item)).is_ok()
}

fn member_type(collection: &Type) -> Type {
    collection.members().first().copied().cloned().unwrap_or_default()
}

/// Every argument as a set of one type, and the type of their members.
fn as_sets(a: &Arguments<'_>) -> Result<(Type, Vec<Value>)> {
    let to_set = |value: &Value| value.to_items().and_then(|_| a.edition.convert(value, &Type::set(Type::Any)));
    let sets: Vec<Value> = a.values.iter().map(to_set).collect::<Result<_>>()?;
    let common = a.edition.common_type(&sets)?;
    Ok((member_type(&common), sets.iter().map(|set| a.edition.convert(set, &common)).collect::<Result<_>>()?))
}

fn union(a: &Arguments<'_>) -> Result<Value> {
    let (member, sets) = as_sets(a)?;
    let all = Value::tuple(sets.iter().flat_map(Value::members).cloned().collect());
    a.edition.convert(&all, &Type::set(member))
}

/// The members of the first set that are in all the others, or in none of them.
fn filter(a: &Arguments<'_>, wanted: bool) -> Result<Value> {
    let (member, sets) = as_sets(a)?;
    let mut kept: Vec<Value> = sets.iter().take(1).flat_map(Value::members).cloned().collect();
    for other in sets.iter().skip(1) {
        let mut members = other.to_items()?.to_vec();
        members.sort_by(Value::order);
        kept.retain(|item| holds(&members, item) == wanted);
    }
    Ok(a.edition.set(member, kept))
}

fn product(a: &Arguments<'_>) -> Result<Value> {
    let factors: Vec<Value> = (0..a.values.len()).map(|position| a.list(position)).collect::<Result<_>>()?;
    let mut rows = vec![Value::tuple(Vec::new())];
    for factor in &factors {
        let items = factor.to_items()?;
        let so_far: u64 = rows.iter().map(|row| row.bytes() + 64).sum();
        check_size(so_far.saturating_mul(items.len() as u64).saturating_add(factor.bytes() * rows.len() as u64))?;
        let extend = |row: &Value, item| Value::tuple(row.members().chain([item]).cloned().collect());
        rows = rows.iter().flat_map(|row| items.iter().map(move |item| extend(row, item))).collect();
    }
    let row_type = match a.edition {
        Edition::Terraform => Type::Tuple(Arc::new(factors.iter().map(|it| member_type(&it.type_of())).collect())),
        Edition::MainJson => Type::Any,
    };
    let has_set = a.values.iter().any(|factor| matches!(factor.data, Data::Set(_)));
    Ok(if has_set { a.edition.set(row_type, rows) } else { Value::list(row_type, rows) })
}
