//! An apply's progress on standard error: a line for each step, and on a terminal a bar under them.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::terminal;
use crate::engine::state::Slot;
use crate::engine::{Hook, Operation, Value};
use crate::value::inert;

/// Past this many steps a terminal shows only the bar, since redrawing it under each line would set the pace.
const MOST_LINES_ON_A_TERMINAL: u64 = 500;

/// A CI system may end a job that stays silent for long.
const REMINDER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Progress {
    bar: Option<ProgressBar>,
    running: BTreeMap<Slot, Running>,
}

struct Running {
    operation: Operation,
    since: Instant,
    reminders: u32,
}

impl Progress {
    fn say(&self, line: impl Display) {
        match &self.bar {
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
        Operation::Invoke => ("Invoking an action", "Action"),
    }
}

impl Hook for Progress {
    fn planned(&mut self, operations: usize) {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").ok();
        let shown = style.filter(|_| operations > 0 && io::stderr().is_terminal());
        self.bar = shown.map(|style| ProgressBar::new(operations as u64).with_style(style));
    }

    fn started(&mut self, slot: &Slot, operation: Operation) {
        self.say(format_args!("{slot}: {}...", words(operation).0));
        self.running.insert(slot.clone(), Running { operation, since: Instant::now(), reminders: 0 });
        self.bar.iter().for_each(|bar| bar.set_message(inert(slot)));
    }

    fn finished(&mut self, slot: &Slot, operation: Operation, id: &Value) {
        self.running.remove(slot);
        let id = if id.is_null() { String::new() } else { format!(" [id={}]", id.to_string().trim_matches('"')) };
        self.say(format_args!("{slot}: {} complete{id}", words(operation).1));
        self.bar.iter().for_each(|bar| bar.inc(1));
    }

    fn waiting(&mut self) {
        let mut lines = Vec::new();
        for (slot, running) in &mut self.running {
            let due = REMINDER * (running.reminders + 1);
            if running.since.elapsed() >= due {
                running.reminders += 1;
                lines.push(format!(
                    "{slot}: Still {}... [{}s]",
                    words(running.operation).0.to_lowercase(),
                    due.as_secs()
                ));
            }
        }
        lines.into_iter().for_each(|line| self.say(line));
    }

    fn printed(&mut self, slot: &Slot, speaker: &str, line: &str) {
        self.say(format_args!("{slot} ({}): {}", inert(speaker), inert(line)));
    }

    fn failed(&mut self, slot: &Slot, operation: Operation) {
        self.running.remove(slot);
        self.say(format_args!("{slot}: {} failed", words(operation).1));
        self.bar.iter().for_each(|bar| bar.inc(1));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
