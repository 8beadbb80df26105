//! `protected-destroy`: the plan gives up something that the policy protects.

use super::{Context, Rule, Violation};
use crate::value::code;

pub static RULE: Rule = Rule {
    summary: "replaces, deletes or forgets an address under `protect`",
    detail: "The previous address counts too, so moving an object out of a protected module does not free it. Unlike \
             `prevent_destroy`, the protection does not vanish with the block.",
    remedy: "Undo the change, or take the address out of `protect` in a change of its own.",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let protect = &cx.policy.protect;
    let given_up = cx.plan.changed().filter(|change| change.action.destroys() || change.action.forgets());
    let violations = given_up.filter_map(|change| {
        let (address, pattern) =
            change.addresses().find_map(|address| Some((address, *protect.covering(address).first()?)))?;
        let what =
            if *address == change.address { "it".into() } else { format!("its previous address {}", code(address)) };
        let pattern = code(&protect.patterns()[pattern]);
        let violation =
            Violation::on(change, format!("{} The policy protects {what} with {pattern}.", cx.destruction(change)));
        Some(if change.action.destroys() { violation.fix(cx.way_to_keep(change)) } else { violation })
    });
    violations.collect()
}
