//! `unused-target`: a declared target that no plan of the run changes.

use std::collections::HashSet;

use super::{Rule, Violation};
use crate::address::PatternSet;
use crate::value::code;

pub static RULE: Rule = Rule {
    summary: "changes nothing that a target names",
    detail: "The target may be misspelt, or the edit may have no effect. Over several plans, one that uses it is enough.",
    remedy: "Correct the target, or remove it.",
    question: "Why does {} not change all that the pull request says it will?",
    check: None,
};

pub fn check(targets: &PatternSet, used: &HashSet<usize>) -> Vec<Violation> {
    let mut violations = Vec::new();
    for (position, target) in targets.patterns().iter().enumerate() {
        if !used.contains(&position) {
            violations.push(Violation::plan_wide(format!("Nothing under the target {} changes.", code(target))));
        }
    }
    violations
}
