//! All the tests that run the real binary, as one program, which is built and linked once.
//!
//! The folders mirror `src/`. Give a path to run a part of them, as in `cargo test rules::forget`.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test fails by panicking")]

mod approval;
mod cli;
mod docs;
mod drift;
mod engine;
mod external;
mod forge;
mod input;
mod library;
mod pipeline;
mod plan;
mod policy;
mod receipt;
mod render;
mod review;
mod rules;
mod saved_plans;
mod support;
mod value;
