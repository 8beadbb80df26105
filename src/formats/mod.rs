//! The files that other programs write, as they write them. What they mean is for the layers below.

pub mod json_plan;
pub mod msgpack;
pub mod saved_plan;
pub mod state_v4;
