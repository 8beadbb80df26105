//! `mass-destroy`: so much is destroyed that the plan may have been made against the wrong state.

use std::collections::HashMap;

use super::{Context, Rule, Violation};
use crate::address::Address;
use crate::plan::{Action, Change, Reason};
use crate::policy::Level;
use crate::policy::catalogue::Class;

const FEWEST_TO_BLOCK: usize = 10;
const MOST_WITHOUT_REVIEW: usize = 50;
/// Fewer objects than this are as likely to be one feature as a whole service.
const SMALLEST_SERVICE: usize = 4;

pub static RULE: Rule = Rule {
    summary: "destroys 10 or more objects that are over half the state; over 50, or all of a small state, is a review",
    detail: "That is the mark of a wrong workspace, backend key or variable file. An object that is harmless to destroy \
             does not count if it has a successor: it is replaced or renamed, or its block gets a new instance in its \
             place. So forty new layer versions are no finding. A state of four objects or more is a review when \
             nothing in it is still declared.",
    remedy: "Check the workspace, the backend key and the variable files that the plan was made with.",
    question: "Was {} made with the right backend, workspace and variables?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let lost = lost_objects(cx);
    // A targeted plan lists fewer objects than the state has, and a trimmed one has no state.
    let listed = cx.plan.managed().filter(|change| change.action != Action::Create).count();
    let existing = cx.plan.state.managed().count().max(listed);
    let undeclared = lost.iter().filter(|change| is_undeclared(cx, change)).count();

    let destroyed = cx.plan.changed().filter(|change| change.action.destroys()).count();
    let mut message = format!("The plan destroys {destroyed} of the {existing} objects in the state.");
    if lost.len() < destroyed {
        message += &format!(" Harmless ones with a successor are only {} of those.", destroyed - lost.len());
    }
    let violation = Violation::plan_wide(message);
    if lost.len() >= FEWEST_TO_BLOCK && lost.len() * 2 > existing {
        vec![violation]
    } else if lost.len() > MOST_WITHOUT_REVIEW {
        vec![violation.at_most(Level::Review).fix("Check that so many are meant to go, or split the change.")]
    } else if undeclared == existing && existing >= SMALLEST_SERVICE {
        let message =
            format!("The plan deletes all {existing} objects in the state, as none of them is declared here.");
        vec![Violation::plan_wide(message).at_most(Level::Review)]
    } else {
        Vec::new()
    }
}

/// The objects that are destroyed, less the harmless ones that have a successor.
fn lost_objects<'r, 'a>(cx: &Context<'r, 'a>) -> Vec<&'r Change<'a>> {
    let mut lost: Vec<_> = cx.plan.changed().filter(|change| change.action.destroys()).collect();
    if lost.len() < SMALLEST_SERVICE {
        return lost;
    }
    let mut new_instances = new_instances_by_block(cx);
    lost.retain(|change| {
        let is_harmless = cx.class_of(change) == Some(Class::Harmless);
        let comes_back = change.action.replaces() || cx.renames.new_self(change).is_some();
        !(is_harmless && (comes_back || take_one(&mut new_instances, &change.address.block())))
    });
    lost
}

fn new_instances_by_block(cx: &Context<'_, '_>) -> HashMap<Address, usize> {
    let is_new = |change: &&Change<'_>| change.action == Action::Create && cx.renames.old_self(change).is_none();
    let mut counts = HashMap::new();
    for created in cx.plan.changed().filter(is_new) {
        *counts.entry(created.address.block()).or_default() += 1;
    }
    counts
}

fn take_one(counts: &mut HashMap<Address, usize>, block: &Address) -> bool {
    let Some(count) = counts.get_mut(block).filter(|count| **count > 0) else { return false };
    *count -= 1;
    true
}

/// Whether the configuration does not know the object at all, under this address or another.
fn is_undeclared(cx: &Context<'_, '_>, change: &Change<'_>) -> bool {
    matches!(change.reason, Some(Reason::BlockRemoved | Reason::ModuleRemoved)) && cx.renames.new_self(change).is_none()
}
