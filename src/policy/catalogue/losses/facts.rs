//! Finds the entries that concern a type. No other entry is parsed.

use std::sync::OnceLock;

use serde::Deserialize;

use super::{Authority, Carrier, Exception, Expiry, Inline, Parent, Removal, Rival, Setting};
use crate::policy::catalogue::wildcard_matches;

/// The lines that `build.rs` made of each provider's entries, under the prefix of its type names.
const LINES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/losses.rs"));

/// The entries that concern one type.
#[derive(Default)]
pub struct Facts {
    /// The first says which objects are settings of one and the same thing.
    pub parents: Vec<&'static Parent>,
    pub protections: Vec<&'static Setting>,
    pub data: Vec<&'static Setting>,
    pub disruptions: Vec<&'static Setting>,
    pub irreversible: Vec<&'static Setting>,
    /// The ways in which the resource is itself a protection.
    pub guards: Vec<&'static Removal>,
    /// The ways in which traffic or a workload depends on it.
    pub needed: Vec<&'static Removal>,
    /// The ways in which it keeps data from expiring.
    pub retainers: Vec<&'static Removal>,
    pub exceptions: Vec<&'static Exception>,
    pub carrier: Option<&'static Carrier>,
    pub expiry: Option<&'static Expiry>,
    pub authority: Option<&'static Authority>,
    /// The lists that the type holds inline.
    pub inline: Vec<&'static Inline>,
    /// The inline lists that the type adds to from outside.
    pub separate: Vec<(&'static Inline, &'static Rival)>,
}

impl Facts {
    pub fn of(type_name: &str) -> Self {
        let (prefix, _) = type_name.split_once('_').unwrap_or_default();
        let entries = entries_of(prefix).iter().chain(entries_of("common"));
        let mut facts = Self::default();
        for entry in entries.filter(|entry| entry.concerns(type_name)) {
            facts.add(entry.fact(), type_name);
        }
        facts
    }

    fn add(&mut self, fact: &'static Fact, type_name: &str) {
        match fact {
            Fact::Parent(parent) => self.parents.push(parent),
            Fact::Protection(setting) => self.protections.push(setting),
            Fact::Data(setting) => self.data.push(setting),
            Fact::Disruption(setting) => self.disruptions.push(setting),
            Fact::Irreversible(setting) => self.irreversible.push(setting),
            Fact::Guard(removal) => self.guards.push(removal),
            Fact::Needed(removal) => self.needed.push(removal),
            Fact::Retainer(removal) => self.retainers.push(removal),
            Fact::Exception(exception) => self.exceptions.push(exception),
            Fact::Carrier(carrier) => self.carrier = self.carrier.or(Some(carrier)),
            Fact::Expiry(expiry) => self.expiry = self.expiry.or(Some(expiry)),
            Fact::Authority(authority) => self.authority = self.authority.or(Some(authority)),
            Fact::Inline(list) => match list.separate.iter().find(|rival| rival.type_name == type_name) {
                Some(rival) => self.separate.push((list, rival)),
                None => self.inline.push(list),
            },
        }
    }
}

/// An entry of any of the tables.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Fact {
    Parent(Parent),
    Protection(Setting),
    Data(Setting),
    Disruption(Setting),
    Irreversible(Setting),
    Guard(Removal),
    Needed(Removal),
    Retainer(Removal),
    Exception(Exception),
    Carrier(Carrier),
    Expiry(Expiry),
    Authority(Authority),
    Inline(Inline),
}

struct Entry {
    /// Patterns, with spaces between them.
    types: &'static str,
    json: &'static str,
    parsed: OnceLock<Box<Fact>>,
}

impl Entry {
    fn concerns(&self, type_name: &str) -> bool {
        let fits =
            |pattern: &str| pattern == type_name || pattern.contains('*') && wildcard_matches(pattern, type_name);
        self.types.split(' ').any(fits)
    }

    #[allow(clippy::expect_used, reason = "the text is part of the binary, and a test parses every entry")]
    fn fact(&self) -> &Fact {
        self.parsed.get_or_init(|| serde_json::from_str(self.json).expect("a built-in entry is valid"))
    }
}

fn entries_of(prefix: &str) -> &'static [Entry] {
    static SPLIT: [OnceLock<Vec<Entry>>; LINES.len()] = [const { OnceLock::new() }; LINES.len()];
    let Some(((_, text), split)) = LINES.iter().zip(&SPLIT).find(|((name, _), _)| *name == prefix) else { return &[] };
    split.get_or_init(|| {
        let lines = text.lines().filter_map(|line| line.split_once('\t'));
        lines.map(|(types, json)| Entry { types, json, parsed: OnceLock::new() }).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_parses() {
        for entry in LINES.iter().flat_map(|(prefix, _)| entries_of(prefix)) {
            let parsed = serde_json::from_str::<Fact>(entry.json);
            assert!(parsed.is_ok(), "{}: {:?}", entry.types, parsed.err());
        }
    }
}
