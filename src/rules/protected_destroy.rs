//! `protected-destroy`: the plan gives up something that the policy protects.

use super::{Context, Rule, Violation};
use crate::address::Address;
use crate::plan::Change;
use crate::value::code;

pub static RULE: Rule = Rule {
    summary: "replaces, deletes or forgets an address under `protect`",
    detail: "The previous address counts too, so moving an object out of a protected module does not free it. Unlike \
             `prevent_destroy`, the protection does not vanish with the block.",
    remedy: "Undo the change, or take the address out of `protect` in a change of its own.",
    question: "Who has agreed to give up {}, which the policy protects?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let given_up = cx.plan.changed().filter(|change| change.action.destroys() || change.action.forgets());
    given_up.filter_map(|change| change.addresses().find_map(|address| violation(cx, change, address))).collect()
}

/// `None` if the policy does not protect `address`, which is the change's own or its previous one.
fn violation(cx: &Context<'_, '_>, change: &Change<'_>, address: &Address) -> Option<Violation> {
    let protect = &cx.policy.protect;
    let position = *protect.covering(address).first()?;
    let pattern = code(&protect.patterns()[position]);
    let what = if *address == change.address { "it".into() } else { format!("its previous address {}", code(address)) };
    let message = format!("{} The policy protects {what} with {pattern}.", cx.destruction(change));
    let violation = Violation::on(change, message);
    Some(if change.action.destroys() { violation.fix(cx.way_to_keep(change)) } else { violation })
}
