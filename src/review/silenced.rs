//! The blocks that the default policy would have raised on a plan, and the policy in force does not.

use super::report::Silenced;
use crate::plan::Change;
use crate::policy::{Level, RuleId};
use crate::rules::{self, Context};
use crate::value::{Text, code};

pub fn blocks(cx: &Context<'_, '_>) -> Vec<Silenced> {
    let mut silenced = Vec::new();
    for &rule in &cx.policy.lowered_blocks {
        let reason = format!("the policy sets the rule to {}", cx.policy.level(rule).name());
        let violations = rules::rule(rule).check.into_iter().flat_map(|check| check(cx));
        for violation in violations.filter(|violation| violation.highest_level == Level::Block) {
            silenced.push(entry(cx, rule, violation.change.map(|id| cx.plan.change(id)), &reason));
        }
    }
    for change in cx.plan.changed().filter(|change| change.action.destroys() && cx.policy.denies_data_in(change)) {
        let rule = if change.action.replaces() { RuleId::StatefulReplace } else { RuleId::StatefulDelete };
        let reason = format!("the policy says that {} holds no data", code(change.type_name()));
        silenced.push(entry(cx, rule, Some(change), &reason));
    }
    silenced
}

fn entry(cx: &Context<'_, '_>, rule: RuleId, change: Option<&Change<'_>>, reason: &str) -> Silenced {
    Silenced {
        rule: Text::literal(rule.name()),
        address: change.map(|change| cx.redactor.text(&change.address)),
        reason: cx.redactor.text(reason),
    }
}
