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

/// One verb of a format, such as `%-8.2f`.
struct Verb<'t> {
    flags: &'t str,
    width: Option<usize>,
    precision: Option<usize>,
    /// Which value it formats, counted from one.
    argument: Option<usize>,
    letter: &'t str,
}

impl<'t> Verb<'t> {
    /// `found` is a match of [`VERB`].
    fn new(found: &Captures<'t>) -> Self {
        let text = |group: usize| found.get(group).map_or("", |part| part.as_str());
        let number = |group: usize| text(group).parse::<usize>().ok();
        Self { flags: text(1), width: number(2), precision: number(3), argument: number(4), letter: text(5) }
    }
}

pub fn format(edition: Edition, template: &str, values: &[Value]) -> Result<Value> {
    let mut text = String::new();
    let mut copied = 0;
    let mut argument = 0;
    let mut used = 0;
    for found in VERB.iter().flat_map(|pattern| pattern.captures_iter(template)) {
        let whole = found.get_match();
        text.push_str(template.get(copied..whole.start()).unwrap_or_default());
        copied = whole.end();
        if whole.as_str() == "%%" {
            text.push('%');
            continue;
        }
        let verb = Verb::new(&found);
        argument = verb.argument.unwrap_or(argument + 1);
        used = used.max(argument);
        let value = argument.checked_sub(1).and_then(|position| values.get(position));
        let value = value.ok_or_else(|| error!("the format has more verbs than values"))?;
        text.push_str(&apply(edition, &verb, value)?);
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
    let mut lines = Vec::new();
    let mut bytes = 0;
    for position in 0..length {
        let pick = |value: &Value| value.items().and_then(|items| items.get(position)).unwrap_or(value).clone();
        let arguments: Vec<Value> = values.iter().map(pick).collect();
        let line = format(edition, template, &arguments)?;
        bytes += line.bytes();
        check_size(bytes)?;
        lines.push(line);
    }
    Ok(Value::strings(lines))
}

fn apply(edition: Edition, verb: &Verb<'_>, value: &Value) -> Result<String> {
    let Verb { flags, width, precision, letter, .. } = *verb;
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
    let length = sign.len() + edition.characters(&body).len();
    let missing = width.unwrap_or(0).saturating_sub(length);
    Ok(if flags.contains('-') {
        [sign, &body, &" ".repeat(missing)].concat()
    } else if flags.contains('0') {
        [sign, &"0".repeat(missing), &body].concat()
    } else {
        [&" ".repeat(missing), sign, &body].concat()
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
