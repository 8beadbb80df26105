//! The class of each resource type, from the tables that `build.rs` makes of the catalogue's lists.

use super::index::{Index, Row};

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

// `CLASSES`, and the `INDEX` into it.
include!(concat!(env!("OUT_DIR"), "/classes.rs"));

pub fn class_of(type_name: &str) -> Option<Class> {
    INDEX.find(type_name).next().map(|position| CLASSES[position])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_name_is_found_with_its_own_class() {
        for row in INDEX.names {
            assert_eq!(class_of(INDEX.name(row)), Some(CLASSES[usize::from(row.position)]), "{}", INDEX.name(row));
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
