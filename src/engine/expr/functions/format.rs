//! `format` and `formatlist`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::conversions::to_json;
use crate::engine::error::{Result, error, fail};
use crate::engine::value::{Value, check_size};

/// Flags, width, precision, argument number and the verb's letter.
static VERB: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"%([-+ 0#]*)([0-9]{0,6})(?:\.([0-9]{0,3}))?(?:\[([0-9]{1,6})\])?(.?)").ok());

pub fn format(template: &str, values: &[Value]) -> Result<Value> {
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
        text.push_str(&apply(&verb, value.ok_or_else(|| error!("the format has more verbs than values"))?)?);
        check_size(text.len() as u64)?;
    }
    if used < values.len() {
        fail!("the format has fewer verbs than values");
    }
    Ok((text + template.get(copied..).unwrap_or_default()).into())
}

pub fn format_list(template: &str, values: &[Value]) -> Result<Value> {
    let lengths = || values.iter().filter_map(Value::items).map(<[Value]>::len);
    let length = lengths().next().unwrap_or(1);
    if lengths().any(|other| other != length) {
        fail!("the lists differ in length");
    }
    let mut bytes = 0;
    let row = |at: usize| {
        let pick = |value: &Value| value.items().and_then(|items| items.get(at)).unwrap_or(value).clone();
        let line = format(template, &values.iter().map(pick).collect::<Vec<_>>())?;
        bytes += line.bytes();
        check_size(bytes).map(|()| line)
    };
    (0..length).map(row).collect::<Result<_>>().map(Value::list)
}

fn number(verb: &Captures<'_>, group: usize) -> Option<usize> {
    verb.get(group)?.as_str().parse().ok()
}

fn apply(verb: &Captures<'_>, value: &Value) -> Result<String> {
    let part = |group| verb.get(group).map_or("", |found| found.as_str());
    let (flags, letter, precision) = (part(1), part(5), number(verb, 3));
    let magnitude = || value.to_whole().map(i64::unsigned_abs);
    let digits = precision.unwrap_or(6);
    let body = match letter {
        "v" if flags.contains('#') => to_json(value)?,
        "v" => value.to_text().map(String::from).or_else(|_| to_json(value))?,
        "s" => value.to_text()?.chars().take(precision.unwrap_or(usize::MAX)).collect(),
        "q" => to_json(&value.to_text()?.as_ref().into())?,
        "t" => value.to_bool()?.to_string(),
        "d" => format!("{:01$}", magnitude()?, precision.unwrap_or(0)),
        "b" => format!("{:b}", magnitude()?),
        "o" => format!("{:o}", magnitude()?),
        "x" => format!("{:x}", magnitude()?),
        "X" => format!("{:X}", magnitude()?),
        "f" => format!("{:.digits$}", value.to_number()?.float().abs()),
        "g" => value.to_number()?.float().abs().to_string(),
        _ => fail!("the verbs are %s, %q, %v, %t, %d, %b, %o, %x, %X, %f, %g and %%"),
    };
    let sign = match "dboxXfg".contains(letter).then(|| value.to_number()).transpose()? {
        Some(number) if number.float() < 0.0 => "-",
        Some(_) if flags.contains('+') => "+",
        Some(_) if flags.contains(' ') => " ",
        _ => "",
    };
    let missing = number(verb, 2).unwrap_or(0).saturating_sub(sign.len() + body.chars().count());
    Ok(match (flags.contains('-'), flags.contains('0')) {
        (true, _) => [sign, &body, &" ".repeat(missing)].concat(),
        (false, true) => [sign, &"0".repeat(missing), &body].concat(),
        (false, false) => [&" ".repeat(missing), sign, &body].concat(),
    })
}
