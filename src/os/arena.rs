//! Memory for texts that are all freed together.
//!
//! For all but the first texts it asks Linux for huge pages. A fault for each small page is a tenth of a large plan's time.

use std::slice::IterMut;

use bumpalo::Bump;
use memmap2::MmapMut;

const HUGE_PAGE_BYTES: usize = 2 << 20;
/// A plan that does not fill a huge page would spend longer on clearing one than it saves.
const HEAP_BYTES: usize = HUGE_PAGE_BYTES;
/// Each is as large as all before it.
const MOST_MAPPINGS: usize = 16;

#[derive(Default)]
pub struct Arena {
    heap: Bump,
    mappings: [Option<MmapMut>; MOST_MAPPINGS],
}

/// Adds texts to an arena.
pub struct Filler<'a> {
    heap: &'a Bump,
    unused_mappings: IterMut<'a, Option<MmapMut>>,
    /// What is left of the latest mapping.
    room: &'a mut [u8],
    bytes_added: usize,
}

impl<'a> Filler<'a> {
    pub fn new(arena: &'a mut Arena) -> Self {
        Self { heap: &arena.heap, unused_mappings: arena.mappings.iter_mut(), room: &mut [], bytes_added: 0 }
    }

    pub fn add(&mut self, text: &str) -> &'a str {
        self.bytes_added += text.len();
        self.add_to_mapping(text).unwrap_or_else(|| self.heap.alloc_str(text))
    }

    fn add_to_mapping(&mut self, text: &str) -> Option<&'a str> {
        if self.room.len() < text.len() && self.bytes_added > HEAP_BYTES {
            let slot = self.unused_mappings.next()?;
            let mapping = MmapMut::map_anon(self.bytes_added.next_multiple_of(HUGE_PAGE_BYTES)).ok()?;
            #[cfg(target_os = "linux")]
            drop(mapping.advise(memmap2::Advice::HugePage));
            self.room = slot.insert(mapping);
        }
        let copy = self.room.split_off_mut(..text.len())?;
        copy.copy_from_slice(text.as_bytes());
        str::from_utf8(copy).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_stay_whole_in_the_heap_and_across_mappings() {
        let texts =
            [("é", 10), ("a", 2_000_000), ("b", 200_000), ("", 0), ("c", 4_100_000), ("d", 9_000_000), ("e", 1)];
        let texts = texts.map(|(letter, count)| letter.repeat(count));
        let mut arena = Arena::default();
        let mut filler = Filler::new(&mut arena);
        let kept = texts.each_ref().map(|text| filler.add(text));
        assert!(kept == texts);
        assert_eq!(arena.mappings.iter().flatten().count(), 3);
    }
}
