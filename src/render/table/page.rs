//! Lays text and tables out for a terminal: wrapping, indentation and colour.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use comfy_table::{ContentArrangement, Table, presets};

use crate::render::Options;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

const NARROWEST: usize = 30;

pub struct Page {
    text: String,
    options: Options,
}

impl Page {
    pub fn new(options: Options) -> Self {
        Self {
            text: String::new(),
            options: Options { width: options.width.map(|width| width.max(NARROWEST)), ..options },
        }
    }

    pub fn paint(&self, style: Style, text: impl Display) -> String {
        if self.options.colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    /// A paragraph whose later lines stand two columns further in.
    pub fn paragraph(&mut self, indent: usize, text: impl Display) {
        let Some(width) = self.options.width else { return self.verbatim(indent, text) };
        let first = " ".repeat(indent);
        let later = " ".repeat(indent.max(2));
        let layout = textwrap::Options::new(width).initial_indent(&first).subsequent_indent(&later);
        let layout = layout.word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.text.push_str(&textwrap::fill(&text.to_string(), layout));
        self.text.push('\n');
    }

    /// A line that is meant to be copied, and so is never wrapped.
    pub fn verbatim(&mut self, indent: usize, text: impl Display) {
        self.text.push_str(format!("{:indent$}{text}", "").trim_end());
        self.text.push('\n');
    }

    /// One empty line, however often it is asked for.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn table<const N: usize>(&mut self, header: [&str; N], rows: Vec<[String; N]>) {
        if rows.is_empty() {
            return;
        }
        let mut table = Table::new();
        table.load_style(presets::NOTHING).force_no_tty().set_header(header).add_rows(rows);
        if let Some(width) = self.options.width {
            table
                .set_content_arrangement(ContentArrangement::Dynamic)
                .set_width(u16::try_from(width).unwrap_or(u16::MAX));
        }
        for column in table.column_iter_mut() {
            column.set_padding((0, 2));
        }
        for (position, line) in table.lines().enumerate() {
            self.verbatim(0, if position == 0 { self.paint(BOLD, line.trim_end()) } else { line });
        }
    }

    pub fn finish(self) -> String {
        self.text.trim_end().to_owned() + "\n"
    }
}
