//! What a plan is asked to do.

use std::path::PathBuf;

use crate::address::Address;
use crate::engine::evaluate::Assignment;
use crate::engine::plan::Goal;
use crate::engine::state::Slot;
use crate::engine::target::Target;
use crate::os::signals::Cancellation;

pub const DEFAULT_PARALLELISM: usize = 10;

#[derive(Clone)]
pub struct PlanOptions {
    pub goal: Goal,
    pub refresh: bool,
    /// Leaves what cannot be planned yet for a later plan, where it would otherwise be an error.
    pub allow_deferral: bool,
    pub targets: Vec<Target>,
    pub replace: Vec<Address>,
    pub assignments: Vec<Assignment>,
    /// Relative to the configuration's folder. Absent means the state's root, or else that folder.
    pub root: Option<PathBuf>,
    pub parallelism: usize,
    /// In place of the one that is selected in the folder.
    pub workspace: Option<String>,
    pub cancellation: Cancellation,
    /// Told of each object that a plugin is about to read.
    pub progress: Option<fn(&Slot)>,
}

impl Default for PlanOptions {
    fn default() -> Self {
        Self {
            goal: Goal::Normal,
            refresh: true,
            allow_deferral: false,
            targets: Vec::new(),
            replace: Vec::new(),
            assignments: Vec::new(),
            root: None,
            parallelism: DEFAULT_PARALLELISM,
            cancellation: Cancellation::default(),
            workspace: None,
            progress: None,
        }
    }
}
