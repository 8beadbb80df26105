//! `unused-protect`: a `protect` pattern that covers no object of any plan of the run.

use std::collections::HashSet;

use super::{Context, Rule, Violation};
use crate::address::PatternSet;
use crate::plan::StateObject;
use crate::value::{code, listed};

pub static RULE: Rule = Rule {
    summary: "has no object that a `protect` pattern covers",
    detail: "A misspelt pattern protects nothing, and neither does one whose object has moved. Over several plans, one \
             that has such an object is enough. If each root module is checked in a run of its own under one policy, \
             turn this rule off.",
    remedy: "Correct the pattern, or remove it.",
    question: "What was the `protect` pattern meant to cover?",
    check: None,
};

/// The positions of the patterns that cover an object which exists or is about to.
pub fn used_patterns(cx: &Context<'_, '_>) -> HashSet<usize> {
    let protect = &cx.policy.protect;
    if protect.is_empty() {
        return HashSet::new();
    }
    let planned = cx.plan.managed().flat_map(|change| change.addresses());
    let mut used: HashSet<usize> = planned.flat_map(|address| protect.covering(address)).collect();
    // A targeted plan lists only a part of the state.
    if used.len() < protect.patterns().len() {
        let stored = cx.plan.state.managed().filter_map(StateObject::address);
        used.extend(stored.flat_map(|address| protect.covering(&address)));
    }
    used
}

pub fn check(protect: &PatternSet, used: &HashSet<usize>) -> Option<Violation> {
    let patterns = protect.patterns().iter().enumerate();
    let unused: Vec<_> =
        patterns.filter(|(position, _)| !used.contains(position)).map(|(_, text)| code(text)).collect();
    let message = format!("The policy protects {}, which matches nothing in the state.", listed(&unused));
    (!unused.is_empty()).then(|| Violation::plan_wide(message))
}
