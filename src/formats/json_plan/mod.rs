//! The output of `show -json`: finding it in a text, and parsing it into parts that borrow from that text.

pub mod configuration;
mod documents;
mod error;
mod parallel;
mod recognise;
pub mod sides;
pub mod state;
pub mod wire;

pub use documents::{LARGEST_PLAN, count_plan_keys, is_plan_text, read_documents};
pub use error::PlanError;
pub use recognise::mentions_changes;
