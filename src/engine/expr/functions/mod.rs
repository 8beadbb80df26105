//! The built-in functions: how they are found, and how unknowns and marks pass through them.

mod collections;
mod conversions;
mod format;
mod numbers;
mod strings;

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Scope;
use crate::engine::error::{At, Result, error, fail, suggestion};
use crate::engine::value::{Mark, NULL, Value};

struct Function {
    name: &'static str,
    arity: RangeInclusive<usize>,
    reads: Reads,
    run: Run,
}

type Run = fn(&Arguments<'_>) -> Result<Value>;

const MANY: usize = usize::MAX;

/// How much of its arguments a function's result depends on.
#[derive(Clone, Copy)]
enum Reads {
    /// An unknown or a mark anywhere in an argument covers the result.
    Everything,
    /// It only moves members about, so they keep their own unknowns and marks.
    Shape,
    /// It deals with unknowns and marks itself.
    Marks,
}

const fn function(name: &'static str, arity: RangeInclusive<usize>, run: Run) -> Function {
    Function { name, arity, reads: Reads::Everything, run }
}

const fn reshaping(name: &'static str, arity: RangeInclusive<usize>, run: Run) -> Function {
    Function { name, arity, reads: Reads::Shape, run }
}

/// The evaluator runs these itself, because they evaluate expressions.
static EVALUATING: [(&str, RangeInclusive<usize>); 3] = [("try", 1..=MANY), ("can", 1..=1), ("templatefile", 2..=2)];

fn all() -> impl Iterator<Item = &'static Function> {
    [strings::FUNCTIONS, collections::FUNCTIONS, conversions::FUNCTIONS, numbers::FUNCTIONS].into_iter().flatten()
}

/// Refuses an unknown function, and a wrong number of arguments where that is known.
pub fn check_call(name: &str, count: Option<usize>) -> Result<()> {
    let signatures = || all().map(|it| (it.name, &it.arity)).chain(EVALUATING.iter().map(|it| (it.0, &it.1)));
    let Some((_, arity)) = signatures().find(|(known, _)| *known == name) else {
        fail!("there is no function {name}(){}", suggestion(name, signatures().map(|(known, _)| known)));
    };
    match (count.filter(|count| !arity.contains(count)), *arity.start(), *arity.end()) {
        (None, ..) => Ok(()),
        (Some(count), least, MANY) => fail!("{name}() takes {least} or more arguments, not {count}"),
        (Some(count), least, most) if least == most => fail!("{name}() takes {least} argument(s), not {count}"),
        (Some(count), least, most) => fail!("{name}() takes {least} to {most} arguments, not {count}"),
    }
}

pub fn call(name: &str, values: &[Value], scope: &dyn Scope) -> Result<Value> {
    let function = all().find(|function| function.name == name).ok_or_else(|| error!("there is no such function"))?;
    let (unknown, mark) = match function.reads {
        Reads::Everything => (values.iter().any(Value::has_unknown), values.iter().map(Value::deep_mark).max()),
        Reads::Shape => (values.iter().any(Value::is_unknown), values.iter().map(|value| value.mark).max()),
        Reads::Marks => (false, None),
    };
    let result = if unknown { Value::unknown() } else { (function.run)(&Arguments { values, scope })? };
    Ok(result.marked(mark.unwrap_or(Mark::Plain)))
}

pub fn existing_file(path: &Value, scope: &dyn Scope) -> Result<Arc<str>> {
    scope.read_file(&path.to_text()?).at(path)?.ok_or_else(|| error!("there is no file {path}"))
}

struct Arguments<'a> {
    values: &'a [Value],
    scope: &'a dyn Scope,
}

impl Arguments<'_> {
    fn get(&self, position: usize) -> &Value {
        self.values.get(position).unwrap_or(&NULL)
    }

    fn text(&self, position: usize) -> Result<Cow<'_, str>> {
        self.get(position).to_text()
    }

    fn items(&self, position: usize) -> Result<&[Value]> {
        self.get(position).to_items()
    }

    fn rest(&self) -> &[Value] {
        self.values.get(1..).unwrap_or_default()
    }
}
