//! What a plan file's bytes say that its JSON does not: its digest, and the state that it was made from.

use crate::cli::Failure;
use crate::cli::inputs::InputFile;
use crate::engine::saved_plan;
use crate::formats::saved_plan::archive;
use crate::input::{FileBody, FileKind};
use crate::receipt::{FileHash, PlanFacts, StateMark};
use crate::value::Redactor;

pub struct Identity {
    hash: FileHash,
    /// `None` for a JSON plan, a remote plan, and one that OpenTofu has encrypted.
    state: Option<Result<StateMark, String>>,
    names_root: bool,
}

impl Identity {
    pub fn of(file: &InputFile<'_>) -> Self {
        match &file.body {
            FileBody::Bytes(bytes) => Self::of_bytes(bytes, file.names_root),
            FileBody::Text(text) => {
                Self { hash: FileHash::from_sha256(text.sha256), state: None, names_root: file.names_root }
            }
        }
    }

    pub fn of_bytes(bytes: &[u8], names_root: bool) -> Self {
        Self { hash: FileHash::of(bytes), state: state_of(bytes), names_root }
    }

    pub fn is_saved_plan(&self) -> bool {
        self.state.is_some()
    }

    /// For a saved plan that will be trusted, and so must say where it comes from.
    pub fn facts(&self) -> Result<PlanFacts<'_>, Failure> {
        match &self.state {
            Some(Err(why)) => Err(Failure::new(why)),
            _ => Ok(self.known_facts()),
        }
    }

    pub fn known_facts(&self) -> PlanFacts<'_> {
        let state = self.state.as_ref().and_then(|state| state.as_ref().ok());
        PlanFacts { hash: &self.hash, state, names_root: self.names_root }
    }
}

fn state_of(bytes: &[u8]) -> Option<Result<StateMark, String>> {
    let mark = |lineage: String, serial| StateMark { lineage: Redactor::without_plan(lineage), serial };
    match FileKind::of(bytes) {
        FileKind::BuiltInPlan => {
            let export = saved_plan::export(bytes).map_err(|error| error.to_string());
            Some(export.map(|export| mark(export.lineage, export.serial)))
        }
        FileKind::Zip => {
            let header = archive::state_header(bytes).map_err(|error| error.to_string());
            Some(header.map(|state| mark(state.lineage, state.serial)))
        }
        _ => None,
    }
}
