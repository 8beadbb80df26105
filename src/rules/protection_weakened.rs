//! `protection-weakened`: a safeguard is turned off, lowered, or deleted while what it guards stays.

use super::analysis::relatives::Relatives;
use super::analysis::removals::Removals;
use super::analysis::settings::{violation, worsenings};
use super::{Context, Rule, Violation};

pub static RULE: Rule = Rule {
    summary: "turns off or lowers deletion protection, backups, redundancy, encryption or audit logs",
    detail: "Nothing is lost yet, but the next mistake can no longer be stopped, undone or traced. It covers deletion \
             and purge protection, `force_destroy`, final snapshots, backup retention, point-in-time recovery, \
             versioning, soft delete, persistence, copies in a second region, encryption at rest, required TLS and its \
             lowest version, DNSSEC, audit and flow logs, threat detection, web firewalls, network policies, branch \
             protection, and local accounts or keys that are turned back on. It also covers a lock, a backup setting, \
             an audit setting or a network policy that is deleted with no successor while the object it guards stays. \
             A new object is no finding, however weak, and neither is a value that is missing only because the object \
             is replaced. A protection that the configuration leaves unknown until apply is one. It also covers a \
             guardrail that is detached or left, and findings or alerts that are muted wholesale; one alert that is \
             turned off is a notice.",
    remedy: "Keep the protection. If this prepares a planned deletion, say so in the review.",
    question: "Why does {} need less protection, and will it be put back?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let relatives = Relatives::new(cx);
    let removals = Removals::new(&relatives);
    let mut violations = Vec::new();
    for (change, facts) in relatives.changed() {
        let lifted = removals.violation(change, &facts.guards);
        violations.extend(lifted.or_else(|| violation(change, &worsenings(&relatives, change, &facts.protections))));
    }
    violations
}
