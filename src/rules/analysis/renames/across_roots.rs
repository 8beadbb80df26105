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

/// A deleted object and the created one that it is, each with the position of its plan.
pub struct MoveBetweenRoots<'l> {
    pub from_plan: usize,
    pub deleted: &'l Leftover,
    pub to_plan: usize,
    pub created: &'l Leftover,
}

pub fn moves_between_roots<'l>(plans: &[&'l [Leftover]]) -> Vec<MoveBetweenRoots<'l>> {
    let mut created_by_name: HashMap<u64, Vec<(usize, &Leftover)>> = HashMap::new();
    for (to_plan, &leftovers) in plans.iter().enumerate() {
        for created in leftovers.iter().filter(|leftover| leftover.object_id.is_none()) {
            created_by_name.entry(created.name).or_default().push((to_plan, created));
        }
    }
    let mut moves = Vec::new();
    for (from_plan, &leftovers) in plans.iter().enumerate() {
        for deleted in leftovers.iter().filter(|leftover| leftover.object_id.is_some()) {
            let Some(namesakes) = created_by_name.get_mut(&deleted.name) else { continue };
            let fits = |(to_plan, created): &(usize, &Leftover)| *to_plan != from_plan && deleted.becomes(created);
            let Some(position) = namesakes.iter().take(MOST_NAMESAKES).position(fits) else { continue };
            let (to_plan, created) = namesakes.swap_remove(position);
            moves.push(MoveBetweenRoots { from_plan, deleted, to_plan, created });
        }
    }
    moves
}
