//! Finds the rules for every machine that share a port with a target's own rules, without going through them all.

use std::collections::{BTreeMap, BTreeSet};

use super::groups::Member;
use crate::rules::exposure::ports::PortRange;

/// The steps that are left for comparing one group's rules.
pub struct Budget(pub usize);

impl Budget {
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.0 = self.0.checked_sub(steps)?;
        Some(())
    }
}

/// A range of ports, with the position of the rule that has it.
struct Entry {
    ports: PortRange,
    rule: usize,
}

pub struct GeneralRules<'g, 'r, 'a> {
    pub all: Vec<&'g Member<'r, 'a>>,
    /// Under each power of two, the ranges that are at most that long, sorted by their start.
    by_length: BTreeMap<u32, Vec<Entry>>,
}

impl<'g, 'r, 'a> GeneralRules<'g, 'r, 'a> {
    pub fn among(members: &'g [Member<'r, 'a>]) -> Self {
        let all: Vec<_> = members.iter().filter(|member| member.rule.targets.is_empty()).collect();
        let mut by_length: BTreeMap<u32, Vec<Entry>> = BTreeMap::new();
        for (rule, member) in all.iter().enumerate() {
            for ports in &member.rule.port_ranges {
                let longest = (ports.end - ports.start).next_power_of_two();
                by_length.entry(longest).or_default().push(Entry { ports: ports.clone(), rule });
            }
        }
        for entries in by_length.values_mut() {
            entries.sort_by_key(|entry| entry.ports.start);
        }
        Self { all, by_length }
    }

    /// The rules that overlap these ports. Each range that is looked at is paid from `budget`; `None` once that is spent.
    pub fn overlapping(&self, ports: &[PortRange], budget: &mut Budget) -> Option<Vec<&'g Member<'r, 'a>>> {
        let mut rules = BTreeSet::new();
        for wanted in ports {
            for (longest, entries) in &self.by_length {
                let first = entries.partition_point(|entry| entry.ports.start + longest <= wanted.start);
                let last = entries.partition_point(|entry| entry.ports.start < wanted.end);
                let near = entries.get(first..last).unwrap_or_default();
                budget.spend(near.len())?;
                rules.extend(near.iter().filter(|entry| entry.ports.end > wanted.start).map(|entry| entry.rule));
            }
        }
        Some(rules.into_iter().map(|rule| self.all[rule]).collect())
    }
}
