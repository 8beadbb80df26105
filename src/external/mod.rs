//! Running other programs.

pub mod git;
