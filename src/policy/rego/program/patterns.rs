//! The `regex` built-ins, in Go's syntax.
//!
//! regorus passes a pattern straight to Rust's `regex`, to which a plain `{` is an error and `\w` is all of Unicode.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::Regex;
use regorus::Value;

use super::builtins::text;

/// Patterns that are built from a plan's values could otherwise fill the memory.
const MOST_CACHED: usize = 512;

pub fn is_match(given: &[Value]) -> Option<Value> {
    Some(compiled(&given[0])?.is_match(text(&given[1])?).into())
}

pub fn is_valid(given: &[Value]) -> Option<Value> {
    Some(compiled(&given[0]).is_some().into())
}

pub fn replace(given: &[Value]) -> Option<Value> {
    Some(compiled(&given[1])?.replace_all(text(&given[0])?, text(&given[2])?).into_owned().into())
}

pub fn split(given: &[Value]) -> Option<Value> {
    Some(array(compiled(&given[0])?.split(text(&given[1])?)))
}

pub fn find(given: &[Value]) -> Option<Value> {
    let regex = compiled(&given[0])?;
    let matches = regex.find_iter(text(&given[1])?).take(limit(&given[2])?);
    Some(array(matches.map(|found| found.as_str())))
}

pub fn find_groups(given: &[Value]) -> Option<Value> {
    let regex = compiled(&given[0])?;
    let matches = regex.captures_iter(text(&given[1])?).take(limit(&given[2])?);
    Some(array(matches.map(|groups| array(groups.iter().map(|group| group.map_or("", |group| group.as_str()))))))
}

fn array(items: impl Iterator<Item = impl Into<Value>>) -> Value {
    items.map(Into::into).collect::<Vec<_>>().into()
}

/// A negative number asks for all.
fn limit(count: &Value) -> Option<usize> {
    Some(usize::try_from(count.as_i64().ok()?).unwrap_or(usize::MAX))
}

fn compiled(pattern: &Value) -> Option<Rc<Regex>> {
    thread_local! {
        static CACHE: RefCell<HashMap<String, Option<Rc<Regex>>>> = RefCell::default();
    }
    let pattern = text(pattern)?;
    CACHE.with_borrow_mut(|cache| {
        if let Some(known) = cache.get(pattern) {
            return known.clone();
        }
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        let regex = Regex::new(&from_go(pattern)).ok().map(Rc::new);
        cache.insert(pattern.to_owned(), regex.clone());
        regex
    })
}

fn from_go(mut rest: &str) -> String {
    let (mut pattern, mut is_in_class) = (String::new(), false);
    while let Some(next) = rest.chars().next() {
        let as_written = |length: usize| (rest[..length].to_owned(), length);
        let (written, length) = match next {
            '\\' => escape(rest),
            '[' if !is_in_class => {
                is_in_class = true;
                // A bracket that comes first is a member.
                as_written(["[^]", "[]"].into_iter().find(|start| rest.starts_with(start)).map_or(1, str::len))
            }
            '[' if rest.starts_with("[:") => as_written(rest.find(":]").map_or(1, |end| end + 2)),
            ']' => {
                is_in_class = false;
                as_written(1)
            }
            '-' if is_in_class && pattern.ends_with([']', '-']) && !pattern.ends_with("\\]") => ("\\-".to_owned(), 1),
            '[' | '&' | '~' => (format!("\\{next}"), 1),
            '{' if !is_repetition(rest) => ("\\{".to_owned(), 1),
            _ => as_written(next.len_utf8()),
        };
        pattern += &written;
        rest = &rest[length..];
    }
    pattern
}

/// The escape that `text` starts with as Rust writes it, and its length in `text`.
fn escape(text: &str) -> (String, usize) {
    let Some(letter) = text[1..].chars().next() else { return (text.to_owned(), 1) };
    let (length, after) = (1 + letter.len_utf8(), &text[1 + letter.len_utf8()..]);
    let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
    match letter {
        'd' | 'D' => (format!("[{negation}0-9]"), length),
        'w' | 'W' => (format!("[{negation}0-9A-Za-z_]"), length),
        's' | 'S' => (format!("[{negation}\\t\\n\\f\\r ]"), length),
        'b' | 'B' => (format!("(?-u:\\{letter})"), length),
        'Q' => match after.split_once("\\E") {
            Some((quoted, _)) => (regex::escape(quoted), length + quoted.len() + 2),
            None => (regex::escape(after), text.len()),
        },
        'p' | 'P' | 'x' if after.starts_with('{') => {
            let length = text.find('}').map_or(text.len(), |end| end + 1);
            (text[..length].to_owned(), length)
        }
        _ if letter.is_ascii_punctuation() => (regex::escape(&text[1..length]), length),
        _ => (text[..length].to_owned(), length),
    }
}

/// `{2}`, `{2,}` or `{2,5}`.
fn is_repetition(text: &str) -> bool {
    let after_digits = text[1..].trim_start_matches(|c: char| c.is_ascii_digit());
    let after_bound = after_digits
        .strip_prefix(',')
        .map_or(after_digits, |bound| bound.trim_start_matches(|c: char| c.is_ascii_digit()));
    after_digits.len() + 1 < text.len() && after_bound.starts_with('}')
}
