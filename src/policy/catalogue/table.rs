//! Finds the entries that concern a type. No other entry is parsed.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;

use super::index::{Index, Row};

// `JSON` holds all `COUNT` entries, one after another from their `STARTS`. `TABLES` has an index for each table.
include!(concat!(env!("OUT_DIR"), "/entries.rs"));

/// What the entries of one table are parsed into.
pub trait Entry: DeserializeOwned + Send + Sync + 'static {}

impl<T: DeserializeOwned + Send + Sync + 'static> Entry for T {}

/// The entries under one heading, such as `[[exposure.firewalls]]`, of all providers.
pub struct Table<T> {
    heading: &'static str,
    entry: PhantomData<T>,
}

impl<T: Entry> Table<T> {
    pub(super) const fn under(heading: &'static str) -> Self {
        Self { heading, entry: PhantomData }
    }

    /// The entries about a type as they are written, those of its provider before the common ones.
    pub fn about(&self, type_name: &str) -> Vec<&'static T> {
        let mut positions: Vec<_> = self.index().into_iter().flat_map(|index| index.find(type_name)).collect();
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().map(parsed).collect()
    }

    fn index(&self) -> Option<&'static Index> {
        TABLES.iter().find(|(heading, _)| *heading == self.heading).map(|(_, index)| index)
    }
}

#[allow(clippy::expect_used, reason = "the text is part of the binary, and a test parses every entry")]
fn parsed<T: Entry>(position: usize) -> &'static T {
    static PARSED: [OnceLock<Box<dyn Any + Send + Sync>>; COUNT] = [const { OnceLock::new() }; COUNT];
    let parse = || serde_json::from_str::<T>(json_at(position)).expect("a built-in entry is valid");
    let entry = PARSED[position].get_or_init(|| Box::new(parse()));
    entry.downcast_ref().expect("one constant reads each table")
}

fn json_at(position: usize) -> &'static str {
    &JSON[STARTS[position] as usize..STARTS[position + 1] as usize]
}

#[cfg(test)]
mod tests {
    use super::super::losses::facts as losses;
    use super::super::{NOISE, exposure, rebuilds, recovery, renames};
    use super::*;

    fn parse_all<T: Entry>(table: &Table<T>) -> &'static str {
        let index = table.index().unwrap_or_else(|| panic!("no provider has [[{}]]", table.heading));
        for row in index.names.iter().chain(index.patterns) {
            let entry = serde_json::from_str::<T>(json_at(row.position.into()));
            assert!(entry.is_ok(), "[[{}]] for {}: {:?}", table.heading, index.name(row), entry.err());
        }
        table.heading
    }

    #[test]
    fn every_table_is_read_and_every_entry_parses() {
        let mut read = [
            parse_all(&NOISE),
            parse_all(&rebuilds::REBUILDS),
            parse_all(&recovery::RECOVERY),
            parse_all(&renames::SUCCESSORS),
            parse_all(&renames::COEXISTING),
            parse_all(&exposure::FIREWALLS),
            parse_all(&exposure::FILTERS),
            parse_all(&exposure::POLICIES),
            parse_all(&exposure::PUBLIC),
            parse_all(&exposure::ADMIN),
            parse_all(&exposure::PRIVILEGES),
            parse_all(&exposure::GUARDS),
            parse_all(&exposure::LIMITS),
            parse_all(&exposure::DENIALS),
            parse_all(&exposure::DENY_STATEMENTS),
            parse_all(&exposure::WATCHED),
            parse_all(&exposure::PENDING),
            parse_all(&exposure::TAGS),
            parse_all(&losses::PARENT),
            parse_all(&losses::PROTECTION),
            parse_all(&losses::DATA),
            parse_all(&losses::DISRUPTION),
            parse_all(&losses::IRREVERSIBLE),
            parse_all(&losses::GUARD),
            parse_all(&losses::NEEDED),
            parse_all(&losses::RETAINER),
            parse_all(&losses::EXCEPTION),
            parse_all(&losses::CARRIER),
            parse_all(&losses::SELECTOR),
            parse_all(&losses::EXPIRY),
            parse_all(&losses::AUTHORITY),
            parse_all(&losses::INLINE),
        ];
        read.sort_unstable();
        assert_eq!(Vec::from_iter(TABLES.iter().map(|(heading, _)| *heading)), read);
    }

    #[test]
    fn a_providers_own_entries_come_before_the_common_ones() {
        let own = recovery::RECOVERY.about("aws_s3_bucket");
        let common = recovery::RECOVERY.about("unforeseen_type");
        assert!(own.len() > common.len());
        assert!(own.iter().rev().zip(common.iter().rev()).all(|(one, other)| std::ptr::eq(*one, *other)));
    }
}
