//! Switches that kept the public out, or rights narrow, and that the plan turns off or deletes.

use std::collections::{HashMap, HashSet};

use crate::plan::{Action, Change};
use crate::policy::Level;
use crate::policy::catalogue::exposure::Guard;
use crate::policy::catalogue::{Patterns, Table};
use crate::rules::exposure::origins::{Written, written};
use crate::rules::exposure::subject::{self, Name};
use crate::rules::exposure::{catalogued, is_written, leaves, path, predecessor, root};
use crate::rules::{Context, Violation};
use crate::value::{AttrPath, Value, listed};

/// An object that holds the switches of a guard.
type Guarded<'r, 'a> = (&'r Change<'a>, &'static Guard);

/// What the other objects of the plan do for each subject.
#[derive(Default)]
struct Subjects<'r, 'a> {
    /// The deleted object that held the subject's switches.
    former_holders: HashMap<Name, &'r Change<'a>>,
    /// Those for which some object will have every switch on.
    closed: HashSet<Name>,
    /// Those that get a new holder, or are destroyed themselves.
    taken_care_of: HashSet<Name>,
}

impl<'r, 'a> Subjects<'r, 'a> {
    fn of(cx: &Context<'_, '_>, deleted: &[Guarded<'r, 'a>], written: &[Guarded<'r, 'a>]) -> Self {
        let mut subjects = Self::default();
        for &(change, guard) in deleted {
            if let Some(name) = Name::of(&guard.subject, change, change.before()) {
                subjects.former_holders.insert(name, change);
            }
        }
        for &(change, guard) in written {
            let name = || Name::of(&guard.subject, change, change.after());
            if change.action == Action::Create {
                subjects.taken_care_of.extend(name());
            }
            if switches_on(guard, change.after()).count() == guard.paths.len() {
                subjects.closed.extend(name());
            }
        }
        let protected = deleted.iter().map(|(_, guard)| (&guard.subject, &guard.protects));
        subjects.taken_care_of.extend(subject::destroyed(cx.plan, protected));
        subjects
    }
}

pub fn lifted(cx: &Context<'_, '_>, table: &Table<Guard>) -> Vec<Violation> {
    let guards = catalogued(cx.plan.changed().filter(|change| change.deposed.is_none()), table);
    let (deleted, mut written): (Vec<_>, Vec<_>) =
        guards.into_iter().partition(|(change, _)| change.action == Action::Delete);
    written.retain(|(change, _)| is_written(change));
    let subjects = Subjects::of(cx, &deleted, &written);

    let by_writes = written.iter().filter_map(|&guarded| lifted_by_write(cx, guarded, &subjects));
    let by_deletes = deleted.iter().filter_map(|&guarded| lifted_by_delete(cx, guarded, &subjects));
    by_writes.chain(by_deletes).collect()
}

fn lifted_by_write<'r, 'a>(
    cx: &Context<'r, 'a>,
    (change, guard): Guarded<'r, 'a>,
    subjects: &Subjects<'r, 'a>,
) -> Option<Violation> {
    if !guard.when.all_hold(change.after()) || guard.unless.any_holds(change.after()) {
        return None;
    }
    let name = Name::of(&guard.subject, change, change.after());
    let former_holder = name.as_ref().and_then(|name| subjects.former_holders.get(name).copied());
    let Some(old) = predecessor(cx, change).or(former_holder) else {
        return created_off(cx, change, guard, name.is_some());
    };
    let is_taken_over = name.is_some_and(|name| subjects.closed.contains(&name));
    if is_taken_over { None } else { turned_off(cx, change, guard, old.before()) }
}

fn lifted_by_delete(
    cx: &Context<'_, '_>,
    (change, guard): Guarded<'_, '_>,
    subjects: &Subjects<'_, '_>,
) -> Option<Violation> {
    let before = change.before();
    let turns_switches_off =
        guard.lifted_by_delete && !guard.outlives.any_holds(before) && switches_on(guard, before).next().is_some();
    if !turns_switches_off || cx.renames.new_self(change).is_some() {
        return None;
    }
    let name = Name::of(&guard.subject, change, before);
    if name.is_some_and(|name| subjects.taken_care_of.contains(&name) || subjects.closed.contains(&name)) {
        return None;
    }
    let message = format!("Deleted while what it protects stays. {}", guard.says);
    let fix = "Restore the block, or keep the setting with a `removed` block and `destroy = false`.";
    Some(Violation::on(change, message).fix(fix).at_most(guard.at_most.unwrap_or(Level::Block)))
}

fn switches_on<'g>(guard: &'g Guard, object: &Value<'_>) -> impl Iterator<Item = &'g String> {
    guard.paths.iter().filter(|dotted| is_on(guard, object, dotted))
}

fn is_on(guard: &Guard, object: &Value<'_>, dotted: &str) -> bool {
    if guard.off.as_slice().is_empty() {
        return leaves(object, dotted).any(|value| guard.on.fit(value));
    }
    !object.is_null() && !is_off(guard, object, dotted)
}

fn is_off(guard: &Guard, object: &Value<'_>, dotted: &str) -> bool {
    if guard.off.as_slice().is_empty() {
        return leaves(object, dotted).all(|value| !value.is_unknown() && !guard.on.fit(value));
    }
    // A block that is written counts even if it is empty, so lists are not taken apart here.
    object.select(dotted).into_iter().any(|value| guard.off.fit(value))
}

/// The value at a path that fits, or else the first one.
fn deciding<'v, 'a>(object: &'v Value<'a>, dotted: &str, patterns: &Patterns) -> Option<&'v Value<'a>> {
    leaves(object, dotted).find(|value| patterns.fit(value)).or_else(|| leaves(object, dotted).next())
}

fn turned_off<'a>(cx: &Context<'_, 'a>, change: &Change<'a>, guard: &Guard, before: &Value<'a>) -> Option<Violation> {
    let after = cx.best_known(change);
    let off: Vec<_> = switches_on(guard, before).filter(|dotted| is_off(guard, after, dotted)).collect();
    let unset = Value::default();
    let transition = |dotted: &&String| {
        let old = deciding(before, dotted, &guard.on).unwrap_or(&unset);
        let new = deciding(after, dotted, &guard.off).unwrap_or(&unset);
        cx.transition(&path(dotted), old, new)
    };
    let attribute = AttrPath::attribute(root(off.first()?));
    let message = format!("Changes {}. {}", listed(off.iter().map(transition)), guard.says);
    let violation = Violation::on(change, message).at(attribute).at_most(guard.at_most.unwrap_or(Level::Block));
    Some(violation.fix("Undo the change. If it is meant, add a waiver that says why."))
}

fn created_off(cx: &Context<'_, '_>, change: &Change<'_>, guard: &Guard, subject_exists: bool) -> Option<Violation> {
    let mut off: Vec<_> =
        guard.paths.iter().filter(|dotted| guard.on_by_default && is_off(guard, change.after(), dotted)).collect();
    let level = if off.len() == guard.paths.len() {
        Level::Block
    } else if subject_exists {
        Level::Review
    } else {
        Level::Notice
    };
    off.retain(|dotted| written(cx, change, dotted) != Written::Unset);
    let attribute = AttrPath::attribute(root(off.first()?));
    let names = listed(off.iter().map(|dotted| cx.name(&path(dotted))));
    let message = format!("Turns off {names}, which the cloud has on by default. {}", guard.says);
    Some(Violation::on(change, message).at(attribute).at_most(level))
}
