//! The zip that Terraform and OpenTofu save a plan as: its limits, and the state that it was made from.

use std::io::{BufReader, Cursor, Read};

use serde::Deserialize;
use zip::ZipArchive;

use crate::os::files::MIB;

const MOST_MEMBERS: usize = 50_000;
const LARGEST_MEMBER: u64 = 1024 * MIB;
const LARGEST_UNPACKED: u64 = 2048 * MIB;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ArchiveError {
    #[error("this saved plan holds more than the limit of {MOST_MEMBERS} files; split the root module")]
    TooMany,
    #[error(
        "this saved plan unpacks to more than the limit of {} MiB a file or {} MiB in all; split the root module",
        LARGEST_MEMBER / MIB,
        LARGEST_UNPACKED / MIB
    )]
    TooLarge,
    #[error(
        "this zip is damaged or is not a saved plan: it has no readable `tfstate`; run `terraform plan -out` again"
    )]
    NoState,
}

/// Only `tfstate` has these: the JSON plan does not, and `tfstate-prev` has them blank.
#[derive(Deserialize)]
pub struct StateHeader {
    pub lineage: String,
    pub serial: u64,
}

pub fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// Refuses a zip that would unpack to too much. What is no zip at all is left for the engine to explain.
pub fn check_limits(bytes: &[u8]) -> Result<(), ArchiveError> {
    ZipArchive::new(Cursor::new(bytes)).map_or(Ok(()), |mut archive| within_limits(&mut archive))
}

fn within_limits(archive: &mut ZipArchive<Cursor<&[u8]>>) -> Result<(), ArchiveError> {
    if archive.len() > MOST_MEMBERS {
        return Err(ArchiveError::TooMany);
    }
    let mut total = 0_u64;
    for position in 0..archive.len() {
        let size = archive.by_index_raw(position).map_or(0, |member| member.size());
        total = total.saturating_add(size);
        if size > LARGEST_MEMBER || total > LARGEST_UNPACKED {
            return Err(ArchiveError::TooLarge);
        }
    }
    Ok(())
}

pub fn state_header(bytes: &[u8]) -> Result<StateHeader, ArchiveError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| ArchiveError::NoState)?;
    within_limits(&mut archive)?;
    let state = archive.by_name("tfstate").map_err(|_| ArchiveError::NoState)?;
    // A member may hold more than it declares.
    let declared = state.size();
    serde_json::from_reader(BufReader::new(state.take(declared))).map_err(|_| ArchiveError::NoState)
}
