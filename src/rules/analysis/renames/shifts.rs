//! Finds `count` lists in which instances take over their neighbours' values.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::likeness::loose;
use crate::address::{Address, Key};
use crate::plan::{Action, Change, ChangeId, Plan};

pub struct Shift {
    /// The lowest instance whose value is no longer its own.
    pub first: ChangeId,
    /// An attribute whose value passes from the instance `giver` to the instance `taker`.
    pub attribute: String,
    pub giver: ChangeId,
    pub taker: ChangeId,
    /// Every instance that changes from `first` on.
    pub affected: Vec<ChangeId>,
}

pub fn find(plan: &Plan<'_>) -> Vec<Shift> {
    let mut lists: BTreeMap<Address, Vec<&Change<'_>>> = BTreeMap::new();
    for change in plan.changed().filter(|change| change.deposed.is_none()) {
        for list in lists_of(&change.address) {
            lists.entry(list).or_default().push(change);
        }
    }
    let mut shifts: Vec<_> = lists.values().filter_map(|instances| shift_in(instances)).collect();
    shifts.sort_by_key(|shift| shift.first);
    shifts.dedup_by_key(|shift| shift.first);
    shifts
}

/// The address with one of its indexes blanked, for each of them: the resource's own, and any counted module's.
fn lists_of(address: &Address) -> impl Iterator<Item = Address> {
    let keys = address.module.0.iter().map(|step| &step.key).chain([&address.key]);
    keys.enumerate().filter(|(_, key)| matches!(key, Some(Key::Index(_)))).map(|(position, _)| {
        let mut list = address.clone();
        match list.module.0.get_mut(position) {
            Some(module) => module.key = Some(Key::Any),
            None => list.key = Some(Key::Any),
        }
        list
    })
}

fn is_rewritten(change: &Change<'_>) -> bool {
    change.action == Action::Update || change.action.replaces()
}

/// The attributes that an update or a replacement sets to a known value other than the old one.
fn rewritten_attributes<'c>(change: &'c Change<'_>) -> impl Iterator<Item = &'c str> {
    let attributes = change.changed_attributes().filter(|(_, old, new)| !new.has_unknown() && loose(old) != loose(new));
    attributes.map(|(name, ..)| name)
}

fn shift_in(instances: &[&Change<'_>]) -> Option<Shift> {
    let rewritten: Vec<_> = instances.iter().filter(|change| instances.len() > 1 && is_rewritten(change)).collect();
    let attributes: BTreeSet<_> = rewritten.iter().flat_map(|change| rewritten_attributes(change)).collect();
    let length_changes = rewritten.len() < instances.len();
    let passes = attributes.into_iter().filter_map(|attribute| {
        let passes = passes_of(instances, attribute);
        // With the length unchanged, one value that happens to equal a neighbour's old one is no shift.
        let is_shift = length_changes || passes.len() >= 2 && passes.len() + 1 >= rewritten.len();
        let (giver, taker) =
            passes.into_iter().min_by_key(|(giver, taker)| giver.id.min(taker.id)).filter(|_| is_shift)?;
        Some((giver.id.min(taker.id), attribute, giver.id, taker.id))
    });
    let (first, attribute, giver, taker) =
        passes.min_by_key(|(first, attribute, ..)| (*first, *attribute != "name"))?;
    let affected = instances.iter().map(|change| change.id).filter(|id| *id >= first).collect();
    Some(Shift { first, attribute: attribute.to_owned(), giver, taker, affected })
}

/// Each instance that gives up a value only it had, with the instance that gets it.
fn passes_of<'r, 'a>(instances: &[&'r Change<'a>], attribute: &str) -> Vec<(&'r Change<'a>, &'r Change<'a>)> {
    let old = |change: &Change<'_>| loose(change.before().get(attribute));
    let new = |change: &Change<'_>| loose(change.after().get(attribute));
    let mut owners: HashMap<u64, Option<&Change<'_>>> = HashMap::new();
    for change in instances.iter().filter(|change| old(change) != 0) {
        owners.entry(old(change)).and_modify(|owner| *owner = None).or_insert(Some(change));
    }
    let passes = instances.iter().filter_map(|&taker| {
        let giver = owners.get(&new(taker)).copied().flatten()?;
        Some((giver, taker))
    });
    let is_given_up = |giver: &Change<'_>| new(giver) != old(giver);
    // Whatever else changes in the taker must come from the giver too, or be an edit that is new to both.
    let rest_follows = |giver: &Change<'_>, taker: &Change<'_>| {
        let follows = |name: &str| {
            [taker.after(), taker.before()].iter().any(|side| loose(side.get(name)) == loose(giver.before().get(name)))
        };
        !is_rewritten(taker)
            || rewritten_attributes(taker).filter(|name| !super::likeness::is_cosmetic(name)).all(follows)
    };
    passes.filter(|(giver, taker)| is_given_up(giver) && rest_follows(giver, taker)).collect()
}
