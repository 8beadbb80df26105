//! Finds a resource type in one of the sorted lists that `build.rs` makes.

use super::wildcard_matches;

/// Type names and patterns, each with the position of something that is known about it.
pub struct Index {
    pub text: &'static str,
    /// Sorted by name.
    pub names: &'static [Row],
    pub patterns: &'static [Row],
}

/// A name in [`Index::text`]. Offsets cost nothing at start-up, while every pointer is relocated.
pub struct Row {
    pub start: u32,
    pub length: u8,
    pub position: u16,
}

impl Index {
    pub fn name(&self, row: &Row) -> &'static str {
        let start = row.start as usize;
        &self.text[start..start + usize::from(row.length)]
    }

    /// The positions listed under the name itself, then those under the patterns that it fits.
    pub fn find(&self, type_name: &str) -> impl Iterator<Item = usize> {
        let first = self.names.partition_point(|row| self.name(row) < type_name);
        let by_name = self.names[first..].iter().take_while(move |row| self.name(row) == type_name);
        let by_pattern = self.patterns.iter().filter(move |row| wildcard_matches(self.name(row), type_name));
        by_name.chain(by_pattern).map(|row| usize::from(row.position))
    }
}
