//! The binary plans that Terraform and OpenTofu save, as far as the engine itself must show or apply them.

mod apply;
mod show;

use std::io::{self, Write};

use tempfile::NamedTempFile;

use crate::formats::saved_plan::archive;
pub use apply::apply;
pub use show::{ShowError, engine_for, show_json};

/// Whether these bytes are a zip, or OpenTofu's encrypted envelope around one.
pub fn is_saved_plan(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(4096)];
    archive::is_zip(start)
        || (start.starts_with(b"{\"meta\"") && memchr::memmem::find(start, b"\"encrypted_data\"").is_some())
}

/// A file that only this user can read, so that the engine gets the very bytes that we did, wherever they came from.
fn private_copy(saved_plan: &[u8]) -> io::Result<NamedTempFile> {
    let mut copy = NamedTempFile::new()?;
    copy.write_all(saved_plan)?;
    Ok(copy)
}
