//! Running other programs.

pub mod binary_plan;
mod diagnostics;
pub mod engines;
pub mod git;
pub mod planner;
pub mod reach;
pub mod roots;
