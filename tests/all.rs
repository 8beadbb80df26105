//! All the tests that run the real binary, as one program, which is built and linked once.
//!
//! Give a folder's name to run a part of them, as in `cargo test losses::`.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test fails by panicking")]

mod catalogue;
mod causes;
mod docs;
mod drift;
mod engine;
mod gate;
mod losses;
mod monorepo;
mod pipeline;
mod policy;
mod receipts;
mod saved_plans;
mod secrets;
mod security;
mod support;
