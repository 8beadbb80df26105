//! Questions about a whole plan that several rules and the report ask.

pub mod causes;
pub mod outside_changes;
pub mod renames;
pub mod scope;
