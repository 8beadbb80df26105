//! The built-in functions of Terraform 1.15 and OpenTofu 1.11: how they are found, and how unknowns and marks pass
//! through them.

mod collections;
mod conversions;
mod crypto;
mod encodings;
mod files;
mod format;
mod networks;
mod numbers;
mod sets;
mod strings;
mod times;
mod yaml_reader;
mod yaml_writer;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

pub use files::text_file;

use super::error::{Result, error, fail, suggestion};
use super::value::NULL;
use super::{Edition, Mark, RunFacts, Scope, Type, Value};

struct Function {
    name: &'static str,
    arity: RangeInclusive<usize>,
    reads: Reads,
    gives: Gives,
    run: Run,
}

type Run = fn(&Arguments<'_>) -> Result<Value>;

const MANY: usize = usize::MAX;

/// How much of its arguments a function's result depends on.
#[derive(Clone, Copy)]
enum Reads {
    /// An unknown or a mark anywhere in an argument covers the result.
    Everything,
    /// Any mark covers the result, but some of the members may decide it while others are unknown.
    Members,
    /// It only moves members about, so they keep their own unknowns and marks.
    Shape,
    /// It deals with unknowns and marks itself.
    Itself,
}

/// The type of a result that is unknown.
#[derive(Clone, Copy)]
enum Gives {
    Anything,
    List,
    Set,
    String,
    Strings,
    Number,
    Bool,
}

const fn function(name: &'static str, arity: RangeInclusive<usize>, run: Run) -> Function {
    Function { name, arity, reads: Reads::Everything, gives: Gives::Anything, run }
}

const fn string(name: &'static str, arity: RangeInclusive<usize>, run: Run) -> Function {
    Function { gives: Gives::String, ..function(name, arity, run) }
}

const fn strings(name: &'static str, arity: RangeInclusive<usize>, run: Run) -> Function {
    Function { gives: Gives::Strings, ..function(name, arity, run) }
}

const fn number(name: &'static str, arity: RangeInclusive<usize>, run: Run) -> Function {
    Function { gives: Gives::Number, ..function(name, arity, run) }
}

const fn boolean(name: &'static str, arity: RangeInclusive<usize>, run: Run) -> Function {
    Function { gives: Gives::Bool, ..function(name, arity, run) }
}

impl Function {
    const fn giving(self, gives: Gives) -> Self {
        Self { gives, ..self }
    }

    const fn reading(self, reads: Reads) -> Self {
        Self { reads, ..self }
    }
}

/// The evaluator runs these itself, because they evaluate expressions.
static EVALUATING: &[Function] = &[
    function("can", 1..=1, not_spread),
    function("convert", 2..=2, not_spread),
    function("templatefile", 2..=2, not_spread),
    function("templatestring", 2..=2, not_spread),
    function("try", 1..=MANY, not_spread),
];

fn not_spread(_: &Arguments<'_>) -> Result<Value> {
    fail!("its arguments cannot be spread with ...")
}

static BY_NAME: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| {
    let tables = [
        EVALUATING,
        collections::FUNCTIONS,
        conversions::FUNCTIONS,
        crypto::FUNCTIONS,
        encodings::FUNCTIONS,
        files::FUNCTIONS,
        networks::FUNCTIONS,
        numbers::FUNCTIONS,
        sets::FUNCTIONS,
        strings::FUNCTIONS,
        times::FUNCTIONS,
    ];
    tables.into_iter().flatten().map(|function| (function.name, function)).collect()
});

fn find(name: &str) -> Result<&'static Function> {
    let hint = || suggestion(name, BY_NAME.keys().copied());
    BY_NAME.get(name).copied().ok_or_else(|| error!("there is no function {name}(){}", hint()))
}

pub fn is_built_in(name: &str) -> bool {
    BY_NAME.contains_key(name)
}

/// Refuses an unknown function, and a wrong number of arguments where that is known.
pub fn check_call(name: &str, count: Option<usize>) -> Result<()> {
    let arity = &find(name)?.arity;
    let Some(count) = count.filter(|count| !arity.contains(count)) else { return Ok(()) };
    let least = *arity.start();
    match *arity.end() {
        MANY => fail!("{name}() takes {least} or more arguments, not {count}"),
        most if most == least => fail!("{name}() takes {least} argument(s), not {count}"),
        most => fail!("{name}() takes {least} to {most} arguments, not {count}"),
    }
}

pub fn call(name: &str, values: &[Value], scope: &dyn Scope) -> Result<Value> {
    let function = find(name)?;
    let outer_mark = || values.iter().map(|value| value.mark).max().unwrap_or_default();
    let (is_unknown, mark) = match function.reads {
        Reads::Everything => (values.iter().any(Value::has_unknown), Mark::within(values)),
        Reads::Members => (values.iter().any(Value::is_unknown), Mark::within(values)),
        Reads::Shape => (values.iter().any(Value::is_unknown), outer_mark()),
        Reads::Itself => (false, Mark::Plain),
    };
    let arguments = Arguments { values, scope, edition: scope.edition() };
    let result = if is_unknown { Value::unknown() } else { (function.run)(&arguments)? };
    if !result.is_unknown() {
        return Ok(result.marked(mark));
    }
    let kind = match function.gives {
        Gives::Anything => return Ok(result.marked(mark)),
        Gives::List => Type::list(Type::Any),
        Gives::Set => Type::set(Type::Any),
        Gives::String => Type::String,
        Gives::Strings => Type::list(Type::String),
        Gives::Number => Type::Number,
        Gives::Bool => Type::Bool,
    };
    Ok(Value::unknown_of(kind).marked(mark).marked(result.mark))
}

struct Arguments<'a> {
    values: &'a [Value],
    scope: &'a dyn Scope,
    edition: Edition,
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

    /// The argument as a list, whose members have one type. `main.json` lets them differ.
    fn list(&self, position: usize) -> Result<Value> {
        let items = self.items(position)?;
        match self.edition {
            Edition::Terraform => self.edition.convert(self.get(position), &Type::list(Type::Any)),
            Edition::MainJson => Ok(Value::tuple(items.to_vec())),
        }
    }

    fn rest(&self) -> &[Value] {
        self.values.get(1..).unwrap_or_default()
    }

    /// Refuses what Terraform refuses and `main.json` has always allowed.
    fn refuse_if(&self, is_wrong: bool, why: &str) -> Result<()> {
        if is_wrong && self.edition == Edition::Terraform { fail!("{why}") } else { Ok(()) }
    }

    /// The result of a function that reads its surroundings. Without a run it is unknown.
    fn in_run(&self, compute: impl FnOnce(&RunFacts) -> Result<Value>) -> Result<Value> {
        self.scope.run().map_or_else(|| Ok(Value::unknown()), compute)
    }

    /// The result of a function that gives another one each time, which is therefore unknown in a plan.
    fn on_apply(&self, compute: impl FnOnce() -> Result<Value>) -> Result<Value> {
        self.in_run(|run| if run.is_applying { compute() } else { Ok(Value::unknown()) })
    }
}
