//! Knows which objects are likely to come next, since comparing text is faster than parsing it.
//!
//! A plan writes each unchanged object four times, and always after its address: as planned, before, after and in the
//! state. A wrong guess costs only the comparison.

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;

/// The old values, the new values and their mask.
const OBJECTS_PER_ADDRESS: usize = 3;
/// A shorter object is parsed as fast as it is compared.
const SHORTEST_OBJECT: usize = 16;

#[derive(Default)]
pub struct Repeats<'a> {
    /// In the order in which the addresses first came.
    addresses: Vec<UnderAddress<'a>>,
    /// Positions in `addresses`, by hash.
    positions: HashMap<u64, usize, RandomState>,
    /// The position of the address that was read last.
    current: usize,
}

#[derive(Default)]
struct UnderAddress<'a> {
    hash: u64,
    /// The latest first.
    objects: [Option<&'a str>; OBJECTS_PER_ADDRESS],
}

impl<'a> Repeats<'a> {
    pub fn enter_address(&mut self, address: &str) {
        let hash = self.positions.hasher().hash_one(address);
        // A plan's lists are in much the same order, and the next in order is found without a cache miss.
        if self.addresses.get(self.current + 1).is_some_and(|next| next.hash == hash) {
            self.current += 1;
            return;
        }
        self.current = *self.positions.entry(hash).or_insert(self.addresses.len());
        if self.current == self.addresses.len() {
            self.addresses.push(UnderAddress { hash, ..UnderAddress::default() });
        }
    }

    /// The object that `text` starts with, if the current address has had it before.
    pub fn at_start_of(&self, text: &str) -> Option<&'a str> {
        let known = self.addresses.get(self.current)?;
        known.objects.iter().flatten().copied().find(|object| text.starts_with(object))
    }

    /// `value` must be valid JSON. Only an object is noted, as what follows a number could be more of it.
    pub fn note(&mut self, value: &'a str) {
        if value.starts_with('{')
            && value.len() >= SHORTEST_OBJECT
            && let Some(known) = self.addresses.get_mut(self.current)
        {
            known.objects.rotate_right(1);
            known.objects[0] = Some(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_is_recognised_under_its_own_address_and_only_whole() {
        let object = r#"{"name": "a long enough name"}"#;
        let text = format!("{object}, 1");
        let mut repeats = Repeats::default();
        repeats.enter_address("a.b");
        repeats.note(object);
        repeats.enter_address("a.c");
        assert_eq!(repeats.at_start_of(&text), None);
        repeats.enter_address("a.b");
        assert_eq!(repeats.at_start_of(&text), Some(object));
        assert_eq!(repeats.at_start_of(&object.replace('}', r#", "more": 1}"#)), None);
    }

    #[test]
    fn a_number_is_not_taken_for_the_start_of_a_longer_one() {
        let mut repeats = Repeats::default();
        repeats.enter_address("a.b");
        repeats.note("12345678901234567890");
        assert_eq!(repeats.at_start_of("123456789012345678901"), None);
    }
}
