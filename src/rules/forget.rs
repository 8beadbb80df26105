//! `forget`: an object leaves the state and keeps running.

use super::{Context, Rule, Violation};
use crate::plan::Change;

pub static RULE: Rule = Rule {
    summary: "abandons an object",
    detail: "Nothing is destroyed, but nobody manages, patches or deletes the object afterwards, and it still costs \
             money. A replacement under `destroy = false` abandons the old object too.",
    remedy: "Make sure that another configuration imports it, or that someone deletes it.",
    question: "Who will manage {} once it has left the state?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let forgotten = cx.plan.changed().filter(|change| change.action.forgets());
    forgotten.map(|change| violation(cx, change)).collect()
}

fn violation(cx: &Context<'_, '_>, change: &Change<'_>) -> Violation {
    let which = if change.action.replaces() { "The old object" } else { "It" };
    Violation::on(change, format!("{} {which} leaves the state and lives on, unmanaged.", cx.destruction(change)))
}
