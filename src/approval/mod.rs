//! Approvals: which findings the right people have accepted in the pull request. No I/O and no clock.
//!
//! [`decide`] takes the reports, the trusted policy and the forge's [`Facts`], and gives the [`Approvals`] file. That
//! file then settles a report or a receipt without the forge.

mod commands;
mod decide;
mod facts;
mod file;
mod roster;

pub use commands::may_hold_command;
pub use decide::{decide, teams_needed};
pub use facts::{Comment, Facts, Integrity, Review, ReviewState};
pub use file::Approvals;
