//! `format` and `formatlist`.

use std::sync::LazyLock;

use num_traits::Signed;
use regex::{Captures, Regex};

use super::encodings::to_json;
use crate::lang::error::{Result, error, fail};
use crate::lang::value::check_size;
use crate::lang::{Data, Edition, Number, Value};

/// Flags, width, precision, argument number and the verb's letter.
static VERB: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"%([-+ 0#]*)([0-9]{0,6})(?:\.([0-9]{0,3}))?(?:\[([0-9]{1,6})\])?(.?)").ok());

pub fn format(edition: Edition, template: &str, values: &[Value]) -> Result<Value> {
    let (mut text, mut copied, mut next, mut used) = (String::new(), 0, 0, 0);
    for verb in VERB.iter().flat_map(|pattern| pattern.captures_iter(template)) {
        let whole = verb.get_match();
        text.push_str(template.get(copied..whole.start()).unwrap_or_default());
        copied = whole.end();
        if whole.as_str() == "%%" {
            text.push('%');
            continue;
        }
        next = number(&verb, 4).unwrap_or(next + 1);
        used = used.max(next);
        let value = next.checked_sub(1).and_then(|position| values.get(position));
        text.push_str(&apply(edition, &verb, value.ok_or_else(|| error!("the format has more verbs than values"))?)?);
        check_size(text.len() as u64)?;
    }
    if used < values.len() {
        fail!("the format has fewer verbs than values");
    }
    Ok((text + template.get(copied..).unwrap_or_default()).into())
}

pub fn format_list(edition: Edition, template: &str, values: &[Value]) -> Result<Value> {
    let lengths = || values.iter().filter_map(Value::items).map(<[Value]>::len);
    let length = lengths().next().unwrap_or(1);
    if lengths().any(|other| other != length) {
        fail!("the lists differ in length");
    }
    let mut bytes = 0;
    let row = |at: usize| {
        let pick = |value: &Value| value.items().and_then(|items| items.get(at)).unwrap_or(value).clone();
        let line = format(edition, template, &values.iter().map(pick).collect::<Vec<_>>())?;
        bytes += line.bytes();
        check_size(bytes).map(|()| line)
    };
    (0..length).map(row).collect::<Result<Vec<_>>>().map(Value::strings)
}

fn number(verb: &Captures<'_>, group: usize) -> Option<usize> {
    verb.get(group)?.as_str().parse().ok()
}

fn apply(edition: Edition, verb: &Captures<'_>, value: &Value) -> Result<String> {
    let part = |group| verb.get(group).map_or("", |found| found.as_str());
    let (flags, letter, precision) = (part(1), part(5), number(verb, 3));
    let shortened = || -> Result<String> {
        let most = precision.filter(|most| *most > 0 || edition == Edition::MainJson).unwrap_or(usize::MAX);
        Ok(edition.characters(&value.to_text()?).into_iter().take(most).collect())
    };
    let (sign, body) = match (letter, &value.data) {
        ("v", _) if flags.contains('#') => ("", to_json(value)?),
        ("v", Data::Number(number)) if edition == Edition::Terraform => {
            ("", format!("{}{}", sign(number, ""), general(number, None)))
        }
        ("v", _) => ("", value.to_text().map(String::from).or_else(|_| to_json(value))?),
        ("s", _) => ("", shortened()?),
        ("q", _) => ("", to_json(&shortened()?.into())?),
        ("t", _) => ("", value.to_bool()?.to_string()),
        ("d" | "b" | "o" | "x" | "X" | "f" | "e" | "E" | "g" | "G", _) => {
            let number = value.to_number()?;
            (sign(&number, flags), digits(edition, &number, letter, precision)?)
        }
        _ => fail!("the verbs are %s, %q, %v, %t, %d, %b, %o, %x, %X, %e, %E, %f, %g, %G and %%"),
    };
    let missing = number(verb, 2).unwrap_or(0).saturating_sub(sign.len() + edition.characters(&body).len());
    Ok(match (flags.contains('-'), flags.contains('0')) {
        (true, _) => [sign, &body, &" ".repeat(missing)].concat(),
        (false, true) => [sign, &"0".repeat(missing), &body].concat(),
        (false, false) => [&" ".repeat(missing), sign, &body].concat(),
    })
}

fn sign(number: &Number, flags: &str) -> &'static str {
    match number.is_negative() {
        true => "-",
        false if flags.contains('+') => "+",
        false if flags.contains(' ') => " ",
        false => "",
    }
}

/// The number without its sign.
fn digits(edition: Edition, number: &Number, letter: &str, precision: Option<usize>) -> Result<String> {
    let in_base = |base| -> Result<String> {
        let integer = number.to_integer().ok_or_else(|| error!("a whole number is needed, not a fraction"))?;
        Ok(format!("{:0>1$}", integer.abs().to_str_radix(base), precision.unwrap_or(0)))
    };
    let digits = match letter {
        "d" => in_base(10)?,
        "b" => in_base(2)?,
        "o" => in_base(8)?,
        "x" | "X" => in_base(16)?,
        "f" => number.to_fixed(precision.unwrap_or(6)),
        "e" | "E" => {
            let (digits, power) = number.significant_digits(Some(precision.unwrap_or(6) + 1));
            scientific(&digits, power)
        }
        "g" if edition == Edition::MainJson => number.float().abs().to_string(),
        _ => general(number, precision.map(|digits| digits.max(1))),
    };
    Ok(if matches!(letter, "X" | "E" | "G") { digits.to_uppercase() } else { digits })
}

fn scientific(digits: &str, power: i64) -> String {
    let (first, rest) = digits.split_at(digits.len().min(1));
    format!("{first}{}{rest}e{power:+03}", if rest.is_empty() { "" } else { "." })
}

/// Go's `%g`: with an exponent only for a number that is large or small.
fn general(number: &Number, precision: Option<usize>) -> String {
    let (digits, power) = number.significant_digits(precision);
    let digits = digits.trim_end_matches('0');
    if power < -4 || power >= precision.unwrap_or(6) as i64 {
        return scientific(digits, power);
    }
    number.to_fixed(usize::try_from(digits.len() as i64 - 1 - power).unwrap_or(0))
}
