//! What becomes of findings once the rules have raised them.

mod silenced;
pub mod waivers;
