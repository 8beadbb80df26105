//! Tells whether a saved plan and a JSON plan in one folder are one plan.

use std::path::Path;

use super::Opened;
use super::kind::FileKind;
use crate::formats::saved_plan::SavedPlan;
use crate::os::files;
use crate::plan::{LARGEST_PLAN, Plan};
use crate::value::{Order, hash_of};

/// Equal for files that hold the same changes, planned at the same time.
#[derive(PartialEq, Eq, Hash)]
pub struct Likeness {
    planned_at: Option<String>,
    changes: u64,
}

impl Likeness {
    /// `None` unless the file holds one plan that can be read without an engine.
    pub fn of_file(path: &Path) -> Option<Self> {
        let bytes = files::read(path, LARGEST_PLAN).ok()?;
        let opened = match FileKind::of(&bytes) {
            FileKind::Zip => {
                super::open::refuse_joined(&bytes).ok()?;
                Opened::Saved(Box::new(SavedPlan::open(&bytes).ok()?))
            }
            FileKind::EncryptedPlan | FileKind::RemotePlan => return None,
            _ => Opened::new(bytes, None, Path::new(".")).ok()?,
        };
        let [(_, Ok(plan))] = <[_; 1]>::try_from(opened.plans("").collect::<Vec<_>>()).ok()? else { return None };
        Some(Self { planned_at: plan.timestamp.as_deref().map(str::to_owned), changes: hash_of_changes(&plan) })
    }

    /// Whether the two come from different runs, which planned different changes.
    pub fn contradicts(&self, other: &Self) -> bool {
        let both_have_a_time = self.planned_at.is_some() && other.planned_at.is_some();
        both_have_a_time && self.planned_at != other.planned_at && self.changes != other.changes
    }
}

fn hash_of_changes(plan: &Plan<'_>) -> u64 {
    let changes = plan.changes.iter().filter(|change| change.does_something()).map(|change| {
        let sides = [change.before(), change.after()].map(|side| side.meaning(Order::Ignored));
        hash_of((&change.address, change.action.name(), sides))
    });
    hash_of((plan.errored, changes.collect::<Vec<_>>()))
}
