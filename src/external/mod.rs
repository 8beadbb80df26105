//! Running other programs.

mod diagnostics;
pub mod engines;
pub mod git;
pub mod planner;
pub mod process;
pub mod roots;
pub mod show;
