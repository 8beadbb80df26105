//! `index-shift`: an edit in the middle of a `count` list rewrites every instance after it.

use super::analysis::renames::Shift;
use super::{Context, Rule, Violation};
use crate::value::{AttrPath, code, counted};

pub static RULE: Rule = Rule {
    summary: "shifts a `count` list",
    detail: "When an element is added, removed or moved anywhere but at the end, later instances take over their \
             neighbours' values. It is raised once a list, on the first instance affected; counted modules count too. \
             No `moved` block is suggested, because the engine refuses one from an index that is still declared.",
    remedy: "Restore the list's order, switch the block to `for_each` with `moved` blocks, and then make the edit.",
    question: "Is {} meant to change, or did its place in the list just shift?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    cx.renames.shifts.iter().map(|shift| violation(cx, shift)).collect()
}

fn violation(cx: &Context<'_, '_>, shift: &Shift) -> Violation {
    let giver = cx.plan.change(shift.giver);
    let taker = cx.plan.change(shift.taker);
    let path = AttrPath::attribute(&shift.attribute);
    let destroyed = shift.affected.iter().filter(|id| cx.plan.change(**id).action.destroys()).count();
    let message = format!(
        "The `count` list shifts from here: {} takes {} from {}. That changes {} and destroys {destroyed}.",
        code(&taker.address),
        cx.transition(&path, taker.before().at(&path), taker.after().at(&path)),
        code(&giver.address),
        counted(shift.affected.len(), "instance"),
    );
    Violation::on(cx.plan.change(shift.first), message).at(path)
}
