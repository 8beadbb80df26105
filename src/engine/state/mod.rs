//! The state: which real objects the engine owns, and how that knowledge survives crashes and other runs.

mod details;
mod edit;
mod journal;
mod lock;
mod main_json;
mod store;
mod terraform;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub use details::{Details, Form};
pub use journal::{Journal, Record, Write};
pub use main_json::{OWN_FILES, exists};
pub use store::{Store, force_unlock, local_file, read, read_with_notes};
pub(super) use terraform::read_outputs;
pub use terraform::read_workspace;

pub use super::backend::workspace;

use super::provider::RootedPath;
use crate::address::Address;
use crate::lang::value::Value;

/// How the note on a killed apply begins.
const UNFINISHED: &str = "the last apply did not finish; what it had done";
/// How many applied plans are remembered, to tell a second use from a stale plan.
const PLANS_REMEMBERED: usize = 16;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct State {
    /// Names one history of states. Empty until the engine first writes the file.
    pub lineage: String,
    pub serial: u64,
    /// `--root` as it was given, when the objects are not under the configuration's folder.
    pub root: Option<PathBuf>,
    pub objects: BTreeMap<Slot, Object>,
    pub outputs: BTreeMap<String, OutputValue>,
    /// Directories that no resource declares, made to hold a managed path and removed with the last one.
    pub made_directories: BTreeSet<RootedPath>,
    /// The digests of the latest plans that changed this state.
    pub applied_plans: Vec<String>,
    /// The fields of a version 4 state that the engine only carries along, `check_results` among them.
    pub carried: Carried,
}

/// JSON fields that the engine has no use for, and must not lose.
pub type Carried = crate::formats::state_v4::Fields;

/// Where an object is in the state.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot {
    pub address: Address,
    /// The key of an old object that `create_before_destroy` has replaced and not yet deleted.
    pub deposed: Option<String>,
}

impl From<Address> for Slot {
    fn from(address: Address) -> Self {
        Self { address, deposed: None }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)?;
        self.deposed.iter().try_for_each(|key| write!(f, " (deposed object {key})"))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Object {
    pub attrs: Value,
    pub schema_version: u64,
    /// The resource blocks that it depends on, for ordering its delete once its own block is gone. Terraform's state
    /// lists them all, and that of a `main.json` only the nearest.
    pub dependencies: Arc<[Address]>,
    pub create_before_destroy: bool,
    /// Its creation went wrong, so the next plan replaces it.
    pub tainted: bool,
    pub applied: Option<Arc<Stamp>>,
    /// `None` for an object of a `main.json`.
    pub terraform: Option<Arc<Details>>,
}

/// The apply that last wrote an object.
#[derive(Debug, Clone, PartialEq)]
pub struct Stamp {
    pub serial: u64,
    pub time: String,
    /// The plan's SHA-256 digest.
    pub plan: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct OutputValue {
    pub value: Value,
    pub sensitive: bool,
}

impl State {
    pub fn live(&self, address: &Address) -> Option<&Object> {
        self.objects.get(&address.clone().into())
    }

    /// What a reference to the instance sees: unknown while it has no object.
    pub fn attrs_or_unknown(&self, address: &Address) -> Value {
        self.live(address).map_or_else(Value::unknown, |object| object.attrs.clone())
    }

    /// Makes this the next state of a lineage, changed by the plan with this digest if there is one.
    fn succeed(&mut self, serial: u64, lineage: &str, plan: Option<&str>) {
        self.serial = serial;
        lineage.clone_into(&mut self.lineage);
        self.applied_plans.extend(plan.map(str::to_owned));
        self.applied_plans.drain(..self.applied_plans.len().saturating_sub(PLANS_REMEMBERED));
    }
}
