//! Functions over RFC 3339 timestamps.

use std::sync::LazyLock;

use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use super::{Arguments, Function, number, string};
use crate::lang::error::{Result, error, fail};
use crate::lang::{Number, Value};

pub static FUNCTIONS: &[Function] = &[
    string("formatdate", 2..=2, |args| format_date(&args.text(0)?, &Time::parse(&args.text(1)?)?).map(Value::from)),
    string("plantimestamp", 0..=0, |args| args.in_run(|run| Ok(run.planned_at.as_str().into()))),
    string("timeadd", 2..=2, add),
    number("timecmp", 2..=2, compare),
    string("timestamp", 0..=0, |args| args.on_apply(|| Ok(format!("{:.0}", Timestamp::now()).into()))),
];

/// The local time, then the sign, hours and minutes of its offset.
static RFC_3339: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let local = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]+)?";
    Regex::new(&format!("^({local})(?:Z|([-+])([01][0-9]|2[0-3]):([0-5][0-9]))$")).ok()
});

struct Time {
    local: DateTime,
    offset_minutes: i64,
}

impl Time {
    fn parse(text: &str) -> Result<Self> {
        let read = || {
            let parts = RFC_3339.as_ref()?.captures(text)?;
            let number = |group| parts.get(group).and_then(|it| it.as_str().parse::<i64>().ok()).unwrap_or(0);
            let sign = if parts.get(2).is_some_and(|sign| sign.as_str() == "-") { -1 } else { 1 };
            let local = parts.get(1)?.as_str().parse().ok()?;
            Some(Self { local, offset_minutes: sign * (number(3) * 60 + number(4)) })
        };
        read().ok_or_else(|| error!("a timestamp such as 2030-01-31T12:00:00Z is needed"))
    }

    fn since_epoch(&self) -> SignedDuration {
        self.local.duration_since(DateTime::ZERO) - SignedDuration::from_mins(self.offset_minutes)
    }

    fn offset(&self, separator: &str) -> String {
        let (sign, minutes) = (if self.offset_minutes < 0 { '-' } else { '+' }, self.offset_minutes.abs());
        format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60)
    }

    fn field(&self, verb: &str) -> Result<String> {
        let pattern = match verb {
            "YYYY" => "%Y",
            "YY" => "%y",
            "MMMM" => "%B",
            "MMM" => "%b",
            "MM" => "%m",
            "M" => "%-m",
            "DD" => "%d",
            "D" => "%-d",
            "EEEE" => "%A",
            "EEE" => "%a",
            "hh" => "%H",
            "h" => "%-H",
            "HH" => "%I",
            "H" => "%-I",
            "AA" => "%p",
            "aa" => "%P",
            "mm" => "%M",
            "m" => "%-M",
            "ss" => "%S",
            "s" => "%-S",
            "Z" if self.offset_minutes == 0 => "Z",
            "ZZZ" if self.offset_minutes == 0 => "UTC",
            "Z" | "ZZZZZ" => &self.offset(":"),
            "ZZZ" | "ZZZZ" => &self.offset(""),
            _ => fail!("the format has letters that stand for nothing; put literal text in single quotes"),
        };
        Ok(self.local.strftime(pattern).to_string())
    }
}

fn format_date(format: &str, time: &Time) -> Result<String> {
    let (mut text, mut is_quoted) = (String::new(), false);
    let mut letters = format.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\'' if letters.next_if_eq(&'\'').is_some() => text.push('\''),
            '\'' => is_quoted = !is_quoted,
            _ if is_quoted || !letter.is_ascii_alphabetic() => text.push(letter),
            _ => {
                let repeats = std::iter::from_fn(|| letters.next_if_eq(&letter));
                let verb: String = std::iter::once(letter).chain(repeats).collect();
                text.push_str(&time.field(&verb)?);
            }
        }
    }
    if is_quoted { fail!("the format has a quote that is not closed") } else { Ok(text) }
}

/// Go's durations, such as `-1h30m` or `1.5s`.
fn parse_duration(text: &str) -> Option<SignedDuration> {
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(SignedDuration::ZERO);
    }
    let mut nanoseconds: i64 = 0;
    loop {
        let (amount, after) = rest.split_at(rest.find(|letter| !is_numeric(letter))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let scale = match unit {
            "ns" => 1.0,
            "us" | "µs" | "μs" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 60e9,
            "h" => 3600e9,
            _ => return None,
        };
        let amount: f64 = amount.parse().ok()?;
        let whole = (amount as i64).checked_mul(scale as i64)?;
        nanoseconds = nanoseconds.checked_add(whole)?.checked_add((amount.fract() * scale).round() as i64)?;
        rest = after;
        if rest.is_empty() {
            return Some(SignedDuration::from_nanos(if text.starts_with('-') { -nanoseconds } else { nanoseconds }));
        }
    }
}

fn add(args: &Arguments<'_>) -> Result<Value> {
    let time = Time::parse(&args.text(0)?)?;
    let duration = parse_duration(&args.text(1)?).ok_or_else(|| error!("a duration such as 1h30m is needed"))?;
    let local = time.local.checked_add(duration).map_err(|_| error!("the result is out of range"))?;
    format_date("YYYY-MM-DD'T'hh:mm:ssZ", &Time { local, ..time }).map(Value::from)
}

fn compare(args: &Arguments<'_>) -> Result<Value> {
    let (first, second) = (Time::parse(&args.text(0)?)?, Time::parse(&args.text(1)?)?);
    Ok(Number::Whole(first.since_epoch().cmp(&second.since_epoch()) as i64).into())
}
