//! `plan-errored`: planning stopped part-way.

use super::{Context, Rule, Violation, failed_check};

pub static RULE: Rule = Rule {
    summary: "is incomplete through an error",
    detail: "The engine still saves such a plan and `show -json` exits 0, so it can look harmless. No level, waiver \
             or `--fail-on` lets it exit 0.",
    remedy: "Read the error in the output of `plan`, fix it, and plan again.",
    question: "What stopped {} part-way, and what else does it change once that is fixed?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    if !cx.plan.errored {
        return Vec::new();
    }
    let mut sentences = vec!["Planning stopped with an error, so the list of changes is incomplete.".to_owned()];
    sentences.extend(cx.plan.failed_checks.iter().take(3).map(|failed| failed_check::describe(cx, failed)));
    vec![Violation::plan_wide(sentences.join(" "))]
}
