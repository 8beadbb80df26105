//! How seriously a rule's findings are taken.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How seriously a finding is taken, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// The rule does not run.
    Off,
    /// Shown, and the verdict stays at pass.
    Notice,
    /// A person should read it.
    Review,
    /// The plan must not be applied.
    Block,
}

impl Level {
    /// The level as policies and reports write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Notice => "notice",
            Self::Review => "review",
            Self::Block => "block",
        }
    }
}
