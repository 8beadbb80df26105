//! Which engine wrote a saved plan, and whether its files are known.

use super::error::Unknown;
use super::{SavedPlanError, wire};
use crate::config::Dialect;

/// Unchanged since Terraform 0.12, although the fields were not.
const FORMAT_VERSION: u64 = 3;
/// Terraform 1.2 and earlier have other layouts under the same format version.
const OLDEST_MINOR: u64 = 3;

pub struct Engine {
    pub dialect: Dialect,
    pub version: String,
    minor: u64,
}

impl Engine {
    /// No field names the engine, but each heads the lock file with its own command.
    pub fn identify(header: wire::Header, lock_file: &str) -> Result<Self, SavedPlanError> {
        match header.format_version {
            FORMAT_VERSION => {}
            0 => return Err(SavedPlanError::Damaged("its `tfplan` has no format version")),
            other => return Err(Unknown::Format(other).into()),
        }
        let mut numbers = header.engine_version.split('.').map(str::parse::<u64>);
        let minor = match (numbers.next(), numbers.next()) {
            (Some(Ok(1)), Some(Ok(minor))) if minor >= OLDEST_MINOR => minor,
            (Some(Ok(0 | 1)), Some(Ok(_))) => return Err(SavedPlanError::TooOld),
            _ => return Err(Unknown::Engine.into()),
        };
        let dialect = match lock_file.lines().next() {
            Some(line) if line.contains("terraform init") => Dialect::Terraform,
            Some(line) if line.contains("tofu init") => Dialect::OpenTofu,
            _ => return Err(Unknown::Writer.into()),
        };
        Ok(Self { dialect, version: header.engine_version, minor })
    }

    /// Whether it ever stores the marks that come from a resource's own schema.
    pub fn stores_schema_marks(&self) -> bool {
        self.minor >= 8
    }

    /// Whether a missing `complete` or `applyable` means false.
    pub fn records_completeness(&self) -> bool {
        self.dialect == Dialect::Terraform && self.minor >= 8
    }
}
