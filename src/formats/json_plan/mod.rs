//! The output of `show -json`: finding it in a text or a stream, and parsing it into parts whose values stay raw.

pub mod configuration;
mod documents;
mod error;
mod grammar;
mod json_error;
mod long_parts;
mod parser;
mod recognise;
mod repeats;
pub mod sides;
pub mod state;
mod store;
mod window;
pub mod wire;

pub use documents::{LARGEST_PLAN, count_plan_keys, is_plan_text, read_documents};
pub use error::PlanError;
pub use long_parts::{EntryBatch, EntryList, Share};
pub use recognise::mentions_changes;
pub use store::Store;
pub use window::{Pieces, Window};
