//! The command line: exit codes, the files that it writes, and the commands that have no folder of their own.

mod exit_codes;
mod overwrites;
mod report;
pub mod roots;
