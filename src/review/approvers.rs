//! Which of a policy's `[[approvers]]` entries answer for each finding.

use std::collections::HashMap;

use super::report::{Finding, PlanReport, Quorum};
use crate::address::Address;
use crate::policy::{Approvers, Policy};
use crate::value::{Redactor, Text};

/// About the whole run, though listed under one plan: approvers of that plan alone do not answer for it.
const POLICY_CHANGED: &str = "policy-changed";

/// Works from the report alone, so that it gives the same answer for one that was stored.
pub struct Responsibility<'r> {
    entries: &'r [Approvers],
    plan: &'r str,
    previous_addresses: HashMap<&'r Text, &'r Text>,
}

impl<'r> Responsibility<'r> {
    pub fn new(policy: &'r Policy, plan: &'r PlanReport) -> Self {
        let moves = plan.changes.iter().filter_map(|change| Some((&change.address, change.previous_address.as_ref()?)));
        Self { entries: &policy.approvers, plan: &plan.name, previous_addresses: moves.collect() }
    }

    /// An entry must cover a moved object's old address too, or a `moved` block would choose the approvers.
    pub fn entries_for(&self, finding: &Finding) -> Vec<&'r Approvers> {
        if finding.is_absolute() {
            return Vec::new();
        }
        let plan = (*finding.rule != *POLICY_CHANGED).then_some(self.plan);
        let address = finding.address.as_ref();
        let previous = address.and_then(|address| self.previous_addresses.get(address).copied());
        let addresses = [address, previous.or(address)].map(|text| text?.parse::<Address>().ok());
        let covers = |entry: &&Approvers| {
            entry.covers_rule(&finding.rule)
                && entry.covers_plan(plan)
                && addresses.iter().all(|address| entry.covers_address(address.as_ref()))
        };
        self.entries.iter().filter(covers).collect()
    }
}

impl Quorum {
    pub(crate) fn of(entry: &Approvers) -> Self {
        Self { who: entry.who.iter().map(Redactor::without_plan).collect(), count: entry.count.get() }
    }
}

/// Notes on each open finding who may approve it.
pub fn name_approvers(plan: &mut PlanReport, policy: &Policy) {
    if policy.approvers.is_empty() {
        return;
    }
    let responsibility = Responsibility::new(policy, plan);
    let quorums_for = |finding: &Finding| match finding.is_open() {
        true => responsibility.entries_for(finding).into_iter().map(Quorum::of).collect(),
        false => Vec::new(),
    };
    let quorums: Vec<Vec<Quorum>> = plan.findings.iter().map(quorums_for).collect();
    for (finding, approvers) in plan.findings.iter_mut().zip(quorums) {
        finding.approvers = approvers;
    }
}
