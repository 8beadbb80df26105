//! `out-of-scope`: the plan touches more than the pull request says.

use super::analysis::scope::ScopeKind;
use super::{Context, Rule, Violation};

pub static RULE: Rule = Rule {
    summary: "changes something outside the declared target",
    detail: "Runs only when a scope is declared.",
    remedy: "Apply the other change on its own, or widen the scope.",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let outside = cx.plan.changed().filter(|change| cx.scope.of(change).is_some_and(|kind| kind != ScopeKind::Target));
    outside.map(|change| Violation::on(change, "It is outside the declared target.")).collect()
}
