//! Compares what one group lets in before and after, and finds the rules that make the difference.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::general::{Budget, GeneralRules};
use super::groups::{Group, Member};
use crate::plan::Action;
use crate::rules::exposure::addresses::Reach;
use crate::rules::exposure::is_written;
use crate::rules::exposure::ports::{EVERYTHING, PortRange, merge};

/// How many steps the comparison of a group may take: this many, and more for each range of ports that it has.
const STEPS: usize = 200_000;
const STEPS_PER_RANGE: usize = 100;

/// Traffic that is newly let in, with the rule that now allows it or that used to deny it.
pub struct Opening<'g, 'r, 'a> {
    pub cause: &'g Member<'r, 'a>,
    pub port_ranges: Vec<PortRange>,
}

/// The rules for one target.
#[derive(Default)]
struct Sides<'g, 'r, 'a> {
    before: Vec<&'g Member<'r, 'a>>,
    after: Vec<&'g Member<'r, 'a>>,
}

impl<'g, 'r, 'a> Sides<'g, 'r, 'a> {
    fn members(&self) -> impl Iterator<Item = &'g Member<'r, 'a>> {
        self.before.iter().chain(&self.after).copied()
    }

    fn ports(&self) -> Vec<PortRange> {
        self.members().flat_map(|member| member.rule.port_ranges.iter().cloned()).collect()
    }
}

pub fn of_group<'g, 'r, 'a>(group: &'g Group<'r, 'a>) -> Vec<Opening<'g, 'r, 'a>> {
    let ranges: usize = group.before.iter().chain(&group.after).map(|member| member.rule.port_ranges.len()).sum();
    let mut budget = Budget(STEPS + STEPS_PER_RANGE * ranges);
    compare_each_target(group, &mut budget).unwrap_or_else(|| each_rule_alone(group))
}

/// `None` once the budget is spent.
fn compare_each_target<'g, 'r, 'a>(group: &'g Group<'r, 'a>, budget: &mut Budget) -> Option<Vec<Opening<'g, 'r, 'a>>> {
    let general_before = GeneralRules::among(&group.before);
    let general_after = GeneralRules::among(&group.after);
    let mut openings = Vec::new();
    let mut judged = HashSet::new();
    for mut sides in by_target(group).into_values() {
        // Targets that have the same rules gain the same openings.
        let is_first = judged.insert(sides.members().map(std::ptr::from_ref).collect::<Vec<_>>());
        if !is_first || sides.members().all(|member| member.change.action == Action::NoOp) {
            continue;
        }
        // On its other ports a target is like every other machine.
        let mut own_ports = sides.ports();
        merge(&mut own_ports);
        sides.before.extend(general_before.overlapping(&own_ports, budget)?);
        sides.after.extend(general_after.overlapping(&own_ports, budget)?);
        openings.extend(compare(sides, &own_ports, budget)?);
    }
    openings.extend(compare(Sides { before: general_before.all, after: general_after.all }, &[EVERYTHING], budget)?);
    Some(openings)
}

/// Blames every allow that is written and every deny that changes, which can only report more than a comparison.
fn each_rule_alone<'g, 'r, 'a>(group: &'g Group<'r, 'a>) -> Vec<Opening<'g, 'r, 'a>> {
    let allows = group.after.iter().filter(|member| member.is_written_allow());
    let denies = group.before.iter().filter(|member| member.is_changed_deny());
    allows.chain(denies).map(|cause| Opening { cause, port_ranges: cause.rule.port_ranges.clone() }).collect()
}

fn by_target<'g, 'r, 'a>(group: &'g Group<'r, 'a>) -> BTreeMap<&'g str, Sides<'g, 'r, 'a>> {
    let mut targets: BTreeMap<&str, Sides<'_, '_, '_>> = BTreeMap::new();
    for member in &group.before {
        for target in &member.rule.targets {
            targets.entry(target).or_default().before.push(member);
        }
    }
    for member in &group.after {
        for target in &member.rule.targets {
            targets.entry(target).or_default().after.push(member);
        }
    }
    targets
}

/// The openings within the ports that are `judged`.
fn compare<'g, 'r, 'a>(
    mut sides: Sides<'g, 'r, 'a>,
    judged: &[PortRange],
    budget: &mut Budget,
) -> Option<Vec<Opening<'g, 'r, 'a>>> {
    for side in [&mut sides.before, &mut sides.after] {
        side.sort_by_key(|member| (member.rule.priority, !member.rule.denies));
    }
    let ports = sides.ports();
    let ranges = NumberedRanges::cut_by(ports.iter().chain(judged));
    budget.spend(ports.iter().map(|range| ranges.numbers_of(range).len()).sum())?;
    let was_open = ranges.open(&sides.before);
    let is_open = ranges.open(&sides.after);
    let mut gained = vec![Reach::default(); is_open.len()];
    for range in ranges.covered_by(judged) {
        gained[range] = is_open[range].world() - was_open[range];
    }

    let mut by_allows: BTreeMap<usize, Vec<PortRange>> = BTreeMap::new();
    let mut unexplained = gained.clone();
    ranges.each_admitted(&sides.after, |position, range, admitted| {
        if is_written(sides.after[position].change) && !(admitted & gained[range]).is_empty() {
            unexplained[range] = unexplained[range] - admitted;
            extend_with(by_allows.entry(position).or_default(), ranges.ports(range));
        }
    });

    // What no new allow explains was opened by taking a deny away.
    let mut openings = Vec::new();
    for &deny in sides.before.iter().filter(|member| member.is_changed_deny()) {
        let covered = ranges.covered_by(&deny.rule.port_ranges);
        let opened = covered.filter(|range| !(deny.rule.reach & unexplained[*range]).is_empty());
        openings.push(Opening { cause: deny, port_ranges: opened.map(|range| ranges.ports(range)).collect() });
    }
    openings.retain(|opening| !opening.port_ranges.is_empty());
    for (position, port_ranges) in by_allows {
        openings.push(Opening { cause: sides.after[position], port_ranges });
    }
    for opening in &mut openings {
        merge(&mut opening.port_ranges);
    }
    Some(openings)
}

fn extend_with(port_ranges: &mut Vec<PortRange>, next: PortRange) {
    match port_ranges.last_mut() {
        Some(last) if last.end == next.start => last.end = next.end,
        _ => port_ranges.push(next),
    }
}

/// All ports, cut into numbered ranges wherever a rule starts or ends.
struct NumberedRanges {
    cuts: Vec<u32>,
}

impl NumberedRanges {
    fn cut_by<'s>(port_ranges: impl Iterator<Item = &'s PortRange>) -> Self {
        let mut cuts: Vec<_> = port_ranges.flat_map(|range| [range.start, range.end]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        Self { cuts }
    }

    fn ports(&self, range: usize) -> PortRange {
        self.cuts[range]..self.cuts[range + 1]
    }

    fn numbers_of(&self, ports: &PortRange) -> Range<usize> {
        let range_at = |port| self.cuts.partition_point(|cut| *cut < port);
        range_at(ports.start)..range_at(ports.end)
    }

    fn covered_by(&self, port_ranges: &[PortRange]) -> impl Iterator<Item = usize> {
        port_ranges.iter().flat_map(|ports| self.numbers_of(ports))
    }

    /// Visits each range of each allow with the allow's position and the sources that no earlier rule denies.
    fn each_admitted(&self, members: &[&Member<'_, '_>], mut visit: impl FnMut(usize, usize, Reach)) {
        let mut denied = vec![Reach::default(); self.cuts.len()];
        for (position, member) in members.iter().enumerate() {
            for range in self.covered_by(&member.rule.port_ranges) {
                if member.rule.denies {
                    denied[range] = denied[range] | member.rule.reach;
                } else {
                    visit(position, range, member.rule.reach - denied[range]);
                }
            }
        }
    }

    fn open(&self, members: &[&Member<'_, '_>]) -> Vec<Reach> {
        let mut open = vec![Reach::default(); self.cuts.len()];
        self.each_admitted(members, |_, range, admitted| open[range] = open[range] | admitted);
        open
    }
}
