//! `rename-destroys`: an object is destroyed only because its address changed.

use super::analysis::renames::{Leftover, Pair, Suggestion, hand_over};
use super::{Context, Rule, Violation};
use crate::policy::Level;
use crate::policy::catalogue::Class;
use crate::policy::catalogue::renames::can_coexist;
use crate::value::{AttrPath, code, listed};

pub static RULE: Rule = Rule {
    summary: "destroys an object only because its address changed",
    detail: "A delete is paired with the create that has the same values, where unknown matches anything and null \
             equals empty; or, as a likely pair, with the one that has the same name in the same place. The report \
             holds the blocks that avoid the destroy, and `--output moved=FILE` writes them. Over several plans, a \
             named object that one root deletes and another creates counts too. It is a notice if destroying the \
             object costs nothing and the two can exist side by side. Otherwise, as with a grant or a firewall rule, \
             the delete may run last and undo the create.",
    remedy: "Add the suggested `moved` block.",
    question: "Is {} only being renamed? If so, can a `moved` block keep it?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let renames = cx.renames.pairs.iter().zip(&cx.renames.suggestions);
    renames.map(|(pair, suggestion)| violation(cx, pair, suggestion)).collect()
}

fn violation(cx: &Context<'_, '_>, pair: &Pair, suggestion: &Suggestion) -> Violation {
    let deleted = cx.plan.change(pair.deleted);
    let created = cx.plan.change(pair.created);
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
    let level = if costs_nothing(cx, pair) { Level::Notice } else { Level::Block };
    let violation = Violation::on(deleted, message).at_most(level);
    match suggestion {
        Suggestion::Move { .. } => violation,
        Suggestion::HandOver => violation.fix(
            "`moved` cannot change this type: add the suggested `removed` and `import` blocks, and check the import id.",
        ),
        Suggestion::MoveByHand => violation
            .fix("Its old block is still declared, which a `moved` block does not allow: use `terraform state mv`."),
    }
}

/// Whether the old object is harmless to destroy, and is another one than the new in whichever order they are applied.
fn costs_nothing(cx: &Context<'_, '_>, pair: &Pair) -> bool {
    let deleted = cx.plan.change(pair.deleted);
    let has_another_name = pair.differing.iter().any(|attribute| ["name", "key"].contains(&attribute.as_str()));
    cx.policy.class_of(deleted) == Some(Class::Harmless)
        && cx.class_of(deleted) == Some(Class::Harmless)
        && (has_another_name || can_coexist(deleted.type_name(), deleted.before()))
}

/// For an object that this root deletes and the root of `other_plan` creates.
pub fn between_roots(deleted: &Leftover, created: &Leftover, other_plan: &str) -> Violation {
    let new_address = code(&created.shown);
    let other_plan = code(other_plan);
    let id = deleted.object_id.as_ref().map(ToString::to_string).unwrap_or_default();
    let [removed, import] = hand_over(&deleted.address, &created.shown, id);
    let snippet = [vec!["# In this root".into()], removed, vec![String::new(), "# In the other root".into()], import];
    Violation::plan_wide(format!(
        "It is deleted here and created as {new_address} in {other_plan}, with the same values."
    ))
    .fix("Unless the two roots use different accounts, forget it here and import it there.")
    .snippet(snippet.concat())
}
