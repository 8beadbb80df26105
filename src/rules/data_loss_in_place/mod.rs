//! `data-loss-in-place`: a create or an update that deletes data, though the plan shows no destroy.

mod deletion;
mod expiry;

use super::analysis::relatives::Relatives;
use super::analysis::removals::Removals;
use super::analysis::settings::{violation, worsenings};
use super::{Context, Rule, Violation};

pub static RULE: Rule = Rule {
    summary: "loses data through a create or an update (expiry rule, retention cut, replica or column dropped)",
    detail: "The engine counts these as harmless, and the service deletes the data afterwards. It covers an expiry \
             rule that is added to an existing bucket or registry, enabled, shortened or widened; log, stream, queue \
             and topic retention that is cut, where 0, -1 or no value can mean forever; a replica, column, nested \
             field or column family that is dropped; a time to live that is switched on; a key that is disabled; and \
             a retention setting whose deletion brings back a shorter default. It is quiet for an object made in the \
             same plan, for transitions and aborted uploads, and for a rule that deletes no more than an earlier one \
             did.",
    remedy: "Check that nobody needs the data that this removes, or export it first.",
    question: "Can the data that {} will drop be spared, or has it been copied?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let relatives = Relatives::new(cx);
    let removals = Removals::new(&relatives);
    let mut violations = Vec::new();
    for (change, facts) in relatives.changed() {
        violations.extend(removals.violation(change, &facts.retainers));
        if relatives.is_new_store(change) {
            continue;
        }
        let mut found = worsenings(&relatives, change, &facts.data);
        found.extend(facts.expiry.into_iter().flat_map(|dialect| expiry::worsenings(&relatives, change, dialect)));
        violations.extend(violation(change, &found));
    }
    violations
}
