//! The wildcard patterns of cloud policies.

use crate::policy::catalogue::wildcard_matches;
use crate::value::Value;

pub fn is_listed(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| wildcard_matches(pattern, text))
}

/// A string, number or flag as text.
pub fn text<'v>(value: &'v Value<'_>) -> Option<&'v str> {
    value.as_text().or_else(|| value.as_bool().map(|flag| if flag { "true" } else { "false" }))
}
