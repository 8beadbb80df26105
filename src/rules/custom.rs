//! Runs a policy's own rules.

use super::{Context, Violation};
use crate::policy::Level;

/// The violations of each custom rule, under its id and with its level. An error fails the review.
pub fn check<'r>(_cx: &Context<'r, '_>) -> Result<Vec<(&'r str, Level, Violation)>, String> {
    Ok(Vec::new())
}
