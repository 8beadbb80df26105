//! The class of each resource type, from the tables that `build.rs` makes of the catalogue's lists.

use super::wildcard_matches;

/// What destroying an object costs. Each text finishes a sentence, as noted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// "Destroying it loses ..."
    Stateful(&'static str),
    /// "Destroying it also destroys ..."
    Container(&'static str),
    /// "Destroying it ..."
    Disruptive(&'static str),
    Harmless,
}

impl Class {
    pub fn holds_data(self) -> bool {
        matches!(self, Self::Stateful(_) | Self::Container(_))
    }
}

/// A name in `TEXT` and its class in `CLASSES`. Positions cost nothing at start-up, while every pointer is relocated.
struct Entry {
    start: u32,
    length: u8,
    class: u16,
}

// `TEXT`, `CLASSES`, and the entries: `NAMES`, which is sorted, and `PATTERNS`.
include!(concat!(env!("OUT_DIR"), "/classes.rs"));

impl Entry {
    fn name(&self) -> &'static str {
        let start = self.start as usize;
        &TEXT[start..start + usize::from(self.length)]
    }
}

pub fn class_of(type_name: &str) -> Option<Class> {
    let entry = match NAMES.binary_search_by(|entry| entry.name().cmp(type_name)) {
        Ok(position) => &NAMES[position],
        Err(_) => PATTERNS.iter().find(|entry| wildcard_matches(entry.name(), type_name))?,
    };
    Some(CLASSES[usize::from(entry.class)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_name_is_found_with_its_own_class() {
        for entry in NAMES {
            assert_eq!(class_of(entry.name()), Some(CLASSES[usize::from(entry.class)]), "{}", entry.name());
        }
    }

    #[test]
    fn a_pattern_covers_its_family_and_no_unforeseen_type() {
        assert_eq!(class_of("google_unforeseen_iam_member"), Some(Class::Harmless));
        for prefix in super::super::FILES.iter().map(|(prefix, _)| prefix) {
            assert_eq!(class_of(&format!("{prefix}_unforeseen")), None, "{prefix}");
        }
    }
}
