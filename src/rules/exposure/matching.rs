//! The wildcard patterns of cloud policies and of the catalogue's tests.

use super::leaves;
use crate::policy::catalogue::exposure::Tests;
use crate::value::Value;

const ANYTHING_SET: &str = "?*";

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

pub fn is_listed(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| wildcard_matches(pattern, text))
}

/// A string, number or flag as text.
pub fn text<'v>(value: &'v Value<'_>) -> Option<&'v str> {
    value.as_text().or_else(|| value.as_bool().map(|flag| if flag { "true" } else { "false" }))
}

/// The position of the last of the catalogue's patterns that a value fits.
pub fn rank(patterns: &[String], value: &Value<'_>) -> Option<usize> {
    patterns.iter().rposition(|pattern| match pattern.as_str() {
        ANYTHING_SET => !value.is_empty(),
        _ => text(value).is_some_and(|text| match pattern.strip_prefix('=') {
            Some(literal) => literal.eq_ignore_ascii_case(text),
            None => wildcard_matches(pattern, text),
        }),
    })
}

fn passes(object: &Value<'_>, path: &str, patterns: &[String]) -> bool {
    leaves(object, path).any(|value| rank(patterns, value).is_some())
}

pub fn passes_all(tests: &Tests, object: &Value<'_>) -> bool {
    tests.iter().all(|(path, patterns)| passes(object, path, patterns))
}

pub fn passes_any(tests: &Tests, object: &Value<'_>) -> bool {
    tests.iter().any(|(path, patterns)| passes(object, path, patterns))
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
