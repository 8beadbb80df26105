//! Running other programs.

pub mod git;
pub mod show;
