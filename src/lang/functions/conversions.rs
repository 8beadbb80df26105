//! Functions that change a value's type or mark.

use super::{Arguments, Function, Reads, Run, function};
use crate::lang::error::Result;
use crate::lang::{Mark, Type, Value};

pub static FUNCTIONS: &[Function] = &[
    converting("ephemeralasnull", |args| Ok(args.get(0).with_null_for(|part| part.mark == Mark::Ephemeral))),
    converting("issensitive", is_sensitive),
    converting("nonsensitive", nonsensitive),
    converting("sensitive", |args| Ok(args.get(0).clone().marked(Mark::Sensitive))),
    converting("tobool", |args| args.edition.convert(args.get(0), &Type::Bool)),
    converting("tolist", |args| args.edition.convert(args.get(0), &Type::list(Type::Any))),
    converting("tomap", |args| args.edition.convert(args.get(0), &Type::map(Type::Any))),
    converting("tonumber", |args| args.edition.convert(args.get(0), &Type::Number)),
    converting("toset", |args| args.edition.convert(args.get(0), &Type::set(Type::Any))),
    converting("tostring", |args| args.edition.convert(args.get(0), &Type::String)),
];

const fn converting(name: &'static str, run: Run) -> Function {
    function(name, 1..=1, run).reading(Reads::Itself)
}

/// An ephemeral value stays ephemeral.
fn nonsensitive(args: &Arguments<'_>) -> Result<Value> {
    let value = args.get(0);
    Ok(if value.mark == Mark::Ephemeral { value.clone() } else { value.data.clone().into() })
}

fn is_sensitive(args: &Arguments<'_>) -> Result<Value> {
    let sensitive = args.get(0).mark == Mark::Sensitive;
    Ok(if args.get(0).is_unknown() && !sensitive { Value::unknown_of(Type::Bool) } else { sensitive.into() })
}
