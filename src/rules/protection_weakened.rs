//! `protection-weakened`: a safeguard is turned off, lowered, or deleted while what it guards stays.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::analysis::relatives::{Among, Link, Relatives};
use super::analysis::settings::{violation, worsenings};
use super::{Context, Rule, Violation};
use crate::address::ModulePath;
use crate::plan::{Action, Change};
use crate::policy::catalogue::losses::Guard;
use crate::policy::catalogue::{Class, recovery_facts};
use crate::value::AttrPath;

pub static RULE: Rule = Rule {
    summary: "turns off or lowers deletion protection, backups, versioning or encryption",
    detail: "Nothing is lost yet, but the next mistake can no longer be stopped or undone. It covers deletion and purge \
             protection, `force_destroy`, final snapshots, backup retention, point-in-time recovery, versioning, soft \
             delete and encryption, and a lock or backup setting that is deleted while the object it guards stays. A \
             new object is no finding, however weak, and neither is a value that is missing only because the object \
             is replaced. A protection that the configuration leaves unknown until apply is one.",
    remedy: "Keep the protection. If this prepares a planned deletion, say so in the review.",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let (relatives, emptied) = (Relatives::new(cx), OnceCell::new());
    let mut violations = Vec::new();
    for (change, facts) in relatives.changed() {
        let is_teardown = || {
            let emptied = emptied.get_or_init(|| emptied_modules(cx));
            emptied.get(&Some(&change.address.module)).or(emptied.get(&None)) == Some(&true)
        };
        let lifted = facts.guard.and_then(|guard| lifted(&relatives, change, guard, is_teardown));
        violations.extend(lifted.or_else(|| violation(change, &worsenings(&relatives, change, &facts.protections))));
    }
    violations
}

/// A guard that is deleted, or moved to another object, with nothing in its place.
fn lifted<'r, 'a>(
    relatives: &Relatives<'_, 'r, 'a>,
    change: &'r Change<'a>,
    guard: &Guard,
    is_teardown: impl Fn() -> bool,
) -> Option<Violation> {
    let (cx, before) = (relatives.cx, change.before());
    if change.action != Action::Delete && !relatives.changes_parent(change)
        || !guard.when.all_hold(before)
        || guard.unless.any_holds(before)
        || recovery_facts(change.type_name(), before).iter().any(|fact| fact.survives)
    {
        return None;
    }
    let names_objects = |link: &Link<'_, '_>| link.names().any(|name| !name.contains('*'));
    let guarded = match relatives.link(change, before).filter(names_objects) {
        Some(link) if goes_too(relatives, link) || is_succeeded(relatives, link, guard) => return None,
        Some(link) => cx.show(&AttrPath::attribute(link.by), link.name()),
        None if cx.renames.new_self(change).is_some() || is_teardown() => return None,
        None => "what it covers".into(),
    };
    let verb = if change.action == Action::Delete { "Deleted" } else { "Moved elsewhere" };
    let message = format!("{verb} while {guarded} stays. That {}.", guard.says);
    Some(Violation::on(change, message))
}

fn goes_too<'r, 'a>(relatives: &Relatives<'_, 'r, 'a>, link: Link<'r, 'a>) -> bool {
    link.names().all(|name| !relatives.parents(link, name, Among::Destroyed).is_empty())
}

fn is_succeeded<'r, 'a>(relatives: &Relatives<'_, 'r, 'a>, link: Link<'r, 'a>, guard: &Guard) -> bool {
    let has = |among| {
        let spellings = guard.types.iter().flat_map(|types| link.parent.by.iter().map(move |by| (types, by)));
        spellings.flat_map(|(types, by)| relatives.siblings(link, types, by, among)).any(|other| other.is_managed())
    };
    has(Among::Created) || guard.one_suffices && has(Among::Lasting)
}

/// For each module that holds data, and under `None` for the whole plan: whether all of that is deleted.
fn emptied_modules<'r>(cx: &Context<'r, '_>) -> HashMap<Option<&'r ModulePath>, bool> {
    let mut emptied = HashMap::new();
    for change in cx.plan.managed().filter(|c| cx.policy.class_of(c).is_some_and(Class::holds_data)) {
        for place in [Some(&change.address.module), None] {
            *emptied.entry(place).or_insert(true) &= change.action == Action::Delete;
        }
    }
    emptied
}
