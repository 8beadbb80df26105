//! Functions over numbers.

use std::cmp::Ordering;

use super::{Arguments, Function, MANY, function};
use crate::engine::error::{Result, error, fail};
use crate::engine::value::{Number, Value};

pub static FUNCTIONS: &[Function] = &[
    function("abs", 1..=1, absolute),
    function("ceil", 1..=1, |a| rounded(a, f64::ceil)),
    function("floor", 1..=1, |a| rounded(a, f64::floor)),
    function("max", 1..=MANY, |a| extreme(a.values, Ordering::Greater)),
    function("min", 1..=MANY, |a| extreme(a.values, Ordering::Less)),
    function("parseint", 2..=2, parse_whole),
    function("pow", 2..=2, power),
    function("range", 1..=3, range),
    function("signum", 1..=1, |a| Ok(Number::Whole(a.get(0).to_number()?.order(ZERO) as i64).into())),
    function("sum", 1..=1, sum),
];

const ZERO: Number = Number::Whole(0);
/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

fn numbers(values: &[Value]) -> Result<Vec<Number>> {
    values.iter().map(Value::to_number).collect()
}

fn absolute(a: &Arguments<'_>) -> Result<Value> {
    let number = a.get(0).to_number()?;
    Ok(if number.order(ZERO).is_lt() { ZERO.minus(number)? } else { number }.into())
}

fn rounded(a: &Arguments<'_>, round: fn(f64) -> f64) -> Result<Value> {
    match a.get(0).to_number()? {
        Number::Fraction(fraction) => Number::from_float(round(fraction)).map(Value::from),
        whole => Ok(whole.into()),
    }
}

fn extreme(values: &[Value], wanted: Ordering) -> Result<Value> {
    let best = numbers(values)?.into_iter().reduce(|best, next| if next.order(best) == wanted { next } else { best });
    Ok(best.map(Value::from).unwrap_or_default())
}

fn parse_whole(a: &Arguments<'_>) -> Result<Value> {
    let base = u32::try_from(a.get(1).to_whole()?).ok().filter(|base| (2..=36).contains(base));
    let whole = i64::from_str_radix(&a.text(0)?, base.ok_or_else(|| error!("the base is from 2 to 36"))?);
    Ok(Number::Whole(whole.map_err(|_| error!("the text is not a 64-bit number in that base"))?).into())
}

fn power(a: &Arguments<'_>) -> Result<Value> {
    Number::from_float(a.get(0).to_number()?.float().powf(a.get(1).to_number()?.float())).map(Value::from)
}

fn range(a: &Arguments<'_>) -> Result<Value> {
    let towards = |start: Number, end: Number| Number::Whole(if end.order(start).is_lt() { -1 } else { 1 });
    let (mut next, end, step) = match *numbers(a.values)? {
        [end] => (ZERO, end, towards(ZERO, end)),
        [start, end] => (start, end, towards(start, end)),
        [start, end, step] if step != ZERO => (start, end, step),
        _ => fail!("the step must not be zero"),
    };
    let mut items = Vec::new();
    while end.order(next) == step.order(ZERO) {
        if items.len() == LONGEST_RANGE {
            fail!("a range holds at most {LONGEST_RANGE} numbers");
        }
        items.push(next.into());
        next = next.plus(step)?;
    }
    Ok(Value::list(items))
}

fn sum(a: &Arguments<'_>) -> Result<Value> {
    if a.items(0)?.is_empty() {
        fail!("the list is empty");
    }
    numbers(a.items(0)?)?.into_iter().try_fold(ZERO, Number::plus).map(Value::from)
}
