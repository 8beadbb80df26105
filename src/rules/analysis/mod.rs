//! Questions about a whole plan that several rules and the report ask.

pub mod causes;
pub mod destructions;
pub mod identity;
pub mod outside_changes;
pub mod relatives;
pub mod removals;
pub mod renames;
pub mod scope;
pub mod settings;
