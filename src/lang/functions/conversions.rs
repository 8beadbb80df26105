//! Functions that change a value's type or mark.

use super::{Arguments, Function, Reads, Run, function};
use crate::lang::error::Result;
use crate::lang::{Mark, Type, Value};

pub static FUNCTIONS: &[Function] = &[
    converting("ephemeralasnull", |a| Ok(a.get(0).with_null_for(|part| part.mark == Mark::Ephemeral))),
    converting("issensitive", is_sensitive),
    converting("nonsensitive", nonsensitive),
    converting("sensitive", |a| Ok(a.get(0).clone().marked(Mark::Sensitive))),
    converting("tobool", |a| a.edition.convert(a.get(0), &Type::Bool)),
    converting("tolist", |a| a.edition.convert(a.get(0), &Type::list(Type::Any))),
    converting("tomap", |a| a.edition.convert(a.get(0), &Type::map(Type::Any))),
    converting("tonumber", |a| a.edition.convert(a.get(0), &Type::Number)),
    converting("toset", |a| a.edition.convert(a.get(0), &Type::set(Type::Any))),
    converting("tostring", |a| a.edition.convert(a.get(0), &Type::String)),
];

const fn converting(name: &'static str, run: Run) -> Function {
    function(name, 1..=1, run).reading(Reads::Itself)
}

/// An ephemeral value stays ephemeral.
fn nonsensitive(a: &Arguments<'_>) -> Result<Value> {
    let value = a.get(0);
    Ok(if value.mark == Mark::Ephemeral { value.clone() } else { value.data.clone().into() })
}

fn is_sensitive(a: &Arguments<'_>) -> Result<Value> {
    let sensitive = a.get(0).mark == Mark::Sensitive;
    Ok(if a.get(0).is_unknown() && !sensitive { Value::unknown_of(Type::Bool) } else { sensitive.into() })
}
