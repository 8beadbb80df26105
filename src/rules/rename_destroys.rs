//! `rename-destroys`: an object is destroyed only because its address changed.

use super::analysis::renames::{Leftover, Pair, Suggestion, hand_over};
use super::{Context, Rule, Violation};
use crate::value::{AttrPath, code, listed};

pub static RULE: Rule = Rule {
    summary: "destroys an object only because its address changed",
    detail: "A delete is paired with the create that has the same values, where unknown matches anything and null \
             equals empty; or, as a likely pair, with the one that has the same name in the same place. The report \
             holds the blocks that avoid the destroy, and `--output moved=FILE` writes them. Over several plans, a \
             named object that one root deletes and another creates counts too.",
    remedy: "Add the suggested `moved` block.",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    cx.renames
        .pairs
        .iter()
        .zip(&cx.renames.suggestions)
        .map(|(pair, suggestion)| violation(cx, pair, suggestion))
        .collect()
}

fn violation(cx: &Context<'_, '_>, pair: &Pair, suggestion: &Suggestion) -> Violation {
    let (deleted, created) = (cx.plan.change(pair.deleted), cx.plan.change(pair.created));
    let new_address = code(&created.address);
    let difference = |name: &String| {
        cx.transition(&AttrPath::attribute(name), deleted.before().get(name), created.after().get(name))
    };
    let mut message = match pair.differing.as_slice() {
        [] => format!("It is destroyed and created again as {new_address}, with the same values."),
        differing => format!(
            "It is likely the same object as {new_address}, apart from {}.",
            listed(differing.iter().map(difference))
        ),
    };
    if pair.ambiguous {
        message += " The pairing is ambiguous: other objects fit as well, so check which becomes which.";
    }
    let violation = Violation::on(deleted, message);
    match suggestion {
        Suggestion::Move { .. } => violation,
        Suggestion::HandOver => violation.fix(
            "`moved` cannot change this type: add the suggested `removed` and `import` blocks, and check the import id.",
        ),
        Suggestion::MoveByHand => violation
            .fix("Its old block is still declared, which a `moved` block does not allow: use `terraform state mv`."),
    }
}

/// For an object that this root deletes and the root of `other_plan` creates.
pub fn between_roots(deleted: &Leftover, created: &Leftover, other_plan: &str) -> Violation {
    let (new_address, other_plan) = (code(&created.shown), code(other_plan));
    let id = deleted.object_id.as_ref().map(ToString::to_string).unwrap_or_default();
    let [removed, import] = hand_over(&deleted.address, &created.shown, id);
    let snippet = [vec!["# In this root".into()], removed, vec![String::new(), "# In the other root".into()], import];
    Violation::plan_wide(format!(
        "It is deleted here and created as {new_address} in {other_plan}, with the same values."
    ))
    .fix("Unless the two roots use different accounts, forget it here and import it there.")
    .snippet(snippet.concat())
}
