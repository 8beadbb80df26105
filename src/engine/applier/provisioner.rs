//! Runs the commands of `local-exec` provisioners.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{self, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crate::engine::evaluate::Command;
use crate::engine::state::Slot;
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Mark, Value};

const POLL: Duration = Duration::from_millis(5);
const DEFAULT_INTERPRETER: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["/bin/sh", "-c"] };

pub struct Shell<'a> {
    /// The root module's folder.
    pub folder: &'a Path,
    pub interrupted: &'a AtomicBool,
    /// What commands and actions have printed and the user has not seen yet.
    pub printed: Mutex<Vec<Printed>>,
}

pub struct Printed {
    pub slot: Slot,
    pub speaker: String,
    pub line: String,
}

impl Shell<'_> {
    pub fn run_all(&self, slot: &Slot, commands: &[Command]) -> Result<()> {
        for command in commands {
            match self.run(slot, &command.arguments) {
                Err(cause) if command.may_fail && !self.is_interrupted() => {
                    self.print(slot, format!("{cause}; going on"))
                }
                outcome => outcome.at("local-exec")?,
            }
        }
        Ok(())
    }

    pub fn take_printed(&self) -> Vec<Printed> {
        std::mem::take(&mut self.printed.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn print(&self, slot: &Slot, line: String) {
        self.report(slot, "local-exec".to_owned(), line);
    }

    pub fn report(&self, slot: &Slot, speaker: String, line: String) {
        self.printed.lock().unwrap_or_else(PoisonError::into_inner).push(Printed { slot: slot.clone(), speaker, line });
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn run(&self, slot: &Slot, arguments: &Value) -> Result<()> {
        let is_secret = arguments.deep_mark() != Mark::Plain;
        if is_secret {
            self.print(slot, "(the command and its output are hidden, since it has a sensitive value)".to_owned());
        } else if !arguments.get("quiet").to_bool().unwrap_or(false) {
            self.print(slot, format!("Executing: {}", arguments.get("command")));
        }
        // With a pipe, something that the command leaves running would keep us waiting.
        let log = tempfile::NamedTempFile::new().at("cannot keep its output")?;
        let mut output = BufReader::new(log.reopen().at("cannot keep its output")?);
        let mut child = self.start(arguments, log.as_file())?;
        let mut line = Vec::new();
        let status = loop {
            let status = child.try_wait().at("cannot wait for it")?;
            while !is_secret && output.read_until(b'\n', &mut line).is_ok() && !line.is_empty() {
                if !line.ends_with(b"\n") && status.is_none() {
                    break;
                }
                self.print(slot, String::from_utf8_lossy(&std::mem::take(&mut line)).trim_end().to_owned());
            }
            match status {
                Some(status) => break status,
                None if self.is_interrupted() => child.kill().at("cannot stop it")?,
                None => {}
            }
            std::thread::sleep(POLL);
        };
        if status.success() { Ok(()) } else { fail!("the command failed ({status})") }
    }

    fn start(&self, arguments: &Value, log: &File) -> Result<process::Child> {
        let text = |name| arguments.get(name).as_str().unwrap_or_default();
        let written: Vec<&str> = arguments.get("interpreter").members().filter_map(Value::as_str).collect();
        let interpreter = if written.is_empty() { DEFAULT_INTERPRETER.to_vec() } else { written };
        let (program, flags) = interpreter.split_first().ok_or_else(|| error!("there is no interpreter"))?;
        let environment = arguments.get("environment").entries().into_iter().flatten();
        let mut command = process::Command::new(program);
        command.args(flags).arg(text("command")).current_dir(self.folder.join(text("working_dir")));
        command.envs(environment.filter_map(|(name, value)| Some((name, value.as_str()?))));
        let copy_of_log = || log.try_clone().at("cannot keep its output");
        command.stdin(Stdio::null()).stdout(copy_of_log()?).stderr(copy_of_log()?);
        command.spawn().at("cannot start its interpreter")
    }
}
