//! A policy's own rules.

use schemars::JsonSchema;
use serde::Deserialize;

/// A rule of your own.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct CustomRule {
    /// The name under which findings are reported and waived.
    pub id: String,
}

/// Says what is wrong with a condition, if anything.
pub fn check_condition(_condition: &str) -> Result<(), String> {
    Ok(())
}
