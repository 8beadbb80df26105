//! The one form in which the catalogue says "when these values hold".
//!
//! ```toml
//! when = { enabled = true, "action.type" = ["Delete", "Expire*"], kms_key_id = "*" }
//! ```

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::value::{Kind, Value};

/// Dotted paths, each with the patterns of which its value must fit one.
#[derive(Default, Deserialize)]
pub struct Conditions(BTreeMap<String, Patterns>);

impl Conditions {
    /// How `when` is read. No conditions always hold.
    pub fn all_hold(&self, object: &Value<'_>) -> bool {
        self.0.iter().all(|(path, patterns)| patterns.fitting_value(object, path).is_some())
    }

    /// How `unless` is read.
    pub fn any_holds(&self, object: &Value<'_>) -> bool {
        self.first_holding(object).is_some()
    }

    /// The first path whose condition holds, with the value that makes it hold.
    pub fn first_holding<'v, 'a>(&self, object: &'v Value<'a>) -> Option<(&str, &'v Value<'a>)> {
        self.0.iter().find_map(|(path, patterns)| Some((path.as_str(), patterns.fitting_value(object, path)?)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// One pattern, or a list of them.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Patterns {
    One(Pattern),
    Many(Vec<Pattern>),
}

impl Default for Patterns {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Patterns {
    pub fn as_slice(&self) -> &[Pattern] {
        match self {
            Self::One(pattern) => std::slice::from_ref(pattern),
            Self::Many(patterns) => patterns,
        }
    }

    /// Whether these are the values of a switch rather than names.
    pub fn are_flags(&self) -> bool {
        self.as_slice().iter().all(|pattern| matches!(pattern, Pattern::Flag(_)))
    }

    pub fn fit(&self, value: &Value<'_>) -> bool {
        self.rank(value).is_some()
    }

    /// The position of the last pattern that `value` fits, for lists that are written in rising order.
    pub fn rank(&self, value: &Value<'_>) -> Option<usize> {
        self.as_slice().iter().rposition(|pattern| pattern.fits(value))
    }

    fn fitting_value<'v, 'a>(&self, object: &'v Value<'a>, path: &str) -> Option<&'v Value<'a>> {
        object.select(path).into_iter().find(|value| self.fit(value))
    }
}

/// What a value is compared with. Providers write some flags and numbers as strings, and those count too.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Pattern {
    Flag(bool),
    Number(i64),
    /// `*` alone is anything that is set, and `{}` is any object, even an empty one. After a leading `=` the text is
    /// literal, after `~` it is a literal part of the value whatever the white space, and `>90` is any greater number;
    /// otherwise it may hold wildcards.
    Text(String),
}

impl Pattern {
    /// A list fits when one of its members does.
    fn fits(&self, value: &Value<'_>) -> bool {
        match self {
            Self::Text(pattern) if pattern == "*" => is_set(value),
            Self::Text(pattern) if pattern == "{}" => matches!(value.kind(), Kind::Map(_)),
            _ if !value.items().is_empty() => value.items().iter().any(|member| self.fits(member)),
            Self::Flag(flag) => value.as_bool() == Some(*flag),
            Self::Number(number) => value.as_i64() == Some(*number),
            Self::Text(pattern) => value.as_text().is_some_and(|text| text_fits(pattern, text)),
        }
    }
}

/// A block counts even when it is empty, since writing it is what turns its feature on.
fn is_set(value: &Value<'_>) -> bool {
    match value.kind() {
        Kind::List(members) => members.iter().any(|member| matches!(member.kind(), Kind::Map(_)) || is_set(member)),
        _ => !value.is_zero(),
    }
}

fn text_fits(pattern: &str, text: &str) -> bool {
    if let Some(Ok(limit)) = pattern.strip_prefix('>').map(str::parse::<i64>) {
        return text.parse().is_ok_and(|number: i64| number > limit);
    }
    if let Some(part) = pattern.strip_prefix('~') {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>().to_ascii_lowercase();
        return squeezed(text).contains(&squeezed(part));
    }
    match pattern.strip_prefix('=') {
        Some(literal) => literal.eq_ignore_ascii_case(text),
        None => wildcard_matches(pattern, text),
    }
}

/// Matches `*` and `?` without regard to case. Unlike in a file glob, no other character is special.
pub fn wildcard_matches(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut in_pattern, mut in_text, mut last_star) = (0, 0, None);
    while let Some(byte) = text.get(in_text) {
        match (pattern.get(in_pattern), last_star) {
            (Some(b'*'), _) => {
                in_pattern += 1;
                last_star = Some((in_pattern, in_text));
            }
            (Some(wanted), _) if *wanted == b'?' || wanted.eq_ignore_ascii_case(byte) => {
                (in_pattern, in_text) = (in_pattern + 1, in_text + 1);
            }
            (_, Some((after_star, start))) => {
                (in_pattern, in_text) = (after_star, start + 1);
                last_star = Some((after_star, in_text));
            }
            (_, None) => return false,
        }
    }
    pattern.iter().skip(in_pattern).all(|byte| *byte == b'*')
}

#[cfg(test)]
mod tests {
    use super::wildcard_matches;

    #[test]
    fn wildcards_span_any_text_and_ignore_case() {
        for (pattern, text) in [("*", ""), ("s3:Get*", "S3:getObject"), ("a*b*c", "abxbc"), ("a?c", "a/c")] {
            assert!(wildcard_matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("", "a"), ("s3:Get*", "s3:*"), ("a*b", "abc"), ("[a]", "a"), ("a?", "a")] {
            assert!(!wildcard_matches(pattern, text), "{pattern} {text}");
        }
    }
}
