//! `state list`, `state mv` and `state rm`: selecting and changing entries without touching any object.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::{Slot, State};
use crate::address::Address;
use crate::engine::moves::relocate;
use crate::engine::target::Target;
use crate::lang::error::{Result, fail};

impl State {
    /// The slots that `targets` cover. A target that covers none is an error.
    pub fn select(&self, targets: &[Target]) -> Result<Vec<Slot>> {
        let set = Target::set(targets.iter().cloned())?;
        let mut used = vec![false; targets.len()];
        let covered =
            |slot: &&Slot| set.covering(&slot.address).into_iter().map(|position| used[position] = true).count() > 0;
        let slots = self.objects.keys().filter(covered).cloned().collect();
        match targets.iter().zip(used).find(|(_, used)| !used) {
            Some((target, _)) => fail!("the state has nothing at {target}; `plangate state list` shows what it has"),
            None => Ok(slots),
        }
    }

    /// Moves everything at `from` to `to`, and returns each old address with its new one.
    pub fn move_objects(&mut self, from: &Target, to: &Target) -> Result<Vec<(Address, Address)>> {
        let to = match (from, to) {
            (Target::Resource(old), Target::Module(module)) => {
                Target::Resource(Address { module: module.clone(), ..old.clone() })
            }
            (Target::Resource(old), Target::Resource(new))
                if (old.mode, &old.type_name) != (new.mode, &new.type_name) =>
            {
                fail!("{from} cannot move to {to}, which has another type")
            }
            (Target::Module(_), Target::Resource(_)) => fail!("a module can move only to a module"),
            _ => to.clone(),
        };
        let mut moves = Vec::new();
        for slot in self.select(std::slice::from_ref(from))? {
            let Some(new) = relocate(&slot.address, from, &to) else {
                fail!("{from} has several instances; move one at a time, or all to an address without a key");
            };
            if self.live(&new).is_some() {
                fail!("the state already has {new}; move or remove that first");
            }
            moves.push((slot.address, new));
        }
        moves.dedup();
        self.rename(&moves.iter().cloned().collect());
        Ok(moves)
    }

    /// Gives objects new addresses, and lets those that depended on them follow.
    pub fn rename(&mut self, moves: &HashMap<Address, Address>) {
        if moves.is_empty() {
            return;
        }
        let mut successors: HashMap<Address, BTreeSet<Address>> = HashMap::new();
        for slot in self.objects.keys() {
            successors
                .entry(slot.address.block())
                .or_default()
                .insert(moves.get(&slot.address).unwrap_or(&slot.address).block());
        }
        for (mut slot, mut object) in std::mem::take(&mut self.objects) {
            if let Some(new) = moves.get(&slot.address) {
                slot.address = new.clone();
            }
            let followed = object
                .dependencies
                .iter()
                .flat_map(|old| successors.get(old).map_or_else(|| vec![old], Vec::from_iter));
            object.dependencies = followed.collect::<BTreeSet<_>>().into_iter().cloned().collect::<Arc<_>>();
            self.objects.insert(slot, object);
        }
    }
}
