//! Finds the objects that a plan destroys only because their address changed.
//!
//! Everything here works by hashing values. Each delete is compared with each create only within a small group.

mod across_roots;
mod blocks;
mod edited;
mod likeness;
mod pairing;
mod retyped;
mod shifts;

use std::collections::BTreeMap;

pub use across_roots::{Leftover, MoveBetweenRoots, moves_between_roots};
pub use blocks::{Suggestion, hand_over};
pub use shifts::Shift;

use crate::plan::{Change, ChangeId, Plan};
use crate::value::code;

/// A delete and a create that are one object.
pub struct Pair {
    pub deleted: ChangeId,
    pub created: ChangeId,
    /// The attributes in which they differ; with any, the pair is only likely.
    pub differing: Vec<String>,
    /// Other objects would have fitted as well, so the pair was made by position.
    pub ambiguous: bool,
}

pub struct Renames {
    /// One to one, in the order of the deletes.
    pub pairs: Vec<Pair>,
    /// One for each pair.
    pub suggestions: Vec<Suggestion>,
    pub shifts: Vec<Shift>,
    /// Either side's position in `pairs`.
    pair_of: BTreeMap<ChangeId, usize>,
    shift_of: BTreeMap<ChangeId, usize>,
}

impl Renames {
    pub fn find(plan: &Plan<'_>) -> Self {
        let (pairs, shifts) = (pairing::pair(plan), shifts::find(plan));
        let pair_of =
            pairs.iter().enumerate().flat_map(|(at, pair)| [(pair.deleted, at), (pair.created, at)]).collect();
        let shift_of = shifts.iter().enumerate().flat_map(|(at, shift)| shift.affected.iter().map(move |id| (*id, at)));
        let paired = Self { shift_of: shift_of.collect(), pair_of, pairs, shifts, suggestions: Vec::new() };
        Self { suggestions: paired.suggest(plan), ..paired }
    }

    fn pair(&self, change: &Change<'_>) -> Option<&Pair> {
        self.pairs.get(*self.pair_of.get(&change.id)?)
    }

    /// The deleted entry that this create is the same object as.
    pub fn old_self(&self, created: &Change<'_>) -> Option<ChangeId> {
        self.pair(created).filter(|pair| pair.created == created.id).map(|pair| pair.deleted)
    }

    /// The created entry that this delete is the same object as.
    pub fn new_self(&self, deleted: &Change<'_>) -> Option<ChangeId> {
        self.pair(deleted).filter(|pair| pair.deleted == deleted.id).map(|pair| pair.created)
    }

    /// How to keep an object that is destroyed by a rename or a shift.
    pub fn advice(&self, plan: &Plan<'_>, change: &Change<'_>) -> Option<String> {
        let Some(created) = self.new_self(change).map(|id| plan.change(id)) else {
            let is_shifted = self.shift_of.contains_key(&change.id);
            return is_shifted.then(|| "Undo the shift of its `count` list; see `index-shift`.".into());
        };
        let blocks = if created.address.type_name == change.address.type_name {
            "`moved` block"
        } else {
            "`removed` and `import` blocks"
        };
        Some(format!("It is the same object as {}: add the suggested {blocks}.", code(&created.address)))
    }
}
