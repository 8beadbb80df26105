//! `disruptive-destroy`: the plan destroys something that traffic or an identity depends on.

use super::{Context, Rule, Violation};
use crate::policy::catalogue::Class;

pub static RULE: Rule = Rule {
    summary: "destroys something that holds no data but takes traffic or an identity with it",
    detail: "Instances, networks, addresses, load balancers and roles can be made again, but not without an outage \
             or a new identifier that others must learn.",
    remedy: "Undo the change, or plan for the interruption.",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let destroyed = cx.plan.changed().filter(|change| change.action.destroys());
    let violations = destroyed.filter_map(|change| {
        let Class::Disruptive(effect) = cx.policy.class_of(change)? else { return None };
        let message = format!("{} Destroying it {effect}.", cx.destruction(change));
        Some(Violation::on(change, message).fix(cx.way_to_keep(change)))
    });
    violations.collect()
}
