//! Tells whether a saved plan and a JSON plan with unrelated names are one plan.

use std::path::Path;

use super::Opened;
use super::kind::FileKind;
use crate::formats::saved_plan::SavedPlan;
use crate::os::files;
use crate::plan::{LARGEST_PLAN, Plan};
use crate::value::{Order, hash_of};

/// Equal for files that hold the same changes, planned at the same time. `None` if it takes an engine to tell.
#[derive(PartialEq, Eq, Hash)]
pub struct Likeness(u64);

impl Likeness {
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
        let plans: Option<Vec<_>> = opened.plans("").map(|(_, plan)| Some(hash_of_plan(&plan.ok()?))).collect();
        Some(Self(hash_of(plans?)))
    }
}

fn hash_of_plan(plan: &Plan<'_>) -> u64 {
    let changes = plan.changes.iter().map(|change| {
        let sides = [change.before(), change.after()].map(|side| side.meaning(Order::Ignored));
        hash_of((&change.address, change.action.name(), sides))
    });
    hash_of((&plan.timestamp, plan.errored, changes.collect::<Vec<_>>()))
}
