//! Where a report goes: standard output in one format, and any number of files.

use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::overwrites::Destinations;
use super::{Failure, terminal};
use crate::os::files;
use crate::render::markdown::{DEFAULT_MAX_BYTES, MIN_MAX_BYTES};
use crate::render::{Format, Options};

/// GitHub drops a step's summary above this size.
const MAX_SUMMARY_BYTES: usize = 1 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct OutputArgs {
    /// The format for standard output
    #[arg(long, value_enum, default_value_t = Format::Table, hide_possible_values = false)]
    pub format: Format,
    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
    /// Also write the report to a file; repeatable
    #[arg(long = "output", value_name = "FORMAT=FILE", value_parser = format_and_file)]
    pub outputs: Vec<(Format, PathBuf)>,
    /// The most that Markdown may take; the least risky rows are dropped to fit
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_MAX_BYTES, value_parser = max_bytes)]
    pub max_bytes: usize,
    /// In GitHub Actions, add the report to the job summary
    #[arg(long)]
    pub github_summary: bool,
    /// In GitHub Actions, set the verdict and the counts as step outputs
    #[arg(long)]
    pub github_output: bool,
    /// No colour, as with NO_COLOR
    #[arg(long)]
    pub no_color: bool,
}

fn format_and_file(text: &str) -> Result<(Format, PathBuf), String> {
    if let Some((format, file)) = text.split_once('=')
        && let Ok(format) = Format::from_str(format, true)
        && !file.is_empty()
    {
        return Ok((format, file.into()));
    }
    let formats = Format::value_variants().iter().filter_map(Format::to_possible_value);
    let names: Vec<_> = formats.map(|format| format.get_name().to_owned()).collect();
    Err(format!("write FORMAT=FILE, where FORMAT is one of {}", names.join(", ")))
}

pub fn max_bytes(text: &str) -> Result<usize, String> {
    let bytes = text.parse().ok().filter(|bytes| *bytes >= MIN_MAX_BYTES);
    bytes.ok_or_else(|| format!("write a number of at least {MIN_MAX_BYTES}, which the verdict and the counts need"))
}

impl OutputArgs {
    pub fn destinations(&self) -> Result<Destinations, Failure> {
        let mut destinations = Destinations::default();
        for (position, output @ (_, file)) in self.outputs.iter().enumerate() {
            // The same flag twice loses nothing.
            if !self.outputs[..position].contains(output) {
                destinations.add("--output", [file])?;
            }
        }
        Ok(destinations)
    }

    pub fn asks_for(&self, format: Format) -> bool {
        self.format == format || self.outputs.iter().any(|(named, _)| *named == format)
    }

    /// Writes every output, even when one fails, and then fails.
    pub fn write(&self, render: impl Fn(Format, Options) -> Result<String, Failure>) -> Result<(), Failure> {
        let mut outcomes = Vec::new();
        let for_file = Options { max_bytes: self.max_bytes, ..Options::default() };
        for (format, path) in &self.outputs {
            outcomes.push(render(*format, for_file).and_then(|text| write_file(path, &text)));
        }
        if self.github_summary {
            let options = Options { max_bytes: self.max_bytes.min(MAX_SUMMARY_BYTES - 1), ..for_file };
            let summary = render(Format::Markdown, options);
            outcomes.push(summary.and_then(|text| append_for_runner("GITHUB_STEP_SUMMARY", &(text + "\n"))));
        }
        if self.github_output {
            let outputs = render(Format::GithubOutput, for_file);
            outcomes.push(outputs.and_then(|text| append_for_runner("GITHUB_OUTPUT", &text)));
        }
        let format = if self.json { Format::Json } else { self.format };
        let options = Options { colour: !self.no_color, max_bytes: self.max_bytes, ..for_terminal() };
        outcomes.push(render(format, options).and_then(|text| terminal::print(&text)));

        let failures: Vec<_> =
            outcomes.into_iter().filter_map(Result::err).map(|failure| failure.to_string()).collect();
        if failures.is_empty() { Ok(()) } else { Err(Failure::new(failures.join("\n"))) }
    }
}

fn write_file(path: &Path, text: &str) -> Result<(), Failure> {
    let written = files::write_atomically(path, text.as_bytes());
    written.map_err(|error| Failure::new(format!("cannot write {}: {error}", path.display())))
}

/// Appends to the file that a GitHub Actions runner names in `variable`.
fn append_for_runner(variable: &str, text: &str) -> Result<(), Failure> {
    let unset = || format!("{variable} is not set; --github-summary and --github-output work only in GitHub Actions");
    let path = std::env::var_os(variable).filter(|path| !path.is_empty()).ok_or_else(|| Failure::new(unset()))?;
    let written =
        File::options().create(true).append(true).open(&path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|error| Failure::new(format!("cannot write {} ({variable}): {error}", path.display())))
}

/// Fits `COLUMNS` or the terminal. A log gets whole lines, which can be searched.
pub fn for_terminal() -> Options {
    let columns = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    Options { width: columns.or_else(terminal_width).filter(|width| *width > 0), colour: true, ..Options::default() }
}

fn terminal_width() -> Option<usize> {
    if std::io::stdout().is_terminal() { comfy_table::Table::new().width().map(usize::from) } else { None }
}
