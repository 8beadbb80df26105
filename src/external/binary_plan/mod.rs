//! The binary plans that Terraform and OpenTofu save, as far as the engine itself must show or apply them.

mod apply;
mod show;

use std::io::{self, Write};

use tempfile::NamedTempFile;

pub use apply::apply;
pub use show::{ShowError, engine_for, show_json};

/// A file that only this user can read, so that the engine gets the very bytes that we did, wherever they came from.
fn private_copy(saved_plan: &[u8]) -> io::Result<NamedTempFile> {
    let mut copy = NamedTempFile::new()?;
    copy.write_all(saved_plan)?;
    Ok(copy)
}
