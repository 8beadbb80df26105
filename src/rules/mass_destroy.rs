//! `mass-destroy`: so much is destroyed that the plan may have been made against the wrong state.

use super::{Context, Rule, Violation};
use crate::plan::Action;
use crate::policy::Level;

const FEWEST_TO_BLOCK: usize = 10;
const MOST_WITHOUT_REVIEW: usize = 50;

pub static RULE: Rule = Rule {
    summary: "destroys 10 or more objects that are over half the state; over 50 in a larger state is a review",
    detail: "That is the mark of a wrong workspace, backend key or variable file. Replacements count, as they do in \
             the engine's own summary.",
    remedy: "Check the workspace, the backend key and the variable files that the plan was made with.",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let destroyed = cx.plan.changed().filter(|change| change.action.destroys()).count();
    // A targeted plan lists fewer objects than the state has, and a trimmed one has no state.
    let listed = cx.plan.managed().filter(|change| change.action != Action::Create).count();
    let existing = cx.plan.state.managed().count().max(listed);
    let violation =
        Violation::plan_wide(format!("The plan destroys {destroyed} of the {existing} objects in the state."));
    if destroyed >= FEWEST_TO_BLOCK && destroyed * 2 > existing {
        vec![violation]
    } else if destroyed > MOST_WITHOUT_REVIEW {
        vec![violation.at_most(Level::Review).fix("Check that so many are meant to go, or split the change.")]
    } else {
        Vec::new()
    }
}
