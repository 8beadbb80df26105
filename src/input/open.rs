//! Turns a plan file of any kind into its JSON plans.

use std::path::Path;

use super::{FileKind, InputError, saved, text};
use crate::engine::saved_plan;
use crate::formats::saved_plan::SavedPlan;
use crate::plan::{Plan, PlanError, read_plans, read_shown_plans};

/// A plan file whose JSON is at hand, and not yet parsed.
pub enum Opened {
    /// The file's own text, which may have been through other hands.
    Text(String),
    /// What an engine showed of a saved plan.
    Shown(String),
    Saved(Box<SavedPlan>),
}

impl Opened {
    /// `engine` is the value of `--engine`, and `dir` the folder in which an engine would run.
    pub fn new(bytes: Vec<u8>, engine: Option<&Path>, dir: &Path) -> Result<Self, InputError> {
        match FileKind::of(&bytes) {
            FileKind::BuiltInPlan => saved_plan::export(&bytes).map(Self::of_built_in).map_err(InputError::new),
            FileKind::Zip => {
                refuse_joined(&bytes)?;
                saved::open_zip(&bytes, engine, dir)
            }
            FileKind::EncryptedPlan => saved::open_encrypted(&bytes, engine, dir),
            FileKind::RemotePlan => saved::open_remote(&bytes, engine, dir),
            FileKind::Gzip => Err(InputError::new("this file is compressed; unpack it first, as with `gunzip`")),
            FileKind::Binary | FileKind::Text => text::decode(bytes).map(Self::Text),
        }
    }

    pub fn of_built_in(plan: saved_plan::Export) -> Self {
        plan.with_sources().map_or_else(Self::Shown, |saved| Self::Saved(Box::new(saved)))
    }

    /// The plans in a file called `name`, numbered `name#1`, `name#2` if there are several. There is at least one.
    pub fn plans(&self, name: &str) -> impl Iterator<Item = (String, Result<Plan<'_>, PlanError>)> {
        let mut plans = match self {
            Self::Text(text) => read_plans(text),
            Self::Shown(json) => read_shown_plans(json),
            Self::Saved(saved) => read_shown_plans(&saved.json),
        };
        if let (Self::Saved(saved), [Ok(plan)]) = (self, plans.as_mut_slice()) {
            plan.saved = Some(saved);
        }
        numbered(name, plans)
    }
}

/// Gives each plan of a file its name.
pub(super) fn numbered<T>(name: &str, plans: Vec<T>) -> impl Iterator<Item = (String, T)> {
    let several = plans.len() > 1;
    (1..).map(move |number| if several { format!("{name}#{number}") } else { name.to_owned() }).zip(plans)
}

/// A zip is read from its end, so every reader overlooks what lies before its first member or after its directory.
pub(super) fn refuse_joined(zip: &[u8]) -> Result<(), InputError> {
    const END_RECORD: &[u8] = b"PK\x05\x06";
    const END_RECORD_BYTES: usize = 22;
    // Without that record the zip is cut off, which its reader reports.
    let Some(end) = memchr::memmem::rfind(zip, END_RECORD) else { return Ok(()) };
    let Some((record, after)) = zip[end..].split_first_chunk::<END_RECORD_BYTES>() else { return Ok(()) };
    let number =
        |at: usize| u64::from(u32::from_le_bytes([record[at], record[at + 1], record[at + 2], record[at + 3]]));
    let (directory_size, directory_start) = (number(12), number(16));
    if directory_start + directory_size == end as u64 && after.trim_ascii().is_empty() {
        return Ok(());
    }
    Err(InputError::new(
        "this saved plan is damaged, or joined to another file as by `cat`; give each plan as an argument of its own",
    ))
}
