//! Objects of well-known modules that every fresh checkout makes again, although nobody changed anything.

use serde::Deserialize;

use super::Table;
use crate::address::Address;
use crate::plan::{Action, Change, Plan};
use crate::policy::attributes::AttributePattern;
use crate::value::{AttrPath, Value, diff};

pub(super) const REBUILDS: Table<Rebuild> = Table::under("rebuilds");

/// One such resource block, in whichever module holds it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rebuild {
    name: String,
    /// Attributes that the module sets, which tell its block from a namesake.
    sets: Vec<String>,
    /// Attributes that differ from one checkout to the next.
    #[serde(default)]
    volatile: Vec<AttributePattern>,
    /// What the command of its provisioner is computed from, if it has one.
    runs: Option<String>,
}

impl Rebuild {
    pub fn of(address: &Address, object: &Value<'_>) -> Option<&'static Self> {
        if address.module.0.is_empty() {
            return None;
        }
        let is_set = |path: &String| object.select(path).iter().any(|value| !value.is_empty());
        let of_type = REBUILDS.about(&address.type_name);
        of_type.into_iter().find(|known| known.name == address.name && known.sets.iter().all(is_set))
    }

    pub fn is_volatile(&self, path: &AttrPath) -> bool {
        self.volatile.iter().any(|pattern| pattern.covers(path))
    }

    fn runs_only_its_own_command(&self, plan: &Plan<'_>, address: &Address) -> bool {
        let Some(block) = plan.configuration.resource(address) else { return true };
        block.meta_arguments().provisioners.open().items().iter().all(|provisioner| {
            let references = provisioner.get("expressions").get("command").get("references").items();
            self.runs.as_deref().is_some_and(|own| references.iter().any(|found| found.as_str() == Some(own)))
        })
    }
}

/// Whether this change only makes a well-known object again, as the state has it.
pub fn is_routine_rebuild(plan: &Plan<'_>, change: &Change<'_>) -> bool {
    let stored = match change.action {
        _ if change.is_import() || change.previous_address.is_some() => None,
        Action::Create => plan.before_refresh(&change.address),
        Action::Replace(_) => Some(change.before()),
        _ => None,
    };
    let Some(stored) = stored else { return false };
    let Some(rebuild) = Rebuild::of(&change.address, change.after()) else { return false };
    let is_known = |path: &String| !change.after().select(path).iter().any(|value| value.has_unknown());
    let differences = diff(stored, change.after(), &|_, _| false);
    rebuild.sets.iter().all(is_known)
        && differences.iter().all(|found| found.after.is_unknown() || rebuild.is_volatile(&found.path))
        && rebuild.runs_only_its_own_command(plan, &change.address)
}
