//! `drift-reverted`: the apply would undo what someone did outside the engine.

use super::analysis::outside_changes::OutsideChange;
use super::{Context, Rule, Violation};
use crate::value::listed;

pub static RULE: Rule = Rule {
    summary: "undoes a change made outside the engine",
    detail: "The outside change may be an emergency fix. Attributes are compared one by one, so refresh noise, and \
             drift that the plan keeps, raise nothing. Creating an object that was deleted outside counts.",
    remedy: "Ask who made the change. To keep it, put it in the configuration or under `ignore_changes`.",
    question: "Who changed {} by hand, and is it safe to undo that?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let reverted = cx.outside.0.iter().filter(|outside| outside.is_reverted());
    reverted.filter_map(|outside| violation(cx, outside)).collect()
}

fn violation(cx: &Context<'_, '_>, outside: &OutsideChange<'_, '_>) -> Option<Violation> {
    let planned = outside.planned?;
    let mut reverted = outside.edits.iter().filter(|edit| edit.reverted).map(|edit| &edit.difference).peekable();
    let Some(first) = reverted.peek().map(|edit| edit.path.clone()) else {
        return Some(
            Violation::on(planned, "It was deleted outside the engine, and this plan creates it again.")
                .fix("Ask who deleted it. If that was meant, remove it from the configuration."),
        );
    };
    let edits = listed(reverted.map(|edit| cx.transition(&edit.path, &edit.before, &edit.after)));
    Some(Violation::on(planned, format!("This plan undoes an outside change to {edits}.")).at(first))
}
