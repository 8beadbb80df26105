//! What the operating system provides: the date, files, random bytes, threads, signals and child processes.

pub mod arena;
pub mod clock;
pub mod encoding;
pub mod files;
pub mod paths;
pub mod process;
pub mod random;
pub mod signals;
pub mod threads;
