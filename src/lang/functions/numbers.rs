//! Functions over numbers.

use std::cmp::Ordering;

use num_bigint::BigInt;

use super::{Arguments, Function, Gives, MANY, function, number};
use crate::lang::error::{Result, error, fail};
use crate::lang::value::Arithmetic;
use crate::lang::{Number, Type, Value, limits};

pub static FUNCTIONS: &[Function] = &[
    number("abs", 1..=1, absolute),
    number("ceil", 1..=1, |args| Ok(args.get(0).to_number()?.negated().floor().negated().into())),
    number("floor", 1..=1, |args| Ok(args.get(0).to_number()?.floor().into())),
    number("log", 2..=2, |args| in_doubles(args, |number, base| number.ln() / base.ln())),
    number("max", 1..=MANY, |args| extreme(args.values, Ordering::Greater)),
    number("min", 1..=MANY, |args| extreme(args.values, Ordering::Less)),
    number("parseint", 2..=2, parse_integer),
    number("pow", 2..=2, |args| in_doubles(args, f64::powf)),
    function("range", 1..=3, range).giving(Gives::List),
    number("signum", 1..=1, signum),
    number("sum", 1..=1, sum),
];

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

fn numbers(values: &[Value]) -> Result<Vec<Number>> {
    values.iter().map(Value::to_number).collect()
}

fn absolute(args: &Arguments<'_>) -> Result<Value> {
    let number = args.get(0).to_number()?;
    Ok(Value::from(if number.is_negative() { number.negated() } else { number }))
}

fn in_doubles(args: &Arguments<'_>, compute: fn(f64, f64) -> f64) -> Result<Value> {
    let first = args.get(0).to_number()?.float();
    let second = args.get(1).to_number()?.float();
    Number::from_float(compute(first, second)).map(Value::from)
}

fn extreme(values: &[Value], wanted: Ordering) -> Result<Value> {
    let best = numbers(values)?.into_iter().reduce(|best, next| if next.order(&best) == wanted { next } else { best });
    Ok(best.map(Value::from).unwrap_or_default())
}

fn signum(args: &Arguments<'_>) -> Result<Value> {
    args.refuse_if(args.get(0).to_whole().is_err(), "a whole number is needed")?;
    Ok(Number::Whole(args.get(0).to_number()?.order(&Number::ZERO) as i64).into())
}

fn parse_integer(args: &Arguments<'_>) -> Result<Value> {
    args.refuse_if(args.get(0).as_str().is_none(), "a string is needed")?;
    let base = u32::try_from(args.get(1).to_whole()?).ok().filter(|base| (2..=62).contains(base));
    let text = args.text(0)?;
    let base = base.ok_or_else(|| error!("the base is from 2 to 62"))?;
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let digits: Option<Vec<u8>> = unsigned.chars().map(|letter| digit_value(letter, base)).collect();
    let digits = digits.filter(|digits| (1..=limits::DECIMAL_EXPONENT as usize / 2).contains(&digits.len()));
    let sign = if text.starts_with('-') { num_bigint::Sign::Minus } else { num_bigint::Sign::Plus };
    let integer = digits.and_then(|digits| BigInt::from_radix_be(sign, &digits, base));
    Ok(Number::from(integer.ok_or_else(|| error!("the text is not a number in that base"))?).into())
}

/// Past base 36, capital letters are digits of their own.
fn digit_value(letter: char, base: u32) -> Option<u8> {
    let value = letter.to_digit(36)? as u8;
    Some(if base > 36 && letter.is_ascii_uppercase() { value + 26 } else { value })
}

fn range(args: &Arguments<'_>) -> Result<Value> {
    let towards = |start: &Number, end: &Number| Number::Whole(if end.order(start).is_lt() { -1 } else { 1 });
    let given = numbers(args.values)?;
    let (mut next, end, step) = match given.as_slice() {
        [end] => (Number::ZERO, end, towards(&Number::ZERO, end)),
        [start, end] => (start.clone(), end, towards(start, end)),
        [start, end, step] if *step != Number::ZERO => (start.clone(), end, step.clone()),
        _ => fail!("the step must not be zero"),
    };
    let direction = step.order(&Number::ZERO);
    args.refuse_if(end.order(&next) == direction.reverse(), "the step leads away from the end")?;
    let mut items = Vec::new();
    while end.order(&next) == direction {
        if items.len() == LONGEST_RANGE {
            fail!("a range holds at most {LONGEST_RANGE} numbers");
        }
        items.push(next.clone().into());
        next = args.edition.compute(Arithmetic::Add, &next, &step)?;
    }
    Ok(Value::list(Type::Number, items))
}

fn sum(args: &Arguments<'_>) -> Result<Value> {
    if args.items(0)?.is_empty() {
        fail!("the list is empty");
    }
    let add = |sum: Number, next: &Number| args.edition.compute(Arithmetic::Add, &sum, next);
    numbers(args.items(0)?)?.iter().try_fold(Number::ZERO, add).map(Value::from)
}
