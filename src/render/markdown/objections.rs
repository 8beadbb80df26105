//! The findings that decide the verdict: under each root cause its values, what follows from it, and the fix.

use std::collections::HashSet;

use super::Inline::Line;
use super::findings::{BREAK, file_and_line, title};
use super::layout::{Layout, Risk};
use super::verdict::level_icon;
use super::{diff, fenced};
use crate::render::groups::{self, Group, GroupKind, Member};
use crate::render::sentence::capitalised;
use crate::render::subject::{Changed, Subject};
use crate::review::report::{ActionKind, Finding};
use crate::value::counted;

const OPEN_GROUPS: usize = 8;
const OPEN_MEMBERS: usize = 5;

pub fn by_root_cause<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>, cascades_are_drawn: bool) {
    let mut open_groups = 0;
    let mut folded = Vec::new();
    for group in groups::of(subject) {
        if group.is_leading() && open_groups < OPEN_GROUPS {
            open_groups += 1;
            folded.extend(open_group(layout, &group, cascades_are_drawn));
        } else {
            folded.extend(group.members);
        }
    }

    folded.sort_by_key(|member| std::cmp::Reverse(member.found.finding.level));
    let section = layout.page.folded(&counted(folded.len(), "more finding"), "", "");
    for member in folded {
        let risk = Risk::of(member.found.finding.level, false, Risk::Note);
        layout.offer(section, risk, move || on_its_own(member, cascades_are_drawn));
    }
}

/// Returns the members that it has no room for.
fn open_group<'a>(layout: &mut Layout<'a>, group: &Group<'a>, cascades_are_drawn: bool) -> Vec<Member<'a>> {
    let mut shown = Vec::new();
    let mut left_over = Vec::new();
    for &member in &group.members {
        let has_room = member.repeats.is_some() && shown.len() < OPEN_MEMBERS;
        if has_room { shown.push(member) } else { left_over.push(member) }
    }
    let risk = Risk::of(group.level(), true, Risk::Note);
    let heading = heading(group);
    let section = layout.page.section("", "");
    layout.offer(section, risk, move || heading.clone());

    let root = group.root();
    if let Some(root) = root.filter(|root| !root.change.evidence.is_empty()) {
        let section = layout.page.section("", "");
        layout.offer_guide(section, Risk::Remedy, move || diff::brief(&root.change.evidence));
    }

    let section = layout.page.section("", "");
    let mut fixes_given = HashSet::new();
    for member in shown {
        let finding = member.found.finding;
        let item = Item {
            member,
            is_on_root: root.is_some_and(|root| member.is_on(root)),
            with_cause: needs_cause(member, cascades_are_drawn),
            with_fix: fixes_given.insert((&finding.fix, &finding.snippet)),
        };
        layout.offer(section, Risk::of(finding.level, true, Risk::Note), move || item.render());
    }
    left_over
}

fn heading(group: &Group<'_>) -> String {
    let words = match group.kind {
        GroupKind::Change(root) => change_heading(root, group),
        GroupKind::Renames => {
            format!("A change of address affects {}", counted(count_objects(group.members.iter()), "object"))
        }
        GroupKind::Other => {
            group.members.first().map(|member| Line.prose(&member.found.finding.rule)).unwrap_or_default()
        }
    };
    format!("### {} {words}\n", level_icon(group.level()))
}

fn count_objects<'a>(members: impl Iterator<Item = &'a Member<'a>>) -> usize {
    let objects = members.map(|member| (member.found.origin.position, &member.found.finding.address));
    objects.collect::<HashSet<_>>().len()
}

fn change_heading(root: Changed<'_>, group: &Group<'_>) -> String {
    let own_finding = group.members.iter().find(|member| member.is_on(root)).map(|member| member.found.finding);
    let others = || group.members.iter().filter(|member| !member.is_on(root));
    // Other instances of the root's block, and the same block in other plans.
    let alike = count_objects(others().filter(|member| !member.has_cause()));
    let affected = count_objects(others().filter(|member| member.has_cause()));
    let reach = match (alike, affected) {
        (0, 0) => String::new(),
        (0, _) => format!(", which affects {affected} more"),
        (_, 0) => format!(" and {alike} more like it"),
        _ => format!(" and {alike} more like it, which affect {}", counted(affected, "other")),
    };
    let location = own_finding.and_then(|finding| finding.location.as_ref()).or(root.change.location.as_ref());
    let address = root.origin.address(Line, &root.change.address);
    format!("{} {address}{reach}{}", capitalised(root.change.verb()), file_and_line(location))
}

/// One finding under its group's heading.
struct Item<'a> {
    member: Member<'a>,
    /// The heading has its address, file and values.
    is_on_root: bool,
    with_cause: bool,
    with_fix: bool,
}

impl Item<'_> {
    fn render(&self) -> String {
        let found = self.member.found;
        let mut title = if self.is_on_root { format!("**{}**", Line.prose(&found.finding.rule)) } else { title(found) };
        if let Some(repeats) = self.member.repeats.filter(|repeats| *repeats > 0) {
            title += &format!(" · **and {repeats} more like it**");
        }
        let change = self.member.changed.map(|changed| changed.change);
        let follower = change.filter(|change| change.caused_by.is_some());
        let chain = follower.and_then(|change| change.chain.as_ref()).filter(|_| self.with_cause);

        let mut lines = vec![format!("{} {title}", level_icon(found.finding.level))];
        let message = Line.prose(&found.finding.message);
        if !message.is_empty() {
            lines.push(message);
        }
        lines.extend(chain.map(|chain| format!("**Cause:** {}", Line.prose(chain))));
        if self.with_fix && !found.finding.fix.is_empty() {
            lines.push(format!("**Fix:** {}", Line.prose(&found.finding.fix)));
        }
        let mut item = lines.join(BREAK) + "\n\n";
        // What forces a follower's replacement is only ever known after apply, and its message says so.
        let needs_values = !self.is_on_root && follower.is_none_or(|change| change.action != ActionKind::Replace);
        if let Some(change) = change.filter(|change| needs_values && !change.evidence.is_empty()) {
            item += &(diff::brief(&change.evidence) + "\n");
        }
        if self.with_fix {
            item += &snippet(found.finding);
        }
        item
    }
}

/// The graph shows why an object is replaced, but not why it is updated or deleted.
fn needs_cause(member: Member<'_>, cascades_are_drawn: bool) -> bool {
    !cascades_are_drawn || member.changed.is_some_and(|changed| changed.change.action != ActionKind::Replace)
}

fn on_its_own(member: Member<'_>, cascades_are_drawn: bool) -> String {
    let member = Member { repeats: None, ..member };
    Item { member, is_on_root: false, with_cause: needs_cause(member, cascades_are_drawn), with_fix: true }.render()
}

fn snippet(finding: &Finding) -> String {
    match finding.snippet.as_slice() {
        [] => String::new(),
        lines => format!("```hcl\n{}```\n\n", fenced(lines.iter().map(|line| &**line))),
    }
}
