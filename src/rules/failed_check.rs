//! `failed-check`: an assertion of the configuration's own does not hold.

use super::{Context, Rule, Violation};
use crate::value::{code, listed};

pub static RULE: Rule = Rule {
    summary: "fails a `check`",
    detail: "The engine only warns about a failed `check` block and lets the apply go ahead. A check that cannot be \
             decided until apply raises nothing, and a condition that stopped the plan is left to `plan-errored`.",
    remedy: "Fix what the check reports, or correct the check.",
    question: "Is it safe to apply {} while a check fails?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    if cx.plan.errored {
        return Vec::new();
    }
    cx.plan.failed_checks.iter().map(|failed| Violation::plan_wide(describe(cx, failed))).collect()
}

pub(super) fn describe(cx: &Context<'_, '_>, failed: &crate::plan::FailedCheck<'_>) -> String {
    let messages = listed(failed.messages.iter().map(|message| code(cx.redactor.free_text(message))));
    format!("{} fails{}{messages}.", code(&failed.address), if messages.is_empty() { "" } else { ": " })
}
