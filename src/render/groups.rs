//! Gathers the open findings under their root cause, so that one edit reads as one problem.

use std::collections::{HashMap, HashSet};

use foldhash::fast::RandomState;

use super::subject::{Changed, Found, Subject};
use crate::address::Address;
use crate::policy::{Level, RuleId};
use crate::review::report::Finding;
use crate::value::Text;

/// The findings that one edit leads to, worst first.
pub struct Group<'a> {
    pub kind: GroupKind<'a>,
    pub members: Vec<Member<'a>>,
}

#[derive(Clone, Copy)]
pub enum GroupKind<'a> {
    /// The change that started it, which may be the one that the findings are about.
    Change(Changed<'a>),
    /// Objects that only get another address.
    Renames,
    /// A finding about the whole plan, or about an object that the report lists no change for.
    Other,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub found: Found<'a>,
    pub changed: Option<Changed<'a>>,
    /// How many later members say just the same. `None` for those later ones.
    pub repeats: Option<usize>,
}

impl Member<'_> {
    pub fn is_on(&self, change: Changed<'_>) -> bool {
        self.changed.is_some_and(|own| own.is(change))
    }

    /// Whether another change sets its change off.
    pub fn has_cause(&self) -> bool {
        self.changed.is_some_and(|own| own.change.caused_by.is_some())
    }
}

/// What the findings of one group share. The plan is no part of it, as one edit to a module reaches many plans.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Block { address: String, file: Option<&'a Text> },
    Renames,
    Rule(&'a Text),
}

/// In the order of their first findings.
pub fn of<'a>(subject: &Subject<'a>) -> Vec<Group<'a>> {
    let renamed = renamed_objects(subject);
    let mut groups: Vec<Group<'a>> = Vec::new();
    let mut positions = HashMap::new();
    for found in subject.objections() {
        let changed = subject.change_of(found);
        let (key, kind) = match changed.map(|changed| subject.root_cause_of(changed)) {
            Some(root) if renamed.contains(&(root.origin.position, &root.change.address)) => {
                (Key::Renames, GroupKind::Renames)
            }
            Some(root) => (block_of(root), GroupKind::Change(root)),
            None => (Key::Rule(&found.finding.rule), GroupKind::Other),
        };
        let position = *positions.entry(key).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Group { kind, members: Vec::new() });
        }
        groups[position].members.push(Member { found, changed, repeats: None });
    }
    for group in &mut groups {
        group.count_repeats();
    }
    groups
}

/// Each as its plan's position and its address.
pub fn renamed_objects<'a>(subject: &Subject<'a>) -> HashSet<(usize, &'a Text), RandomState> {
    let renames = subject.objections().filter(|found| is_about_address(found.finding));
    renames.filter_map(|found| Some((found.origin.position, found.finding.address.as_ref()?))).collect()
}

pub fn is_about_address(finding: &Finding) -> bool {
    matches!(RuleId::from_name(&finding.rule), Some(RuleId::RenameDestroys | RuleId::IndexShift))
}

fn block_of(root: Changed<'_>) -> Key<'_> {
    let shown = &root.change.address;
    let address = shown.parse::<Address>().map_or_else(|_| shown.to_string(), |address| address.block().to_string());
    Key::Block { address, file: root.change.location.as_ref().map(|location| &location.file) }
}

impl<'a> Group<'a> {
    pub fn root(&self) -> Option<Changed<'a>> {
        if let GroupKind::Change(root) = self.kind { Some(root) } else { None }
    }

    pub fn level(&self) -> Level {
        self.members.first().map_or(Level::Off, |member| member.found.finding.level)
    }

    /// Whether it has one of the first few findings of any rule.
    pub fn is_leading(&self) -> bool {
        self.members.iter().any(|member| member.found.is_leading)
    }

    fn count_repeats(&mut self) {
        let mut counts = HashMap::with_capacity_and_hasher(self.members.len(), RandomState::default());
        for member in &self.members {
            *counts.entry(gist(member.found.finding)).or_insert(0) += 1;
        }
        for member in &mut self.members {
            member.repeats = counts.remove(&gist(member.found.finding)).map(|count: usize| count - 1);
        }
    }
}

fn gist(finding: &Finding) -> (&Text, Level, &Text) {
    (&finding.rule, finding.level, &finding.message)
}
