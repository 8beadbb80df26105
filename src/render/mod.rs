//! Reports in every format.

mod log_commands;

pub use log_commands::defuse_log_commands;
