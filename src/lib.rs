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
mod plan;
mod policy;
mod receipt;
mod render;
mod review;
mod rules;
mod source;
mod value;

pub use cli::run;
