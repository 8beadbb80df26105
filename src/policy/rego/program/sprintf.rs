//! `sprintf` as OPA has it, which is Go's.
//!
//! Go writes a slip such as a missing argument into the text. regorus would make the call undefined instead, and the
//! finding would vanish with its message.

use std::fmt::Write;

use regorus::Value;

/// Go takes a wider one for a mistake too.
const WIDEST: usize = 1_000_000;

/// OPA hands Go a number as a number, and all else as text.
enum Argument {
    Integer(i128),
    Float(f64),
    Text(String),
}

/// What stands between `%` and the verb.
#[derive(Default)]
struct Layout<'f> {
    flags: &'f str,
    width: usize,
    precision: Option<usize>,
}

pub fn format(mut template: &str, values: &[Value]) -> String {
    let arguments: Vec<_> = values.iter().map(Argument::of).collect();
    let (mut text, mut next, mut is_reordered) = (String::new(), 0, false);
    while let Some((literal, mut rest)) = template.split_once('%') {
        text.push_str(literal);
        let layout = Layout::take(&mut rest);
        if let Some(position) = take_position(&mut rest) {
            (next, is_reordered) = (position, true);
        }
        let mut letters = rest.chars();
        match (letters.next(), arguments.get(next)) {
            (None, _) => text.push_str("%!(NOVERB)"),
            (Some('%'), _) => text.push('%'),
            (Some(verb), None) => drop(write!(text, "%!{verb}({})", if is_reordered { "BADINDEX" } else { "MISSING" })),
            (Some(verb), Some(argument)) => {
                text += &argument
                    .formatted(verb, &layout)
                    .unwrap_or_else(|| format!("%!{verb}({})", argument.typed(&layout)));
                next += 1;
            }
        }
        template = letters.as_str();
    }
    text.push_str(template);
    if !is_reordered && next < arguments.len() {
        let extra: Vec<_> = arguments[next..].iter().map(|argument| argument.typed(&Layout::default())).collect();
        text += &format!("%!(EXTRA {})", extra.join(", "));
    }
    text
}

impl<'f> Layout<'f> {
    fn take(rest: &mut &'f str) -> Self {
        let flags = take_while(rest, |c| "+-# 0".contains(c));
        let width = take_number(rest);
        let precision = rest.strip_prefix('.').map(|after| {
            *rest = after;
            take_number(rest).min(u16::MAX.into())
        });
        Self { flags, width, precision }
    }

    fn padded(&self, sign: &str, body: &str) -> String {
        let missing = self.width.saturating_sub(sign.len() + body.chars().count());
        if self.flags.contains('-') {
            [sign, body, &" ".repeat(missing)].concat()
        } else if self.flags.contains('0') {
            [sign, &"0".repeat(missing), body].concat()
        } else {
            [&" ".repeat(missing), sign, body].concat()
        }
    }

    fn sign(&self, verb: char, is_negative: bool) -> &'static str {
        match is_negative {
            true => "-",
            false if self.flags.contains('+') && verb != 'v' => "+",
            false if self.flags.contains(' ') => " ",
            false => "",
        }
    }
}

fn take_while<'f>(rest: &mut &'f str, belongs: fn(char) -> bool) -> &'f str {
    let (taken, after) = rest.split_at(rest.find(|c| !belongs(c)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

fn take_number(rest: &mut &str) -> usize {
    take_while(rest, |c| c.is_ascii_digit()).parse().unwrap_or(0).min(WIDEST)
}

/// `[2]` picks the second argument.
fn take_position(rest: &mut &str) -> Option<usize> {
    let (digits, after) = rest.strip_prefix('[')?.split_once(']')?;
    let position = digits.parse::<usize>().ok()?.checked_sub(1)?;
    *rest = after;
    Some(position)
}

impl Argument {
    fn of(value: &Value) -> Self {
        match (value, value.as_i128(), value.as_f64()) {
            (Value::String(text), ..) => Self::Text(text.to_string()),
            (_, Ok(integer), _) => Self::Integer(integer),
            (_, _, Ok(float)) => Self::Float(float),
            _ => Self::Text(as_rego(value)),
        }
    }

    /// With its Go type, as in `int=3`.
    fn typed(&self, layout: &Layout<'_>) -> String {
        let type_name = match self {
            Self::Integer(_) => "int",
            Self::Float(_) => "float64",
            Self::Text(_) => "string",
        };
        format!("{type_name}={}", self.formatted('v', layout).unwrap_or_default())
    }

    /// `None` if the verb is not for this type.
    fn formatted(&self, verb: char, layout: &Layout<'_>) -> Option<String> {
        Some(match self {
            Self::Text(text) => layout.padded("", &of_text(text, verb, layout)?),
            Self::Integer(number) => {
                layout.padded(layout.sign(verb, *number < 0), &of_integer(number.unsigned_abs(), verb, layout)?)
            }
            Self::Float(number) => {
                layout.padded(layout.sign(verb, *number < 0.0), &of_float(number.abs(), verb, layout)?)
            }
        })
    }
}

fn of_text(text: &str, verb: char, layout: &Layout<'_>) -> Option<String> {
    let text: String = text.chars().take(layout.precision.unwrap_or(usize::MAX)).collect();
    match verb {
        'v' if layout.flags.contains('#') => Some(quoted(&text)),
        's' | 'v' => Some(text),
        'q' => Some(quoted(&text)),
        'x' => Some(hex::encode(text)),
        'X' => Some(hex::encode_upper(text)),
        _ => None,
    }
}

fn of_integer(number: u128, verb: char, layout: &Layout<'_>) -> Option<String> {
    let digits = layout.precision.unwrap_or(0);
    let letter = || u32::try_from(number).ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER);
    match verb {
        'd' | 'v' => Some(format!("{number:0digits$}")),
        'b' => Some(format!("{number:0digits$b}")),
        'o' => Some(format!("{number:0digits$o}")),
        'x' => Some(format!("{number:0digits$x}")),
        'X' => Some(format!("{number:0digits$X}")),
        'c' => Some(letter().into()),
        'q' => Some(format!("'{}'", escaped(letter(), '\''))),
        _ => None,
    }
}

fn of_float(number: f64, verb: char, layout: &Layout<'_>) -> Option<String> {
    let digits = layout.precision.unwrap_or(6).min(1000);
    match verb {
        'f' | 'F' => Some(format!("{number:.digits$}")),
        'e' => with_go_exponent(&format!("{number:.digits$e}")),
        'g' | 'v' => {
            let rounded = match layout.precision {
                Some(_) => format!("{number:.*e}", digits.saturating_sub(1)).parse().ok()?,
                None => number,
            };
            let is_plain = rounded == 0.0 || (1e-4..1e21).contains(&rounded);
            if is_plain { Some(rounded.to_string()) } else { with_go_exponent(&format!("{rounded:e}")) }
        }
        _ => None,
    }
}

/// It has a sign and at least two digits.
fn with_go_exponent(scientific: &str) -> Option<String> {
    let (mantissa, exponent) = scientific.split_once('e')?;
    Some(format!("{mantissa}e{:+03}", exponent.parse::<i32>().ok()?))
}

pub fn as_rego(value: &Value) -> String {
    let joined = |members: Vec<String>| members.join(", ");
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(as_rego).collect())),
        Value::Set(members) if members.is_empty() => "set()".to_owned(),
        Value::Set(members) => format!("{{{}}}", joined(members.iter_sorted().map(as_rego).collect())),
        Value::Object(members) => {
            let members = members.iter_sorted().map(|(key, member)| format!("{}: {}", as_rego(key), as_rego(member)));
            format!("{{{}}}", joined(members.collect()))
        }
        _ => value.to_string(),
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.chars().map(|letter| escaped(letter, '"')).collect::<String>())
}

fn escaped(letter: char, quote: char) -> String {
    match letter {
        '\n' => "\\n".to_owned(),
        '\r' => "\\r".to_owned(),
        '\t' => "\\t".to_owned(),
        _ if letter == quote || letter == '\\' => format!("\\{letter}"),
        _ if letter.is_ascii_control() => format!("\\x{:02x}", u32::from(letter)),
        _ => letter.to_string(),
    }
}
