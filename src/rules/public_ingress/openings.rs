//! Compares what one group lets in before and after, and finds the rules that make the difference.

use std::collections::BTreeMap;
use std::ops::Range;

use super::groups::{Group, Member};
use crate::plan::Action;
use crate::rules::exposure::addresses::Reach;
use crate::rules::exposure::is_written;
use crate::rules::exposure::ports::{Stretch, merge};

/// Traffic that is newly let in, with the rule that now allows it or that used to deny it.
pub struct Opening<'g, 'r, 'a> {
    pub cause: &'g Member<'r, 'a>,
    pub stretches: Vec<Stretch>,
}

/// The rules for one target, before and after.
type Sides<'g, 'r, 'a> = [Vec<&'g Member<'r, 'a>>; 2];

pub fn of_group<'g, 'r, 'a>(group: &'g Group<'r, 'a>) -> Vec<Opening<'g, 'r, 'a>> {
    let mut general = Sides::default();
    let mut by_target: BTreeMap<&str, Sides<'_, '_, '_>> = BTreeMap::new();
    for (side, members) in [&group.before, &group.after].into_iter().enumerate() {
        for member in members {
            if member.rule.targets.is_empty() {
                general[side].push(member);
            }
            member.rule.targets.iter().for_each(|target| by_target.entry(target).or_default()[side].push(member));
        }
    }
    let is_touched = |sides: &Sides<'_, '_, '_>| sides.iter().flatten().any(|m| m.change.action != Action::NoOp);
    let mut openings = Vec::new();
    for mut sides in by_target.into_values().filter(is_touched) {
        sides.iter_mut().zip(&general).for_each(|(own, shared)| own.extend(shared));
        openings.extend(compare(sides));
    }
    openings.extend(compare(general));
    openings
}

fn compare<'g, 'r, 'a>(mut sides: Sides<'g, 'r, 'a>) -> Vec<Opening<'g, 'r, 'a>> {
    sides.iter_mut().for_each(|side| side.sort_by_key(|member| (member.rule.priority, !member.rule.denies)));
    let line = Line::new(&sides);
    let [before, after] = &sides;
    let (was_open, is_open) = (line.open(before), line.open(after));
    let gained: Vec<_> = is_open.iter().zip(was_open).map(|(now, then)| now.world() - then).collect();

    let mut found: BTreeMap<(usize, usize), Opening<'_, '_, '_>> = BTreeMap::new();
    let mut blame = |position, cause, cell| {
        found
            .entry(position)
            .or_insert_with(|| Opening { cause, stretches: Vec::new() })
            .stretches
            .push(line.stretch(cell));
    };
    let mut explained = vec![Reach::default(); gained.len()];
    line.walk(after, |index, member, cell, admitted| {
        if is_written(member.change) && !(admitted & gained[cell]).is_empty() {
            explained[cell] = explained[cell] | admitted;
            blame((1, index), member, cell);
        }
    });
    for (index, &member) in before.iter().enumerate().filter(|(_, m)| m.rule.denies && m.change.action != Action::NoOp)
    {
        let unveiled = |cell: &usize| !(member.rule.reach & (gained[*cell] - explained[*cell])).is_empty();
        line.cells(member).filter(unveiled).for_each(|cell| blame((0, index), member, cell));
    }
    found.values_mut().for_each(|opening| merge(&mut opening.stretches));
    found.into_values().collect()
}

/// The line of ports, cut into cells wherever a rule starts or ends.
struct Line {
    cuts: Vec<u32>,
}

impl Line {
    fn new(sides: &Sides<'_, '_, '_>) -> Self {
        let stretches = sides.iter().flatten().flat_map(|member| &member.rule.stretches);
        let mut cuts: Vec<_> = stretches.flat_map(|stretch| [stretch.start, stretch.end]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        Self { cuts }
    }

    fn stretch(&self, cell: usize) -> Stretch {
        self.cuts[cell]..self.cuts[cell + 1]
    }

    fn cells(&self, member: &Member<'_, '_>) -> impl Iterator<Item = usize> {
        let cell = |place| self.cuts.partition_point(|cut| *cut < place);
        member
            .rule
            .stretches
            .iter()
            .flat_map(move |stretch| Range { start: cell(stretch.start), end: cell(stretch.end) })
    }

    /// Goes through rules in order, giving each cell of each allow with the sources that no earlier rule denies.
    fn walk<'g, 'r, 'a>(
        &self,
        members: &[&'g Member<'r, 'a>],
        mut visit: impl FnMut(usize, &'g Member<'r, 'a>, usize, Reach),
    ) {
        let mut denied = vec![Reach::default(); self.cuts.len()];
        for (index, member) in members.iter().enumerate() {
            for cell in self.cells(member) {
                if member.rule.denies {
                    denied[cell] = denied[cell] | member.rule.reach;
                } else {
                    visit(index, member, cell, member.rule.reach - denied[cell]);
                }
            }
        }
    }

    fn open(&self, members: &[&Member<'_, '_>]) -> Vec<Reach> {
        let mut open = vec![Reach::default(); self.cuts.len()];
        self.walk(members, |_, _, cell, admitted| open[cell] = open[cell] | admitted);
        open
    }
}
