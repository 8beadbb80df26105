//! From plans and a policy to a drift report. Pure: no I/O, and the date is an argument.
//!
//! [`examine`] looks at one root's plan, after which the plan can be dropped. [`conclude`] adds what only the whole
//! run can tell, and [`merge`] does the same over the reports of several runs.

mod baseline;
mod conflicts;
mod examine;
mod former;
mod hash;
mod identity;
mod merge;
mod outside;
pub mod report;
mod risks;
mod shard;
mod unapplied;

use jiff::civil::Date;

pub use baseline::Baseline;
pub use examine::examine;
pub use merge::merge;
pub use report::DriftReport;
pub use shard::Shard;

use crate::value::{Text, json_error};
use report::{Counts, FORMAT_VERSION, Kind, RootReport, ShardReport, Verdict};

/// Finds the conflicts between the roots, compares everything with the baseline, and gives the verdict.
///
/// `errors` are about the run as a whole.
pub fn conclude(
    roots: Vec<RootReport>,
    shard: Option<ShardReport>,
    errors: Vec<Text>,
    baseline: &Baseline,
    today: Date,
) -> DriftReport {
    let count = |verdict| roots.iter().filter(|root| root.verdict == verdict).count();
    let summary =
        Counts { drifted: count(Verdict::Drift), clean: count(Verdict::Clean), failed: count(Verdict::Error) };
    let conflicts = conflicts::find(&roots, today);
    let verdict = match summary {
        _ if !errors.is_empty() => Verdict::Error,
        Counts { failed: 1.., .. } => Verdict::Error,
        Counts { drifted: 0, .. } if conflicts.is_empty() => Verdict::Clean,
        _ => Verdict::Drift,
    };
    let mut report = DriftReport {
        kind: Kind::Drift,
        format_version: Text::literal(FORMAT_VERSION),
        verdict,
        date: today,
        summary,
        errors,
        shard,
        plans: roots,
        conflicts,
        resolved: Vec::new(),
        unchecked: Vec::new(),
        skipped: Vec::new(),
    };
    baseline.mark(&mut report);
    report
}

/// Why a text is not a drift report. No message repeats anything from it.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("this is not a drift report; write one with `plangate drift --output json=FILE`")]
    OtherKind,
    #[error("this drift report has a format_version other than 1.x; a newer plangate may read it")]
    UnknownFormat,
    #[error("this drift report is damaged ({0}); write it again with `plangate drift --output json=FILE`")]
    Damaged(String),
}

/// Reads a report in the `json` format.
pub fn read(json: &str) -> Result<DriftReport, ReadError> {
    #[derive(serde::Deserialize)]
    struct Heading {
        kind: Kind,
        format_version: String,
    }
    let damaged = |error: serde_json::Error| ReadError::Damaged(json_error(&error).to_string());
    match serde_json::from_str(json) {
        Ok(Heading { kind: Kind::Drift, format_version }) if format_version.starts_with("1.") => {
            serde_json::from_str(json).map_err(damaged)
        }
        Ok(_) => Err(ReadError::UnknownFormat),
        Err(error) if !error.is_data() && json.contains("\"drift\"") => Err(damaged(error)),
        Err(_) => Err(ReadError::OtherKind),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_published_schema_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/schemas/drift-report.schema.json");
        let schema = format!("{:#}\n", schemars::schema_for!(super::DriftReport).to_value());
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, &schema).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == schema,
            "{path} is stale: UPDATE_DOCS=1 cargo test --lib drift"
        );
    }
}
