//! Functions over sets.

use std::sync::Arc;

use super::{Arguments, Function, Gives, MANY, function};
use crate::lang::error::Result;
use crate::lang::value::check_size;
use crate::lang::{Data, Edition, Type, Value};

pub static FUNCTIONS: &[Function] = &[
    function("setintersection", 1..=MANY, |args| filter(args, true)).giving(Gives::Set),
    function("setproduct", 2..=MANY, product),
    function("setsubtract", 2..=2, |args| filter(args, false)).giving(Gives::Set),
    function("setunion", 1..=MANY, union).giving(Gives::Set),
];

pub(super) fn holds(sorted: &[Value], item: &Value) -> bool {
    sorted.binary_search_by(|member| member.order(item)).is_ok()
}

pub(super) fn member_type(collection: &Type) -> Type {
    collection.members().first().copied().cloned().unwrap_or_default()
}

/// Every argument as a set of one type, and the type of their members.
fn as_sets(args: &Arguments<'_>) -> Result<(Type, Vec<Value>)> {
    let to_set = |value: &Value| value.to_items().and_then(|_| args.edition.convert(value, &Type::set(Type::Any)));
    let sets: Vec<Value> = args.values.iter().map(to_set).collect::<Result<_>>()?;
    let common = args.edition.common_type(&sets)?;
    let converted = sets.iter().map(|set| args.edition.convert(set, &common)).collect::<Result<_>>()?;
    Ok((member_type(&common), converted))
}

fn union(args: &Arguments<'_>) -> Result<Value> {
    let (member, sets) = as_sets(args)?;
    let all = Value::tuple(sets.iter().flat_map(Value::members).cloned().collect());
    args.edition.convert(&all, &Type::set(member))
}

/// The members of the first set that are in all the others, or in none of them.
fn filter(args: &Arguments<'_>, wanted: bool) -> Result<Value> {
    let (member, sets) = as_sets(args)?;
    let mut kept: Vec<Value> = sets.iter().take(1).flat_map(Value::members).cloned().collect();
    for other in sets.iter().skip(1) {
        let mut members = other.to_items()?.to_vec();
        members.sort_by(Value::order);
        kept.retain(|item| holds(&members, item) == wanted);
    }
    Ok(args.edition.set(member, kept))
}

fn product(args: &Arguments<'_>) -> Result<Value> {
    let factors: Vec<Value> = (0..args.values.len()).map(|position| args.list(position)).collect::<Result<_>>()?;
    let mut rows = vec![Value::tuple(Vec::new())];
    for factor in &factors {
        let items = factor.to_items()?;
        let so_far: u64 = rows.iter().map(|row| row.bytes() + 64).sum();
        let repeated = so_far.saturating_mul(items.len() as u64);
        let added = factor.bytes() * rows.len() as u64;
        check_size(repeated.saturating_add(added))?;
        let extend = |row: &Value, item| Value::tuple(row.members().chain([item]).cloned().collect());
        rows = rows.iter().flat_map(|row| items.iter().map(move |item| extend(row, item))).collect();
    }
    let row_type = match args.edition {
        Edition::Terraform => Type::Tuple(Arc::new(factors.iter().map(|list| member_type(&list.type_of())).collect())),
        Edition::MainJson => Type::Any,
    };
    let has_set = args.values.iter().any(|factor| matches!(factor.data, Data::Set(_)));
    Ok(if has_set { args.edition.set(row_type, rows) } else { Value::list(row_type, rows) })
}
