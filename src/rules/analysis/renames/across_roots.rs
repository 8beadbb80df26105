//! Notices an object that one root deletes and another creates, from what is kept of each plan once it is dropped.

use std::collections::HashMap;

use super::Renames;
use super::likeness;
use crate::address::Address;
use crate::plan::{Action, Change, ChangeId, Plan};
use crate::value::{AttrPath, Redactor, Shown, Text, Value, hash_of};

/// How many namesakes in other roots an object is compared with.
const MOST_NAMESAKES: usize = 8;

/// A named object that is deleted or created, and has no partner in its own plan.
pub struct Leftover {
    pub id: ChangeId,
    pub address: Address,
    pub shown: Text,
    /// The id to import it by; only a deleted object has one.
    pub object_id: Option<Shown>,
    name: u64,
    /// Hashes of each known attribute's name and value, sorted.
    attributes: Vec<(u64, u64)>,
}

impl Renames {
    pub fn leftovers(&self, plan: &Plan<'_>, redactor: &Redactor) -> Vec<Leftover> {
        let alone = plan.changed().filter(|change| change.deposed.is_none() && self.pair(change).is_none());
        alone.filter_map(|change| Leftover::of(change, redactor)).collect()
    }
}

impl Leftover {
    fn of(change: &Change<'_>, redactor: &Redactor) -> Option<Self> {
        let object = match change.action {
            Action::Delete => change.before(),
            Action::Create => change.after(),
            _ => return None,
        };
        let name = hash_of((likeness::kind(change.type_name()), likeness::name(object)?));
        let counts = |(name, value): &(&str, &Value<'_>)| {
            !value.is_zero() && !value.has_unknown() && !likeness::is_cosmetic(name)
        };
        let mut attributes: Vec<_> =
            object.entries().filter(counts).map(|(name, value)| (hash_of(name), likeness::loose(value))).collect();
        attributes.sort_unstable();
        Some(Self {
            id: change.id,
            address: change.address.clone(),
            shown: redactor.text(&change.address),
            object_id: (change.action == Action::Delete)
                .then(|| redactor.show(&AttrPath::attribute("id"), object.get("id"))),
            name,
            attributes,
        })
    }

    fn becomes(&self, created: &Self) -> bool {
        created.attributes.iter().all(|attribute| self.attributes.binary_search(attribute).is_ok())
    }
}

/// Each deleted object with the created one that it is, both under their plan's position.
pub fn moves_between_roots<'l>(plans: &[&'l [Leftover]]) -> Vec<[(usize, &'l Leftover); 2]> {
    let all = || {
        plans.iter().enumerate().flat_map(|(plan, leftovers)| leftovers.iter().map(move |leftover| (plan, leftover)))
    };
    let mut created: HashMap<u64, Vec<(usize, &Leftover)>> = HashMap::new();
    all()
        .filter(|(_, found)| found.object_id.is_none())
        .for_each(|found| created.entry(found.1.name).or_default().push(found));
    let partner = |(plan, deleted): (usize, &'l Leftover)| {
        let namesakes = created.get_mut(&deleted.name)?;
        let fits = |(other, created): &(usize, &Leftover)| *other != plan && deleted.becomes(created);
        let position = namesakes.iter().take(MOST_NAMESAKES).position(fits)?;
        Some([(plan, deleted), namesakes.swap_remove(position)])
    };
    all().filter(|(_, found)| found.object_id.is_some()).filter_map(partner).collect()
}
