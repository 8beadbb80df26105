//! Reports in every format, one to a file.

pub mod drift;
mod github;
mod gitlab_codequality;
mod gitlab_terraform;
mod groups;
mod html;
pub mod json;
mod junit;
mod log_commands;
pub mod markdown;
mod moved;
mod percent;
mod problems;
pub mod rule_reference;
mod sarif;
mod sentence;
mod subject;
pub mod table;
pub mod verify;

pub use log_commands::defuse_log_commands;
pub use percent::percent_encode;

use crate::review::report::Report;

/// A way to write a report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal or a job's log.
    Table,
    /// For a pull-request comment, an issue or a job summary.
    Markdown,
    /// For programs, and for `plangate report` and `plangate comment`.
    Json,
    /// SARIF 2.1.0, for code scanning.
    Sarif,
    /// JUnit XML, for a CI system's test view.
    Junit,
    /// Annotations for GitHub Actions.
    Github,
    /// The `name=value` lines that `--github-output` appends.
    #[value(skip)]
    GithubOutput,
    /// For GitLab's Code Quality widget.
    GitlabCodequality,
    /// For GitLab's Terraform widget.
    GitlabTerraform,
    /// The `moved` blocks that avoid a destroy, as HCL.
    Moved,
    /// One page to open in a browser, with every change and its diff.
    Html,
}

/// What a format may need to know about where it is going.
#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// The columns to fit; no wrapping when absent.
    pub width: Option<usize>,
    pub colour: bool,
    /// The most that Markdown may take.
    pub max_bytes: usize,
    pub flavour: markdown::Flavour,
}

impl Default for Options {
    fn default() -> Self {
        Self { width: None, colour: false, max_bytes: markdown::DEFAULT_MAX_BYTES, flavour: markdown::Flavour::Full }
    }
}

pub fn render(report: &Report, format: Format, options: Options) -> String {
    defuse_log_commands(match format {
        Format::Table => table::render(report, options),
        Format::Markdown => markdown::render(report, options.max_bytes, options.flavour),
        Format::Json => json::render(report),
        Format::Sarif => sarif::render(report),
        Format::Junit => junit::render(report),
        // These lines are log commands, and defuse the text inside them on their own.
        Format::Github => return github::annotations(report),
        Format::GithubOutput => github::step_outputs(report),
        Format::GitlabCodequality => gitlab_codequality::render(report),
        Format::GitlabTerraform => gitlab_terraform::render(report),
        Format::Html => html::render(report),
        Format::Moved => moved::render(report),
    })
}
