//! Functions over text.

use regex::{Match, Regex};

use super::format::{format, format_list};
use super::{Arguments, Function, Gives, MANY, boolean, function, string, strings};
use crate::lang::error::{Result, error};
use crate::lang::value::check_size;
use crate::lang::{Data, Type, Value};

pub static FUNCTIONS: &[Function] = &[
    string("chomp", 1..=1, |args| Ok(args.text(0)?.trim_end_matches(['\r', '\n']).into())),
    boolean("endswith", 2..=2, |args| Ok(args.text(0)?.ends_with(&*args.text(1)?).into())),
    string("format", 1..=MANY, |args| format(args.edition, &args.text(0)?, args.rest())),
    strings("formatlist", 1..=MANY, |args| format_list(args.edition, &args.text(0)?, args.rest())),
    string("indent", 2..=2, indent),
    string("join", 2..=MANY, join),
    string("lower", 1..=1, |args| Ok(args.edition.lower_case(&args.text(0)?).into())),
    function("regex", 2..=2, |args| {
        matches(args, 1)?.members().next().cloned().ok_or_else(|| error!("the pattern does not match"))
    }),
    function("regexall", 2..=2, |args| matches(args, usize::MAX)).giving(Gives::List),
    string("replace", 3..=3, replace),
    strings("split", 2..=2, split),
    boolean("startswith", 2..=2, |args| Ok(args.text(0)?.starts_with(&*args.text(1)?).into())),
    boolean("strcontains", 2..=2, |args| Ok(args.text(0)?.contains(&*args.text(1)?).into())),
    string("strrev", 1..=1, |args| {
        Ok(args.edition.characters(&args.text(0)?).into_iter().rev().collect::<String>().into())
    }),
    string("substr", 3..=3, substring),
    string("title", 1..=1, title),
    string("trim", 2..=2, trim),
    string("trimprefix", 2..=2, trim_prefix),
    string("trimspace", 1..=1, |args| Ok(args.text(0)?.trim().into())),
    string("trimsuffix", 2..=2, trim_suffix),
    string("upper", 1..=1, |args| Ok(args.edition.upper_case(&args.text(0)?).into())),
];

fn check_product(count: usize, each: usize) -> Result<()> {
    check_size((count as u64).saturating_mul(each as u64))
}

fn indent(args: &Arguments<'_>) -> Result<Value> {
    let (width, text) = (args.get(0).to_index()?, args.text(1)?);
    check_product(text.matches('\n').count() + 1, width)?;
    Ok(text.replace('\n', &format!("\n{}", " ".repeat(width))).into())
}

fn join(args: &Arguments<'_>) -> Result<Value> {
    let (separator, mut parts) = (args.text(0)?, Vec::new());
    for list in args.rest() {
        parts.extend(list.to_items()?.iter().map(Value::to_text).collect::<Result<Vec<_>>>()?);
    }
    check_product(parts.len(), separator.len())?;
    Ok(parts.join(&*separator).into())
}

fn split(args: &Arguments<'_>) -> Result<Value> {
    let (separator, text) = (args.text(0)?, args.text(1)?);
    let parts = text.split(&*separator).filter(|part| !(separator.is_empty() && part.is_empty()));
    Ok(Value::strings(parts))
}

fn trim(args: &Arguments<'_>) -> Result<Value> {
    let unwanted = args.text(1)?;
    let text = args.text(0)?;
    Ok(text.trim_matches(|letter: char| unwanted.contains(letter)).into())
}

fn trim_prefix(args: &Arguments<'_>) -> Result<Value> {
    let (text, prefix) = (args.text(0)?, args.text(1)?);
    Ok(text.strip_prefix(&*prefix).unwrap_or(&text).into())
}

fn trim_suffix(args: &Arguments<'_>) -> Result<Value> {
    let (text, suffix) = (args.text(0)?, args.text(1)?);
    Ok(text.strip_suffix(&*suffix).unwrap_or(&text).into())
}

/// The regex crate's own message would quote the pattern.
fn compile(args: &Arguments<'_>, pattern: &str) -> Result<Regex> {
    Regex::new(&args.edition.pattern(pattern)).map_err(|_| error!("the pattern is not a valid regular expression"))
}

fn matches(args: &Arguments<'_>, most: usize) -> Result<Value> {
    let (pattern, text) = (compile(args, &args.text(0)?)?, args.text(1)?);
    let names: Vec<&str> = pattern.capture_names().flatten().collect();
    let groups = pattern.captures_len() - 1;
    args.refuse_if(!names.is_empty() && names.len() < groups, "the pattern mixes named and unnamed groups")?;
    let describe = |group: &dyn Fn(usize) -> Value| match groups {
        0 => group(0),
        _ if names.is_empty() => Value::tuple((1..=groups).map(group).collect()),
        _ => {
            let named =
                pattern.capture_names().enumerate().filter_map(|(at, name)| Some((name?.to_owned(), group(at))));
            Value::object(named.collect())
        }
    };
    let (mut all, mut bytes) = (Vec::new(), 0);
    for found in pattern.captures_iter(&text).take(most) {
        let described = describe(&|at| matched_text(found.get(at)));
        bytes += described.bytes();
        check_size(bytes)?;
        all.push(described);
    }
    Ok(Value::list(describe(&|_| matched_text(None)).type_of(), all))
}

fn matched_text(found: Option<Match<'_>>) -> Value {
    found.map_or_else(|| Data::Null(Type::String).into(), |found| found.as_str().into())
}

fn replace(args: &Arguments<'_>) -> Result<Value> {
    let (text, sought, replacement) = (args.text(0)?, args.text(1)?, args.text(2)?);
    let Some(pattern) = sought.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        check_product(text.matches(&*sought).count(), replacement.len())?;
        return Ok(text.replace(&*sought, &replacement).into());
    };
    let pattern = compile(args, pattern)?;
    check_product(pattern.find_iter(&text).count(), replacement.len())?;
    check_product(replacement.matches('$').count(), text.len())?;
    Ok(pattern.replace_all(&text, &*replacement).as_ref().into())
}

fn substring(args: &Arguments<'_>) -> Result<Value> {
    let (text, offset) = (args.text(0)?, args.get(1).to_whole()?);
    let characters = args.edition.characters(&text);
    let from_end = characters.len().saturating_sub(offset.unsigned_abs() as usize);
    let start = usize::try_from(offset).unwrap_or(from_end);
    let length = usize::try_from(args.get(2).to_whole()?).unwrap_or(usize::MAX);
    Ok(characters.into_iter().skip(start).take(length).collect::<String>().into())
}

fn title(args: &Arguments<'_>) -> Result<Value> {
    let mut titled = String::new();
    for word in args.text(0)?.split_inclusive(|letter| args.edition.separates_words(letter)) {
        let (first, rest) = word.split_at(word.chars().next().map_or(0, char::len_utf8));
        titled.push_str(&args.edition.upper_case(first));
        titled.push_str(rest);
    }
    Ok(titled.into())
}
