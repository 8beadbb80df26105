//! `irreversible-change`: a create or an update that no later apply can take back.

use super::analysis::relatives::Relatives;
use super::analysis::settings::{violation, worsenings};
use super::{Context, Rule, Violation};

pub static RULE: Rule = Rule {
    summary: "does what cannot be undone, or locks its owners out",
    detail: "Reverting the commit will not revert this. It covers a major upgrade of a database, cache or search \
             engine, or of its Helm chart; a retention lock that is set or lengthened, on a new object too; a replica \
             that is promoted; a key policy that stops naming the account; a resource, organization or sign-in policy \
             that denies everyone; and a public repository that is made private. A one-way step that is routine, such \
             as the next Kubernetes version or purge protection, is a notice. Minor upgrades and locks that an \
             administrator can lift are no finding.",
    remedy: "Try it on a copy first, and make sure of a backup or another way in.",
    question: "Has the change to {} been tried on a copy, since there is no way back?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let relatives = Relatives::new(cx);
    let mut violations = Vec::new();
    for (change, facts) in relatives.changed() {
        let mut settings = facts.irreversible.clone();
        if relatives.is_new_store(change) {
            settings.retain(|setting| setting.even_if_new);
        }
        violations.extend(violation(change, &worsenings(&relatives, change, &settings)));
    }
    violations
}
