//! Reports in every format, one to a file.

pub mod drift;
pub mod json;
mod log_commands;
mod moved;
pub mod rule_reference;
pub mod table;

pub use log_commands::defuse_log_commands;

use crate::review::report::Report;

/// A way to write a report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal or a job's log.
    Table,
    /// For programs, and for `plangate report` and `plangate comment`.
    Json,
    /// The `moved` blocks that avoid a destroy, as HCL.
    Moved,
}

/// What a format may need to know about where it is going.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// The columns to fit; no wrapping when absent.
    pub width: Option<usize>,
    pub colour: bool,
}

pub fn render(report: &Report, format: Format, options: Options) -> String {
    defuse_log_commands(match format {
        Format::Table => table::render(report, options),
        Format::Json => json::render(report),
        Format::Moved => moved::render(report),
    })
}
