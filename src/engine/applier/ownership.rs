//! Who holds each path during an apply. This is what keeps the engine off files that it does not own.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::address::Address;
use crate::engine::plan::Plan;
use crate::engine::provider::{Providers, Root, RootedPath};
use crate::engine::state::State;
use crate::lang::error::{Result, fail};
use crate::lang::value::Value;

#[derive(Default)]
struct Holders {
    /// The object that keeps the path after this apply.
    staying: Option<Address>,
    /// How many objects on the path are still to be deleted.
    leaving: usize,
}

pub struct Ownership<'a> {
    root: &'a Root,
    held: BTreeMap<RootedPath, Holders>,
}

impl<'a> Ownership<'a> {
    pub fn new(providers: &'a Providers, state: &State, plan: &Plan) -> Self {
        let deleted: HashSet<_> = plan.changes.iter().filter(|it| it.action.destroys()).map(|it| &it.slot).collect();
        let mut held: BTreeMap<RootedPath, Holders> = BTreeMap::new();
        for (slot, object) in &state.objects {
            let Some(place) = providers.place_of(&slot.address, &object.attrs) else { continue };
            let holders = held.entry(place).or_default();
            if deleted.contains(slot) || slot.deposed.is_some() {
                holders.leaving += 1;
            } else {
                holders.staying = Some(slot.address.clone());
            }
        }
        Self { root: &providers.root, held }
    }

    /// Takes `place` for a new object if it is free, or ours to overwrite. `path` is how to show it.
    pub fn take(
        &mut self,
        place: &RootedPath,
        address: &Address,
        path: &Value,
        made: &BTreeSet<RootedPath>,
    ) -> Result<()> {
        match self.held.get(place) {
            Some(Holders { staying: Some(other), .. }) => fail!("{other} has the same path; give each its own"),
            None if self.root.look(place)?.is_some_and(|found| !(found.is_dir() && made.contains(place))) => fail!(
                "{path} already exists and the state does not own it; move it away, or adopt it with \
                 \"import\": [{{\"to\": {}, \"id\": {path}}}]",
                serde_json::Value::from(address.to_string())
            ),
            _ => {}
        }
        self.held.entry(place.clone()).or_default().staying = Some(address.clone());
        Ok(())
    }

    /// Undoes [`Self::take`].
    pub fn give_back(&mut self, place: &RootedPath) {
        self.change(place, |holders| holders.staying = None);
    }

    /// Notes that an object on `place` has been deleted.
    pub fn leave(&mut self, place: &RootedPath) {
        self.change(place, |holders| holders.leaving = holders.leaving.saturating_sub(1));
    }

    fn change(&mut self, place: &RootedPath, change: impl FnOnce(&mut Holders)) {
        let mut holders = self.held.remove(place).unwrap_or_default();
        change(&mut holders);
        if holders.staying.is_some() || holders.leaving > 0 {
            self.held.insert(place.clone(), holders);
        }
    }

    /// Whether another object is on `place`, so that deleting one must leave what is there.
    pub fn is_shared(&self, place: &RootedPath) -> bool {
        self.held.get(place).is_some_and(|holders| holders.staying.is_some() || holders.leaving > 1)
    }

    pub fn has_contents(&self, place: &RootedPath) -> bool {
        self.held.range(place.inside()).next().is_some()
    }

    /// The directories that writing to `place` will make.
    pub fn missing_parents(&self, place: &RootedPath) -> Vec<RootedPath> {
        place.parents().take_while(|parent| matches!(self.root.look(parent), Ok(None))).collect()
    }

    /// Removes the directories that were made only to hold something and now are empty, innermost first.
    pub fn tidy(&self, made: &mut BTreeSet<RootedPath>) {
        for place in std::mem::take(made).into_iter().rev().filter(|place| !self.held.contains_key(place)) {
            if self.has_contents(&place) {
                made.insert(place);
            } else if let Ok(path) = self.root.resolve(&place) {
                // One that holds someone else's files stays, and stops being ours.
                let _ = std::fs::remove_dir(path);
            }
        }
    }
}
