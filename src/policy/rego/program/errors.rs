//! Turns what regorus says into one line, with the file and the line that it is about.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use crate::policy::error::Mistake;

#[derive(Debug, Clone, Default)]
pub struct RegoLine {
    pub file: String,
    pub line: Option<usize>,
}

impl RegoLine {
    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake::new(&self.file, self.line, message)
    }
}

impl fmt::Display for RegoLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// All the values, or all the mistakes.
pub fn all<T>(results: impl Iterator<Item = Result<T, Mistake>>) -> Result<Vec<T>, Vec<Mistake>> {
    let mut mistakes = Vec::new();
    let mut values = Vec::new();
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(mistake) => mistakes.push(mistake),
        }
    }
    if mistakes.is_empty() { Ok(values) } else { Err(mistakes) }
}

/// For an error that arose before any plan was seen. `around` serves if it names no place of its own.
pub fn in_policy(error: &str, around: &RegoLine) -> Mistake {
    let (place, message) = take_apart(error, around);
    place.mistake(message)
}

/// An error in evaluation may quote a plan's values, as JSON. So it is cut off where anything but words begins.
pub fn without_values(error: &str, around: &RegoLine) -> Mistake {
    let (place, message) = take_apart(error, around);
    if message.starts_with("native evaluation nesting") {
        return place
            .mistake("this rule leads to a function that calls itself, or to calls nested past the engine's limit");
    }
    let is_wording = |c: char| c.is_ascii_alphabetic() || matches!(c, ' ' | '_' | '.' | ',' | '/');
    let words = message.split(|c| !is_wording(c)).next().unwrap_or_default().trim();
    let words = words.trim_end_matches("Got").trim_end_matches([' ', '.', ',']);
    place.mistake(if words.is_empty() { "the rule cannot be evaluated" } else { words })
}

/// An error starts with its place, may go on with an excerpt, and has its message after `error:`.
pub fn take_apart<'e>(error: &'e str, around: &RegoLine) -> (RegoLine, &'e str) {
    static PARTS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"^\s*(?:--> )?(.+?\.rego):([0-9]+):[0-9]+:?(?: |(?s:.*?)\n)error: *(.*)").ok());
    match PARTS.as_ref().and_then(|parts| parts.captures(error)).map(|found| found.extract()) {
        // One error may wrap another, which is then the one to read.
        Some((whole, [file, line, ""])) => {
            take_apart(&error[whole.len()..], &RegoLine { file: file.to_owned(), line: line.parse().ok() })
        }
        Some((_, [file, line, message])) => (RegoLine { file: file.to_owned(), line: line.parse().ok() }, message),
        None => (around.clone(), error.trim_start().lines().next().unwrap_or_default()),
    }
}
