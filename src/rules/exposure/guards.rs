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

type Guarded<'r, 'a> = (&'r Change<'a>, &'static Guard);

pub fn lifted(cx: &Context<'_, '_>, table: &Table<Guard>) -> Vec<Violation> {
    let guards = catalogued(cx.plan.changed().filter(|change| change.deposed.is_none()), table);
    let named = |&(change, guard): &Guarded<'_, '_>, object| Name::of(&guard.subject, change, object);
    let (deleted, kept): (Vec<_>, Vec<_>) = guards.into_iter().partition(|(change, _)| change.action == Action::Delete);
    let written: Vec<_> = kept.into_iter().filter(|(change, _)| is_written(change)).collect();
    let former: HashMap<_, _> = deleted.iter().filter_map(|one| Some((named(one, one.0.before())?, one.0))).collect();
    let created = written.iter().filter(|(change, _)| change.action == Action::Create);
    let mut taken_care_of: HashSet<_> = created.filter_map(|one| named(one, one.0.after())).collect();
    let closed =
        written.iter().filter(|(change, guard)| switches_on(guard, change.after()).count() == guard.paths.len());
    let closed: HashSet<_> = closed.filter_map(|one| named(one, one.0.after())).collect();
    let protected = deleted.iter().map(|(_, guard)| (&guard.subject, &guard.protects));
    taken_care_of.extend(subject::destroyed(cx.plan, protected));

    let mut violations = Vec::new();
    for one @ &(change, guard) in &written {
        if !guard.when.all_hold(change.after()) || guard.unless.any_holds(change.after()) {
            continue;
        }
        let name = named(one, change.after());
        let twin = name.as_ref().and_then(|name| former.get(name).copied());
        let found = match predecessor(cx, change).or(twin) {
            // Another object has taken the switches over.
            Some(_) if name.as_ref().is_some_and(|name| closed.contains(name)) => None,
            Some(old) => turned_off(cx, change, guard, old.before()),
            None => created_off(cx, change, guard, name.is_some()),
        };
        violations.extend(found);
    }
    for one @ &(change, guard) in &deleted {
        let is_lifted = guard.lifted_by_delete
            && !guard.outlives.any_holds(change.before())
            && switches_on(guard, change.before()).next().is_some()
            && cx.renames.new_self(change).is_none()
            && !named(one, change.before()).is_some_and(|name| taken_care_of.contains(&name) || closed.contains(&name));
        if is_lifted {
            let message = format!("Deleted while what it protects stays. {}", guard.says);
            let fix = "Restore the block, or keep the setting with a `removed` block and `destroy = false`.";
            violations.push(Violation::on(change, message).fix(fix).at_most(guard.at_most.unwrap_or(Level::Block)));
        }
    }
    violations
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
        guard.paths.iter().filter(|one| guard.on_by_default && is_off(guard, change.after(), one)).collect();
    let level = match off.len() == guard.paths.len() {
        true => Level::Block,
        false if subject_exists => Level::Review,
        false => Level::Notice,
    };
    off.retain(|dotted| written(cx, change, dotted) != Written::Unset);
    let attribute = AttrPath::attribute(root(off.first()?));
    let names = listed(off.iter().map(|dotted| cx.name(&path(dotted))));
    let message = format!("Turns off {names}, which the cloud has on by default. {}", guard.says);
    Some(Violation::on(change, message).at(attribute).at_most(level))
}
