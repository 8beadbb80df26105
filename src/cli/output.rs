//! Where a report goes: standard output in one format, and any number of files.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::ValueEnum;

use super::{Failure, terminal};
use crate::files;
use crate::render::{Format, Options};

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
    /// No colour, as with NO_COLOR
    #[arg(long)]
    pub no_color: bool,
}

fn format_and_file(text: &str) -> Result<(Format, PathBuf), String> {
    let names =
        || Format::value_variants().iter().filter_map(|format| Some(format.to_possible_value()?.get_name().to_owned()));
    let usage = || format!("write FORMAT=FILE, where FORMAT is one of {}", names().collect::<Vec<_>>().join(", "));
    let (format, file) = text.split_once('=').filter(|(_, file)| !file.is_empty()).ok_or_else(usage)?;
    Ok((Format::from_str(format, true).map_err(|_| usage())?, file.into()))
}

impl OutputArgs {
    /// Writes every output, even when one fails, and then fails.
    pub fn write(&self, render: impl Fn(Format, Options) -> Result<String, Failure>) -> Result<(), Failure> {
        let mut failures = Vec::new();
        for (format, path) in &self.outputs {
            let cannot = |error| Failure::new(format!("cannot write {}: {error}", path.display()));
            let text = render(*format, Options::default());
            failures.extend(text.and_then(|text| files::write_atomically(path, text.as_bytes()).map_err(cannot)).err());
        }
        let format = if self.json { Format::Json } else { self.format };
        let options = Options { colour: !self.no_color, ..for_terminal() };
        failures.extend(render(format, options).and_then(|text| terminal::print(&text)).err());
        match failures.as_slice() {
            [] => Ok(()),
            _ => Err(Failure::new(failures.iter().map(Failure::to_string).collect::<Vec<_>>().join("\n"))),
        }
    }
}

/// Fits `COLUMNS` or the terminal. A log gets whole lines, which can be searched.
pub fn for_terminal() -> Options {
    let columns = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let measured =
        || std::io::stdout().is_terminal().then(|| comfy_table::Table::new().width()).flatten().map(usize::from);
    Options { width: columns.or_else(measured).filter(|width| *width > 0), colour: true, ..Options::default() }
}
