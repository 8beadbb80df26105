//! The two readings of the language. All that sets `main.json` apart from Terraform is decided here.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_segmentation::UnicodeSegmentation;

use super::error::Result;
use super::value::{Arithmetic, Data, Number, Type, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edition {
    Terraform,
    /// Version 1 of `main.json`, whose state records no types. Every list is a tuple and every map an object, numbers
    /// have 64 bits, and text is counted in code points.
    MainJson,
}

impl Edition {
    /// A freshly computed value as this edition holds it.
    pub(super) fn fit(self, value: Value) -> Result<Value> {
        match (self, &value.data) {
            (Self::Terraform, Data::String(text)) if !text.is_ascii() && !is_nfc(text) => {
                Ok(Value::from(text.nfc().collect::<String>()).marked(value.mark))
            }
            (Self::Terraform, _) => Ok(value),
            (Self::MainJson, _) => without_types(&value),
        }
    }

    pub(super) fn compute(self, operation: Arithmetic, left: &Number, right: &Number) -> Result<Number> {
        match self {
            Self::Terraform => left.compute(operation, right),
            Self::MainJson => left.compute_in_64_bits(operation, right),
        }
    }

    pub(super) fn characters(self, text: &str) -> Vec<&str> {
        match self {
            Self::Terraform => text.graphemes(true).collect(),
            Self::MainJson => text.split_inclusive(|_| true).collect(),
        }
    }

    /// Go changes the case of each code point alone, so `ß` stays as it is.
    pub(super) fn upper_case(self, text: &str) -> String {
        let upper = |letter: char| Some(letter.to_uppercase()).filter(|all| all.len() == 1)?.next();
        match self {
            Self::Terraform => text.chars().map(|letter| upper(letter).unwrap_or(letter)).collect(),
            Self::MainJson => text.to_uppercase(),
        }
    }

    pub(super) fn lower_case(self, text: &str) -> String {
        match self {
            Self::Terraform => text.chars().filter_map(|letter| letter.to_lowercase().next()).collect(),
            Self::MainJson => text.to_lowercase(),
        }
    }

    pub(super) fn separates_words(self, letter: char) -> bool {
        let may_separate = self == Self::MainJson || letter.is_ascii() || letter.is_whitespace();
        may_separate && !letter.is_alphanumeric() && letter != '_'
    }

    /// Go's `\d`, `\s` and `\w` match only ASCII, and the regex crate's match all of Unicode.
    pub(super) fn pattern(self, written: &str) -> Cow<'_, str> {
        if self == Self::MainJson {
            return written.into();
        }
        let mut pattern = String::new();
        let mut letters = written.chars();
        while let Some(letter) = letters.next() {
            if letter != '\\' {
                pattern.push(letter);
                continue;
            }
            match letters.next() {
                Some('d') => pattern.push_str("[0-9]"),
                Some('D') => pattern.push_str("[^0-9]"),
                Some('w') => pattern.push_str("[0-9A-Za-z_]"),
                Some('W') => pattern.push_str("[^0-9A-Za-z_]"),
                Some('s') => pattern.push_str(r"[\t\n\f\r ]"),
                Some('S') => pattern.push_str(r"[^\t\n\f\r ]"),
                Some(other) => pattern.extend(['\\', other]),
                None => pattern.push('\\'),
            }
        }
        pattern.into()
    }
}

fn without_types(value: &Value) -> Result<Value> {
    if !value.needs_terraform_edition() {
        return Ok(value.clone());
    }
    let items = |items: &[Value]| items.iter().map(without_types).collect::<Result<Vec<_>>>();
    let plain = match &value.data {
        Data::Null(_) => Value::default(),
        Data::Unknown(_) => Value::unknown(),
        Data::Number(number) => number.in_64_bits()?.into(),
        Data::List(members) | Data::Tuple(members) => Value::tuple(items(members)?),
        Data::Set(members) => Edition::MainJson.set(Type::Any, items(members)?),
        Data::Map(entries) | Data::Object(entries) => {
            let entries = entries.iter().map(|(key, entry)| Ok((key.clone(), without_types(entry)?)));
            Value::object(entries.collect::<Result<_>>()?)
        }
        Data::Bool(_) | Data::String(_) => value.clone(),
    };
    Ok(plain.marked(value.mark))
}
