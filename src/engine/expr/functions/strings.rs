//! Functions over text and paths.

use regex::{Captures, Regex};

use super::format::{format, format_list};
use super::{Arguments, Function, MANY, function};
use crate::engine::error::{Result, error};
use crate::engine::value::{Value, check_size};

pub static FUNCTIONS: &[Function] = &[
    function("basename", 1..=1, |a| Ok(split_path(&a.text(0)?).1.into())),
    function("chomp", 1..=1, |a| Ok(a.text(0)?.trim_end_matches(['\r', '\n']).into())),
    function("dirname", 1..=1, |a| Ok(split_path(&a.text(0)?).0.into())),
    function("endswith", 2..=2, |a| Ok(a.text(0)?.ends_with(&*a.text(1)?).into())),
    function("format", 1..=MANY, |a| format(&a.text(0)?, a.rest())),
    function("formatlist", 1..=MANY, |a| format_list(&a.text(0)?, a.rest())),
    function("indent", 2..=2, indent),
    function("join", 2..=MANY, join),
    function("lower", 1..=1, |a| Ok(a.text(0)?.to_lowercase().into())),
    function("regex", 2..=2, |a| matches(a, 1)?.pop().ok_or_else(|| error!("the pattern does not match"))),
    function("regexall", 2..=2, |a| matches(a, usize::MAX).map(Value::list)),
    function("replace", 3..=3, replace),
    function("split", 2..=2, split),
    function("startswith", 2..=2, |a| Ok(a.text(0)?.starts_with(&*a.text(1)?).into())),
    function("strcontains", 2..=2, |a| Ok(a.text(0)?.contains(&*a.text(1)?).into())),
    function("strrev", 1..=1, |a| Ok(a.text(0)?.chars().rev().collect::<String>().into())),
    function("substr", 3..=3, substring),
    function("title", 1..=1, |a| Ok(title(&a.text(0)?).into())),
    function("trim", 2..=2, |a| a.text(1).and_then(|cut| Ok(a.text(0)?.trim_matches(|c| cut.contains(c)).into()))),
    function("trimprefix", 2..=2, |a| a.text(0).and_then(|it| Ok(it.strip_prefix(&*a.text(1)?).unwrap_or(&it).into()))),
    function("trimspace", 1..=1, |a| Ok(a.text(0)?.trim().into())),
    function("trimsuffix", 2..=2, |a| a.text(0).and_then(|it| Ok(it.strip_suffix(&*a.text(1)?).unwrap_or(&it).into()))),
    function("upper", 1..=1, |a| Ok(a.text(0)?.to_uppercase().into())),
];

fn split_path(path: &str) -> (&str, &str) {
    let name = path.trim_end_matches('/').rsplit('/').next().filter(|name| !name.is_empty());
    let folder = path.rsplit_once('/').map_or(".", |(folder, _)| if folder.is_empty() { "/" } else { folder });
    (folder, name.unwrap_or(folder))
}

fn check_product(count: usize, each: usize) -> Result<()> {
    check_size((count as u64).saturating_mul(each as u64))
}

fn indent(a: &Arguments<'_>) -> Result<Value> {
    let (width, text) = (a.get(0).to_index()?, a.text(1)?);
    check_product(text.matches('\n').count() + 1, width)?;
    Ok(text.replace('\n', &format!("\n{}", " ".repeat(width))).into())
}

fn join(a: &Arguments<'_>) -> Result<Value> {
    let (separator, mut parts) = (a.text(0)?, Vec::new());
    for list in a.rest() {
        parts.extend(list.to_items()?.iter().map(Value::to_text).collect::<Result<Vec<_>>>()?);
    }
    check_product(parts.len(), separator.len())?;
    Ok(parts.join(&*separator).into())
}

fn split(a: &Arguments<'_>) -> Result<Value> {
    let (separator, text) = (a.text(0)?, a.text(1)?);
    let parts = text.split(&*separator).filter(|part| !(separator.is_empty() && part.is_empty()));
    Ok(Value::list(parts.map(Value::from).collect()))
}

/// The regex crate's own message would quote the pattern.
fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|_| error!("the pattern is not a valid regular expression"))
}

fn matches(a: &Arguments<'_>, most: usize) -> Result<Vec<Value>> {
    let (pattern, text) = (compile(&a.text(0)?)?, a.text(1)?);
    let names: Vec<&str> = pattern.capture_names().flatten().collect();
    let group = |found: Option<regex::Match<'_>>| found.map(|found| Value::from(found.as_str())).unwrap_or_default();
    let describe = |found: Captures<'_>| match (found.len(), names.is_empty()) {
        (1, _) => group(found.get(0)),
        (_, true) => Value::list(found.iter().skip(1).map(group).collect()),
        (_, false) => Value::map(names.iter().map(|name| ((*name).to_owned(), group(found.name(name)))).collect()),
    };
    Ok(pattern.captures_iter(&text).take(most).map(describe).collect())
}

fn replace(a: &Arguments<'_>) -> Result<Value> {
    let (text, sought, replacement) = (a.text(0)?, a.text(1)?, a.text(2)?);
    let Some(pattern) = sought.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        check_product(text.matches(&*sought).count(), replacement.len())?;
        return Ok(text.replace(&*sought, &replacement).into());
    };
    let pattern = compile(pattern)?;
    check_product(pattern.find_iter(&text).count(), replacement.len())?;
    check_product(replacement.matches('$').count(), text.len())?;
    Ok(pattern.replace_all(&text, &*replacement).as_ref().into())
}

fn substring(a: &Arguments<'_>) -> Result<Value> {
    let (text, offset) = (a.text(0)?, a.get(1).to_whole()?);
    let from_end = || text.chars().count().saturating_sub(offset.unsigned_abs() as usize);
    let start = usize::try_from(offset).unwrap_or_else(|_| from_end());
    let length = usize::try_from(a.get(2).to_whole()?).unwrap_or(usize::MAX);
    Ok(text.chars().skip(start).take(length).collect::<String>().into())
}

fn title(text: &str) -> String {
    let words = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    words.flat_map(|word| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1))).collect()
}
