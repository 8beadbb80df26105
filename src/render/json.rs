//! The `json` format: the report as it is.

use serde::Serialize;

pub fn render(report: &impl Serialize) -> String {
    // Serialising fails only for maps with keys that are not strings, and reports have none.
    serde_json::to_string_pretty(report).unwrap_or_default() + "\n"
}
