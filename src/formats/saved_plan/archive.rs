//! The zip that Terraform and OpenTofu save a plan as: its limits, and the state that it was made from.

use std::io::{BufReader, Cursor, Read};

use serde::Deserialize;
use zip::ZipArchive;

use super::SavedPlanError;
use crate::os::files::{self, MIB};

const MOST_MEMBERS: usize = 50_000;
const LARGEST_MEMBER: u64 = 1024 * MIB;
const LARGEST_UNPACKED: u64 = 2048 * MIB;
/// Decoding takes several times a member's size in memory, so a larger one is left to the engine.
const LARGEST_DECODED: u64 = 256 * MIB;
const END_OF_DIRECTORY: &[u8] = b"PK\x05\x06";
const END_OF_DIRECTORY_BYTES: usize = 22;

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
    #[error("this zip is not a saved plan: it has no member `tfplan`; give the file that `terraform plan -out` wrote")]
    NoPlan,
    #[error(
        "this saved plan is cut off (truncated), as by a failed upload or download: its zip has no directory at the \
         end; copy it again, or run `terraform plan -out` again"
    )]
    CutOff,
    #[error(
        "this saved plan is damaged: a file in its zip cannot be unpacked; copy it again as binary, or run \
         `terraform plan -out` again"
    )]
    Corrupt,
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

/// A zip that is within the limits.
pub(super) struct Archive<'b>(ZipArchive<Cursor<&'b [u8]>>);

impl<'b> Archive<'b> {
    pub fn open(bytes: &'b [u8]) -> Result<Self, ArchiveError> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| {
            let end = memchr::memmem::rfind(bytes, END_OF_DIRECTORY);
            let is_whole = end.is_some_and(|end| end + END_OF_DIRECTORY_BYTES <= bytes.len());
            if is_whole { ArchiveError::Corrupt } else { ArchiveError::CutOff }
        })?;
        within_limits(&mut archive)?;
        Ok(Self(archive))
    }

    pub fn names(&self) -> Vec<String> {
        self.0.file_names().flatten().map(String::from).collect()
    }

    pub fn member(&mut self, name: &str) -> Result<Option<Vec<u8>>, SavedPlanError> {
        let Some(position) = self.0.index_for_name(name) else { return Ok(None) };
        let member = self.0.by_index(position).map_err(|_| ArchiveError::Corrupt)?;
        let declared = member.size();
        if declared > LARGEST_DECODED {
            return Err(SavedPlanError::PastLimit("a member of over 256 MiB"));
        }
        // Reading to the end checks the checksum, and a member that holds more than it declares is refused.
        Ok(Some(files::read_stream(member, declared, declared).map_err(|_| ArchiveError::Corrupt)?))
    }
}
