//! Version 1 of the engine's files: `main.json`, the state, its journal, the lock and the saved plan.
//!
//! Users keep these files, so each has types of its own here, and nothing else in the engine is ever serialised into
//! one. A field may be added if it is left out when empty. None may be renamed, dropped or read in another way.

pub mod journal;
pub mod lock;
pub mod main_json;
pub mod saved_plan;
pub mod state;
mod value;
