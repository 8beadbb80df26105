//! Asks the gate's own rules what an outside change did, and what the next apply would do.

use std::cmp::Reverse;
use std::collections::HashMap;

use jiff::civil::Date;

use super::report::{Risk, RiskSource};
use crate::plan::{Change, read_plans};
use crate::policy::{Level, RuleId};
use crate::review::report::{Finding, PlanReport};
use crate::review::{conclude, review_in};
use crate::rules::Context;
use crate::value::{Redactor, Text};

/// The open findings, by the address that they are about.
#[derive(Default)]
pub struct Risks(HashMap<Text, Vec<Risk>>);

/// The gate's review of one plan, with the waivers applied. An error is a custom rule that failed to evaluate.
pub fn review(cx: &Context<'_, '_>, name: &str, today: Date) -> Result<PlanReport, Text> {
    let report = conclude(vec![review_in(cx, name, false)], cx.policy, &cx.intent.targets, today);
    let mut plan = report.plans.into_iter().next().unwrap_or_default();
    plan.findings.retain(|finding| !finding.waived && finding.level >= Level::Review);
    plan.error.take().map_or(Ok(plan), Err)
}

impl Risks {
    pub fn of_next_apply(review: &PlanReport) -> Self {
        // That an apply undoes drift is what the report is about, not a risk on top of it.
        let findings = review.findings.iter().filter(|finding| *finding.rule != *RuleId::DriftReverted.name());
        Self::new(findings, RiskSource::NextApply)
    }

    /// Reviews the outside changes as if a plan had made them.
    pub fn of_outside_changes(cx: Context<'_, '_>, name: &str, today: Date) -> Result<Self, Text> {
        if cx.outside.0.is_empty() {
            return Ok(Self::default());
        }
        let json = Change::plan_of(cx.outside.0.iter().map(|outside| outside.drifted));
        let Some(plan) = read_plans(&json).pop() else { return Ok(Self::default()) };
        let plan = plan.map_err(Redactor::without_plan)?;
        let mut as_plan = Context::new(&plan, cx.policy, cx.intent);
        as_plan.is_synthetic = true;
        as_plan.take_secrets_of(cx);
        let review = review(&as_plan, name, today)?;
        Ok(Self::new(review.findings.iter().filter(|finding| !is_about_code(finding)), RiskSource::OutsideChange))
    }

    fn new<'f>(findings: impl Iterator<Item = &'f Finding>, source: RiskSource) -> Self {
        let mut risks = Self::default();
        for Finding { rule, level, address, message, .. } in findings {
            let Some(address) = address.clone() else { continue };
            let risk =
                Risk { rule: rule.clone(), level: *level, source, address: address.clone(), message: message.clone() };
            risks.0.entry(address).or_default().push(risk);
        }
        risks
    }

    /// Moves the risks at `address` to the list of an item.
    pub fn take(&mut self, address: &Text, into: &mut Vec<Risk>) {
        if let Some(risks) = self.0.remove(address) {
            into.extend(risks);
        }
    }
}

pub fn sort(risks: &mut [Risk]) {
    risks.sort_by_key(|risk| (Reverse(risk.level), risk.source));
}

/// Whether the rule judges how the configuration is written, which an outside change has none of.
fn is_about_code(finding: &Finding) -> bool {
    use RuleId::{IndexShift, OverwritesExisting, RenameDestroys};
    matches!(RuleId::from_name(&finding.rule), Some(RenameDestroys | IndexShift | OverwritesExisting))
}
