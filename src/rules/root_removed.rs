//! `root-removed`: the edit takes a whole root module away, which no plan can show.

use super::{Rule, Violation};
use crate::value::code;

pub static RULE: Rule = Rule {
    summary: "is missing because the edit deletes or moves its root module",
    detail: "Only `check --run` with `--since` can see this. Deleting a folder destroys nothing: its objects stay, and \
             nothing manages them any more. A root that was moved is planned in its new place, where it needs the \
             state that it had.",
    remedy: "If its state still holds objects, remove their blocks and apply that before you delete the folder. If it \
             has moved, check that the new folder uses the same state.",
    question: "Has all that the removed root managed been destroyed or handed over?",
    check: None,
};

pub fn violation(root: &str) -> Violation {
    Violation::plan_wide(format!("{} is no longer a root module, so nothing manages what its state holds.", code(root)))
}
