//! Standard output and standard error. Reports go to the first, progress and errors to the second.

use std::fmt::Display;
use std::io::{self, Write};

use super::Failure;
use crate::render::defuse_log_commands;
use crate::value::Redactor;

/// Writes to standard output, without colour when that is not a terminal or `NO_COLOR` is set.
///
/// A reader that has gone away, as `head` does, is no failure: the exit code still carries the verdict.
pub fn print(text: &str) -> Result<(), Failure> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes lines to standard error, with nothing in them that a terminal or a CI runner would act on.
pub fn note(message: impl Display) {
    let lines: String = message.to_string().lines().map(|line| format!("{}\n", Redactor::without_plan(line))).collect();
    // There is nowhere left to report a failure to write here.
    let _ = io::stderr().write_all(defuse_log_commands(lines).as_bytes());
}
