//! Functions over numbers.

use std::cmp::Ordering;

use num_bigint::BigInt;

use super::{Arguments, Function, Gives, MANY, function, number};
use crate::lang::error::{Result, error, fail};
use crate::lang::value::Arithmetic;
use crate::lang::{Number, Type, Value, limits};

pub static FUNCTIONS: &[Function] = &[
    number("abs", 1..=1, |a| a.get(0).to_number().map(|it| if it.is_negative() { it.negated() } else { it }.into())),
    number("ceil", 1..=1, |a| Ok(a.get(0).to_number()?.negated().floor().negated().into())),
    number("floor", 1..=1, |a| Ok(a.get(0).to_number()?.floor().into())),
    number("log", 2..=2, |a| in_doubles(a, |number, base| number.ln() / base.ln())),
    number("max", 1..=MANY, |a| extreme(a.values, Ordering::Greater)),
    number("min", 1..=MANY, |a| extreme(a.values, Ordering::Less)),
    number("parseint", 2..=2, parse_integer),
    number("pow", 2..=2, |a| in_doubles(a, f64::powf)),
    function("range", 1..=3, range).giving(Gives::List),
    number("signum", 1..=1, signum),
    number("sum", 1..=1, sum),
];

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

fn numbers(values: &[Value]) -> Result<Vec<Number>> {
    values.iter().map(Value::to_number).collect()
}

fn in_doubles(a: &Arguments<'_>, compute: fn(f64, f64) -> f64) -> Result<Value> {
    Number::from_float(compute(a.get(0).to_number()?.float(), a.get(1).to_number()?.float())).map(Value::from)
}

fn extreme(values: &[Value], wanted: Ordering) -> Result<Value> {
    let best = numbers(values)?.into_iter().reduce(|best, next| if next.order(&best) == wanted { next } else { best });
    Ok(best.map(Value::from).unwrap_or_default())
}

fn signum(a: &Arguments<'_>) -> Result<Value> {
    a.refuse_if(a.get(0).to_whole().is_err(), "a whole number is needed")?;
    Ok(Number::Whole(a.get(0).to_number()?.order(&Number::ZERO) as i64).into())
}

fn parse_integer(a: &Arguments<'_>) -> Result<Value> {
    a.refuse_if(a.get(0).as_str().is_none(), "a string is needed")?;
    let base = u32::try_from(a.get(1).to_whole()?).ok().filter(|base| (2..=62).contains(base));
    let (text, base) = (a.text(0)?, base.ok_or_else(|| error!("the base is from 2 to 62"))?);
    // Past base 36, capital letters are digits of their own.
    let digit = |it: char| Some(it.to_digit(36)? as u8 + if base > 36 && it.is_ascii_uppercase() { 26 } else { 0 });
    let digits: Option<Vec<u8>> = text.strip_prefix(['+', '-']).unwrap_or(&text).chars().map(digit).collect();
    let digits = digits.filter(|digits| (1..=limits::DECIMAL_EXPONENT as usize / 2).contains(&digits.len()));
    let sign = if text.starts_with('-') { num_bigint::Sign::Minus } else { num_bigint::Sign::Plus };
    let integer = digits.and_then(|digits| BigInt::from_radix_be(sign, &digits, base));
    Ok(Number::from(integer.ok_or_else(|| error!("the text is not a number in that base"))?).into())
}

fn range(a: &Arguments<'_>) -> Result<Value> {
    let towards = |start: &Number, end: &Number| Number::Whole(if end.order(start).is_lt() { -1 } else { 1 });
    let given = numbers(a.values)?;
    let (mut next, end, step) = match given.as_slice() {
        [end] => (Number::ZERO, end, towards(&Number::ZERO, end)),
        [start, end] => (start.clone(), end, towards(start, end)),
        [start, end, step] if *step != Number::ZERO => (start.clone(), end, step.clone()),
        _ => fail!("the step must not be zero"),
    };
    let direction = step.order(&Number::ZERO);
    a.refuse_if(end.order(&next) == direction.reverse(), "the step leads away from the end")?;
    let mut items = Vec::new();
    while end.order(&next) == direction {
        if items.len() == LONGEST_RANGE {
            fail!("a range holds at most {LONGEST_RANGE} numbers");
        }
        items.push(next.clone().into());
        next = a.edition.compute(Arithmetic::Add, &next, &step)?;
    }
    Ok(Value::list(Type::Number, items))
}

fn sum(a: &Arguments<'_>) -> Result<Value> {
    if a.items(0)?.is_empty() {
        fail!("the list is empty");
    }
    let add = |sum: Number, next: &Number| a.edition.compute(Arithmetic::Add, &sum, next);
    numbers(a.items(0)?)?.iter().try_fold(Number::ZERO, add).map(Value::from)
}
