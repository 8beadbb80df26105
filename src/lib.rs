//! A CI gate that reviews Terraform and OpenTofu plans.
#![allow(dead_code, unused_imports, reason = "the layers are being built from the bottom up")]

mod address;
mod cli;
mod drift;
mod encoding;
mod engine;
mod external;
mod files;
mod forge;
mod render;
mod source;
mod value;

pub use cli::run;
