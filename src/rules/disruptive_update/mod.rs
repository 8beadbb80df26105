//! `disruptive-update`: an update that takes a service down, or cuts its capacity or redundancy.

mod outranked;
mod selector;
mod traffic;

use super::analysis::relatives::Relatives;
use super::analysis::settings::{violation, worsenings};
use super::{Context, Rule, Violation};
use crate::plan::Action;
use crate::policy::catalogue::Class;

pub static RULE: Rule = Rule {
    summary: "takes a service down, or cuts its capacity or redundancy, through an update",
    detail: "The plan shows a change in place, but clients notice. It covers a service, trigger or identity that is \
             stopped or disabled; a count that falls to zero, or to a quarter or less; high availability, a zone or \
             the last replica taken away; a database renamed or a port moved; an index, a host name or a default route \
             dropped; a route turned into a black hole; a schedule that scales to zero; keys that are regenerated; a \
             denying firewall rule that comes to outrank one that admits traffic, in either direction (a default deny \
             at the last priority is no finding); a Kubernetes service that no longer selects any of the plan's \
             workloads; a node pool whose nodes are rebuilt; and a switch of the way in which clients authenticate. A \
             plain restart, as after a new machine size or start-up script, is a notice. Scaling up, modest scaling \
             down, a lower minimum under an autoscaler and a rolling release are no finding. Of a Helm release only \
             the usual names for replicas and persistence are known.",
    remedy: "Undo the change, or apply it when the interruption is acceptable.",
    question: "Who will notice the change to {}, and when may it be applied?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let relatives = Relatives::new(cx);
    let mut cut_off = outranked::cut_off(&relatives);
    let mut violations = Vec::new();
    for (change, facts) in relatives.changed() {
        // The destroy rules already report the replacement of anything that matters.
        let is_harmless = || cx.class_of(change).is_none_or(|class| class == Class::Harmless);
        if change.action == Action::Update || is_harmless() {
            let mut found = worsenings(&relatives, change, &facts.disruptions);
            found.extend(facts.selector.and_then(|selector| selector::loses_targets(&relatives, change, selector)));
            found.extend(cut_off.remove(&change.id));
            violations.extend(violation(change, &found));
        }
    }
    violations
}
