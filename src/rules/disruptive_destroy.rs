//! `disruptive-destroy`: the plan destroys something that traffic or an identity depends on.

use super::analysis::destructions::Destruction;
use super::{Context, Rule, Violation};
use crate::plan::Change;
use crate::policy::catalogue::Class;

pub static RULE: Rule = Rule {
    summary: "destroys something that holds no data but takes traffic or an identity with it",
    detail: "Instances, networks, addresses, load balancers and roles can be made again, but not without an outage or \
             a new identifier that others must learn. Smaller things count by their values: a DNS record, a route, \
             the last rule that admits traffic, a workload's policy or role, a trigger, a secret's last version and a \
             certificate. These are no finding when they have a successor or go with their owner. A config map, a \
             function, a security group or a target group counts only if something that stays in the plan uses it. No \
             successor helps an API that is disabled on destroy, an `aws_iam_policy_attachment` or a disk attachment, \
             because the delete undoes it. A function or service that is replaced is a finding if the plan leaves its \
             permissions alone, since they vanish with the old object.",
    remedy: "Undo the change, or plan for the interruption.",
    question: "What still depends on {}, and how long may that be down?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    cx.plan.changed().filter_map(|change| violation(cx, change, cx.cost_of(change)?)).collect()
}

fn violation(cx: &Context<'_, '_>, change: &Change<'_>, cost: &Destruction) -> Option<Violation> {
    let Class::Disruptive(effect) = cost.class? else { return None };
    let mut message = match &cost.circumstances {
        Some(circumstances) => format!("{circumstances} That {effect}."),
        None => format!("{} Destroying it {effect}.", cx.destruction(change)),
    };
    let mut fix = cx.way_to_keep(change);
    if let Some(vanishing) = &cost.vanishing {
        message += &format!(" It takes {vanishing} with it, which this plan does not make again.");
        fix += " If it must be replaced, give what it takes with it a `replace_triggered_by` that names it.";
    }
    Some(Violation::on(change, message).fix(fix))
}
