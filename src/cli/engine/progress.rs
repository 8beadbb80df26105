//! An apply's progress on standard error: a line for each step, and on a terminal a bar under them.

use std::fmt::Display;
use std::io::{self, IsTerminal};

use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::terminal;
use crate::engine::state::Slot;
use crate::engine::{Hook, Operation, Value};
use crate::value::inert;

/// Past this many steps a terminal shows only the bar, since redrawing it under each line would set the pace.
const MOST_LINES_ON_A_TERMINAL: u64 = 500;

#[derive(Default)]
pub struct Progress(Option<ProgressBar>);

impl Progress {
    fn say(&self, line: impl Display) {
        match &self.0 {
            None => terminal::note(line),
            Some(bar) if bar.length() <= Some(MOST_LINES_ON_A_TERMINAL) => bar.suspend(|| terminal::note(line)),
            Some(_) => {}
        }
    }
}

/// The words for an operation that is under way, and for one that is over.
fn words(operation: Operation) -> (&'static str, &'static str) {
    match operation {
        Operation::Create => ("Creating", "Creation"),
        Operation::Update => ("Modifying", "Modifications"),
        Operation::Delete => ("Destroying", "Destruction"),
        Operation::Read => ("Reading", "Read"),
    }
}

impl Hook for Progress {
    fn planned(&mut self, operations: usize) {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").ok();
        let shown = style.filter(|_| operations > 0 && io::stderr().is_terminal());
        self.0 = shown.map(|style| ProgressBar::new(operations as u64).with_style(style));
    }

    fn started(&mut self, slot: &Slot, operation: Operation) {
        self.say(format_args!("{slot}: {}...", words(operation).0));
        self.0.iter().for_each(|bar| bar.set_message(inert(slot)));
    }

    fn finished(&mut self, slot: &Slot, operation: Operation, id: &Value) {
        let id = if id.is_null() { String::new() } else { format!(" [id={}]", id.to_string().trim_matches('"')) };
        self.say(format_args!("{slot}: {} complete{id}", words(operation).1));
        self.0.iter().for_each(|bar| bar.inc(1));
    }

    fn failed(&mut self, slot: &Slot, operation: Operation) {
        self.say(format_args!("{slot}: {} failed", words(operation).1));
        self.0.iter().for_each(|bar| bar.inc(1));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.iter().for_each(ProgressBar::finish_and_clear);
    }
}
