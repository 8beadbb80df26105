//! Why a saved plan could not be read. No message repeats a value from the file.

use super::archive::ArchiveError;
use crate::address::AddressError;
use crate::value::ValueError;

const ASK_THE_ENGINE: &str =
    "put the engine that wrote it on PATH, or give plangate the output of `terraform show -json tfplan`";

#[derive(Debug, thiserror::Error)]
pub enum SavedPlanError {
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error("this saved plan is damaged: {0}; run `terraform plan -out` again")]
    Damaged(&'static str),
    #[error(transparent)]
    Value(#[from] ValueError),
    #[error("this saved plan has {0}, which this version of plangate does not know; {ASK_THE_ENGINE}")]
    Unknown(Unknown),
    #[error("this saved plan was written by an engine older than Terraform 1.3; {ASK_THE_ENGINE}")]
    TooOld,
    #[error("this saved plan has {0}, which is more than plangate reads itself; {ASK_THE_ENGINE}")]
    PastLimit(&'static str),
    #[error("the sources inside this saved plan cannot be read ({0}); {ASK_THE_ENGINE}")]
    Sources(String),
}

/// Something that a later engine may write, and that is never guessed at.
#[derive(Debug, thiserror::Error)]
pub enum Unknown {
    #[error("format version {0}")]
    Format(u64),
    #[error("an engine version that is not 1.x")]
    Engine,
    #[error("a lock file that names another engine or none")]
    Writer,
    #[error("state version {0}")]
    State(u64),
    #[error("an action with the number {0}")]
    Action(u64),
    #[error("a planning mode with the number {0}")]
    Mode(u64),
    #[error("a check status with the number {0}")]
    CheckStatus(u64),
}

impl SavedPlanError {
    /// Whether the file may well be sound, so that the engine's `show -json` is worth trying.
    pub fn engine_may_read_it(&self) -> bool {
        matches!(self, Self::Unknown(_) | Self::TooOld | Self::PastLimit(_) | Self::Sources(_))
    }
}

impl From<Unknown> for SavedPlanError {
    fn from(unknown: Unknown) -> Self {
        Self::Unknown(unknown)
    }
}

impl From<prost::DecodeError> for SavedPlanError {
    fn from(_: prost::DecodeError) -> Self {
        Self::Damaged("its `tfplan` is not valid protobuf")
    }
}

impl From<AddressError> for SavedPlanError {
    fn from(_: AddressError) -> Self {
        Self::Damaged("an address is not valid")
    }
}
