//! Keeps the parts of a plan that outlive the reading of its text, each distinct text once.

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use crate::os::arena::{Arena, Filler};

/// What the plans that are read from a stream borrow from.
#[derive(Default)]
pub struct Store(Arena);

/// Adds texts to a store, and knows which are there already.
pub struct Interner<'a> {
    store: Filler<'a>,
    /// By their hashes, so that no text is read again when the table grows.
    known: HashMap<u64, &'a str, RandomState>,
}

impl<'a> Interner<'a> {
    pub fn new(store: &'a mut Store) -> Self {
        Self { store: Filler::new(&mut store.0), known: HashMap::default() }
    }

    pub fn keep(&mut self, text: &str) -> &'a str {
        let hash = self.known.hasher().hash_one(text);
        let known = self.known.entry(hash).or_default();
        if *known != text {
            *known = self.store.add(text);
        }
        known
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_texts_are_kept_once() {
        let mut store = Store::default();
        let mut interner = Interner::new(&mut store);
        let kept = ["one", "two", "one"].map(|text| interner.keep(text));
        assert_eq!(kept, ["one", "two", "one"]);
        assert!(std::ptr::eq(kept[0], kept[2]));
    }
}
