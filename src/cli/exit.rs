//! The exit codes, which mean the same for every command, and the error that ends a command.

use std::fmt;
use std::process::ExitCode;

/// Ordered so that the outcome of several plans is the greatest of theirs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Fine,
    /// Changes are pending and allowed, or drift was found.
    Changes,
    /// The gate, or a receipt, said no.
    Refused,
    /// The job could not be done. Usage errors too.
    Failed,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Fine => 0,
            Exit::Failed => 1,
            Exit::Changes => 2,
            Exit::Refused => 3,
        })
    }
}

/// Why a command could not do its job, in words that name the cause and the fix. It may span lines.
#[derive(Debug)]
pub struct Failure(String);

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
