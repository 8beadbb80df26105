//! The model of a plan, which the rules judge.
//!
//! The model borrows from the plan's text, or from what was kept of a stream.
//! Values of changed objects are opened at once; everything else stays raw
//! until someone asks for it.

mod action;
mod change;
mod entries;
mod lost_changes;
mod read;
mod references;
mod secrets;
mod wrapped;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

pub use action::{Action, Reason, ReplaceOrder};
pub use change::{Change, ChangeId};
pub use configuration::{ConfigModule, Configuration, Raw};
pub use read::{read_plans, read_shown_plans, stream_plans};
pub use references::{Dependency, longest_references};
pub use state::{StateObject, StateObjects};

use crate::address::{Address, Mode};
pub use crate::formats::json_plan::{LARGEST_PLAN, PlanError};
use crate::formats::json_plan::{configuration, sides, state, wire};
use crate::formats::saved_plan::SavedPlan;
use crate::value::{Entries, RawJson, Secrets, Value, code};

/// One plan, from any engine and any format version.
pub struct Plan<'a> {
    pub engine_version: Option<Cow<'a, str>>,
    /// RFC 3339; absent before Terraform 1.5.
    pub timestamp: Option<Cow<'a, str>>,
    /// Every entry, no-ops included, sorted by address and deposed key.
    pub changes: Vec<Change<'a>>,
    /// Stored state against refreshed state, sorted by address. Unfiltered, so mostly noise.
    pub drift: Vec<Change<'a>>,
    pub deferred: Vec<Deferred<'a>>,
    pub outputs: Vec<OutputChange<'a>>,
    pub invocations: Vec<Invocation<'a>>,
    pub failed_checks: Vec<FailedCheck<'a>>,
    /// The state after refresh, moves and imports, data sources included.
    pub state: StateObjects<'a>,
    pub configuration: Configuration<'a>,
    pub errored: bool,
    /// Only Terraform 1.8 and later says.
    pub complete: Option<bool>,
    /// What only a saved plan knows, such as its targets and its sources.
    pub saved: Option<&'a SavedPlan>,
    /// The text that it was read from, unless that was a stream.
    pub json: Option<&'a str>,
    /// The entries that are no no-ops, which in a large plan are few.
    acted_on: Vec<ChangeId>,
    by_type: OnceLock<Vec<Vec<ChangeId>>>,
    applyable: Option<bool>,
    variables: Entries<'a, wire::Variable<'a>>,
    sensitive_outputs: Vec<RawJson<'a>>,
    /// Those of `changes` and `drift`.
    entry_secrets: Secrets,
}

/// A change that the engine put off to a later plan.
pub struct Deferred<'a> {
    pub reason: Cow<'a, str>,
    pub change: Change<'a>,
}

pub struct OutputChange<'a> {
    pub name: Cow<'a, str>,
    pub action: Action,
    pub before: Value<'a>,
    pub after: Value<'a>,
}

/// A provider action that the apply will run, or has put off.
pub struct Invocation<'a> {
    pub address: Cow<'a, str>,
    pub triggered_by: Option<Cow<'a, str>>,
    pub event: Option<Cow<'a, str>>,
    pub arguments: Value<'a>,
    pub deferred: bool,
}

pub struct FailedCheck<'a> {
    pub address: Cow<'a, str>,
    pub messages: Vec<Cow<'a, str>>,
}

impl<'a> Plan<'a> {
    /// How many entries there are to look at, by which work on the plan is worth threads or not.
    pub fn size(&self) -> usize {
        self.changes.len() + self.drift.len()
    }

    /// All that `show -json` prints.
    pub fn whole_json(&self) -> Result<Cow<'a, str>, String> {
        match self.saved {
            Some(saved) => saved.whole_json().map_err(|error| error.to_string()),
            None => self.json.map(Cow::Borrowed).ok_or_else(|| "its text was not kept".to_owned()),
        }
    }

    pub fn change(&self, id: ChangeId) -> &Change<'a> {
        &self.changes[id.0]
    }

    /// The entries of managed objects, no-ops included, with each wrapper given as what it wraps.
    pub fn managed(&self) -> impl Iterator<Item = &Change<'a>> {
        self.changes.iter().filter(|change| change.address.mode == Mode::Managed).map(Change::unwrapped)
    }

    /// [`Self::managed`] in groups, in no order. A group's entries are written as one type, and judged as one type.
    pub fn managed_by_type(&self) -> impl Iterator<Item = impl Iterator<Item = &Change<'a>> + Clone> {
        let groups = self.by_type.get_or_init(|| {
            let mut groups: HashMap<_, Vec<_>, foldhash::fast::RandomState> = HashMap::default();
            for change in self.managed() {
                groups.entry((&change.address.type_name, change.type_name())).or_default().push(change.id);
            }
            groups.into_values().collect()
        });
        groups.iter().map(|group| group.iter().map(|id| self.change(*id).unwrapped()))
    }

    /// The entries of managed objects that the apply acts on.
    pub fn changed(&self) -> impl Iterator<Item = &Change<'a>> {
        let acted_on = self.acted_on.iter().map(|id| self.change(*id));
        acted_on.filter(|change| change.address.mode == Mode::Managed).map(Change::unwrapped)
    }

    /// The value that a variable of the root module was given.
    pub fn variable(&self, name: &str) -> Option<Raw<'a>> {
        self.variables.get(name)?.value.map(Raw::from)
    }

    /// The entry of the live object at `address`.
    pub fn find(&self, address: &Address) -> Option<&Change<'a>> {
        let first = self.changes.partition_point(|change| change.address < *address);
        self.changes.get(first).filter(|change| change.address == *address && change.deposed.is_none())
    }

    /// The stored object at `address`, if the refresh found it changed.
    pub fn before_refresh(&self, address: &Address) -> Option<&Value<'a>> {
        let position = self.drift.binary_search_by(|drifted| drifted.address.cmp(address)).ok()?;
        self.drift.get(position).map(Change::before)
    }

    /// The entries of every instance of the resource that `address` belongs to.
    pub fn instances(&self, address: &Address) -> &[Change<'a>] {
        fn resource(address: &Address) -> impl Ord {
            (&address.module, address.mode, &address.type_name, &address.name)
        }
        let rest = &self.changes[self.changes.partition_point(|c| resource(&c.address) < resource(address))..];
        &rest[..rest.partition_point(|change| resource(&change.address) == resource(address))]
    }

    /// A JSON plan does not record its mode; a refresh-only plan has objects but no entry for any of them.
    pub fn is_refresh_only(&self) -> bool {
        if let Some(saved) = self.saved {
            return saved.is_refresh_only;
        }
        self.changes.is_empty()
            && !self.errored
            && (self.applyable == Some(true) && !self.drift.is_empty()
                || self.state.managed().next().is_some()
                || self.drift.iter().any(|drifted| self.configuration.resource(&drifted.address).is_some()))
    }

    /// Terraform did before 0.14, and counted none of them as a change.
    pub fn lists_every_output_as_new(&self) -> bool {
        self.engine_version.as_ref().is_some_and(|version| version.starts_with("0.12.") || version.starts_with("0.13."))
    }

    /// Whether `plan -detailed-exitcode` gave 2 for this plan.
    pub fn has_changes(&self) -> bool {
        let refreshes = || self.is_refresh_only() && self.drift.iter().any(|drifted| drifted.action != Action::NoOp);
        self.changes.iter().any(Change::does_something)
            || self.invocations.iter().any(|invocation| !invocation.deferred)
            || !self.lists_every_output_as_new() && self.outputs.iter().any(|output| output.action != Action::NoOp)
            || self.applyable.unwrap_or_else(refreshes)
    }
}

impl Invocation<'_> {
    /// Why it runs, as a clause.
    pub fn cause(&self) -> String {
        match (&self.triggered_by, &self.event) {
            (Some(resource), Some(event)) => format!("triggered by {} on {}", code(resource), code(event)),
            (Some(resource), None) => format!("triggered by {}", code(resource)),
            (None, _) => "requested with -invoke".into(),
        }
    }
}
