//! A provider for tests, `plangate/fake`, which speaks protocol 6 and does on request what real ones seldom do.
//!
//! It keeps its objects, and a log of the calls to it, in `.fake` in its working folder. Terraform and OpenTofu can run
//! it when `TF_DISABLE_PLUGIN_TLS` is set.
#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout, clippy::print_stderr, reason = "it serves tests")]

mod calls;
mod objects;
mod schemas;
mod server;
mod values;
#[allow(dead_code, reason = "a server uses fewer fields than a client")]
#[path = "../../../../src/engine/provider/plugin/wire/mod.rs"]
mod wire;

use std::fs::{self, File};
use std::io::Write;

fn main() {
    log(&format!("start {}", std::process::id()));
    server::serve();
}

fn log(line: &str) {
    fs::create_dir_all(".fake").unwrap();
    let mut log = File::options().create(true).append(true).open(".fake/calls").unwrap();
    log.write_all(format!("{line}\n").as_bytes()).unwrap();
}
