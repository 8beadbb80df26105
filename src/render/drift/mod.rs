//! The drift report in each of its formats.

mod html;
mod junit;
mod markdown;
mod outline;
mod table;

use super::{Format, Options, defuse_log_commands, json};
use crate::drift::DriftReport;

#[derive(Debug, thiserror::Error)]
#[error("a drift report can be written as table, markdown, html, json or junit")]
pub struct UnsupportedFormat;

type Renderer = fn(&DriftReport, Options) -> String;

pub fn render(report: &DriftReport, format: Format, options: Options) -> Result<String, UnsupportedFormat> {
    Ok(defuse_log_commands(renderer(format)?(report, options)))
}

/// For refusing a format before hours are spent on the report.
pub fn check_format(format: Format) -> Result<(), UnsupportedFormat> {
    renderer(format).map(drop)
}

fn renderer(format: Format) -> Result<Renderer, UnsupportedFormat> {
    Ok(match format {
        Format::Table => table::render,
        Format::Markdown => |report, options| markdown::render(report, options.max_bytes, options.flavour),
        Format::Html => |report, _| html::render(report),
        Format::Json => |report, _| json::render(report),
        Format::Junit => |report, _| junit::render(report),
        Format::GithubOutput => |report, _| step_outputs(report),
        _ => return Err(UnsupportedFormat),
    })
}

/// Lines for `$GITHUB_OUTPUT`. They hold no text from a plan, so a workflow may use them anywhere.
fn step_outputs(report: &DriftReport) -> String {
    let roots = report.summary;
    format!(
        "verdict={}\nhas-new-drift={}\ndrifted={}\nclean={}\nfailed={}\nconflicts={}\n",
        report.verdict.name(),
        report.has_new_drift(),
        roots.drifted,
        roots.clean,
        roots.failed,
        report.conflicts.len()
    )
}
