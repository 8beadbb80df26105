//! Talking to the forges: stand-ins for each, and a real Gitea.

pub mod gitea;
pub mod posting;
pub mod stand_in;
