//! Runs the rules on one plan and turns their violations into findings.

use super::codes::Subject;
use super::fingerprint::of_change;
use super::report::{Finding, Location};
use crate::address::Address;
use crate::os::threads;
use crate::plan::{Change, ChangeId};
use crate::policy::rego::RULE_PREFIX;
use crate::policy::{Level, Policy, RuleId};
use crate::rules::{self, Context, Violation};
use crate::value::{AttrPath, Redactor, Text};

/// A finding that the waivers have not seen yet, with the parsed address that they match against.
pub struct Draft {
    pub finding: Finding,
    pub address: Option<Address>,
    pub change: Option<ChangeId>,
    /// What its code follows. That is its message, until its change is described.
    pub subject: Subject,
    pub attribute: Option<AttrPath>,
}

impl Draft {
    /// A finding about the whole plan, at the level that the policy gives the rule. `None` if the rule is off.
    pub fn of_rule(id: RuleId, mut violation: Violation, policy: &Policy, redactor: &Redactor) -> Option<Self> {
        violation.fix.get_or_insert_with(|| rules::rule(id).remedy.to_owned());
        Self::new(id.name(), policy.level(id), violation, redactor)
    }

    fn new(rule: &str, level: Level, violation: Violation, redactor: &Redactor) -> Option<Self> {
        let level = level.min(violation.highest_level);
        if level == Level::Off {
            return None;
        }
        let finding = Finding {
            rule: Redactor::without_plan(rule),
            level,
            address: None,
            message: redactor.text(violation.message),
            fix: redactor.text(violation.fix.unwrap_or_default()),
            snippet: violation.snippet.into_iter().flatten().map(|line| redactor.text(line)).collect(),
            location: None,
            fingerprint: Text::default(),
            waived: false,
            waiver_reason: None,
            suggested_waiver: Vec::new(),
            code: None,
            approvers: Vec::new(),
            approved_so_far: Vec::new(),
            approved: None,
        };
        let subject = Subject::of_words(&[&finding.message]);
        Some(Self { finding, address: None, change: violation.change, attribute: violation.attribute, subject })
    }
}

/// `fingerprint` gives that of a change, or of the whole plan. An error is a custom or Rego rule that failed to evaluate.
pub fn drafts(
    cx: &Context<'_, '_>,
    plan_name: &str,
    fingerprint: impl Fn(Option<ChangeId>) -> Text + Sync,
) -> Result<Vec<Draft>, Text> {
    let place = |violation: Violation, draft: &dyn Fn(Violation) -> Option<Draft>| {
        let change = violation.change;
        let mut draft = draft(violation)?;
        draft.finding.fingerprint = match change {
            // Rego also speaks of objects that do not change, and the plan's fingerprint would not follow those.
            Some(id) if draft.finding.rule.starts_with(RULE_PREFIX) => of_change(cx.plan.change(id), &cx.redactor),
            _ => fingerprint(change),
        };
        if let Some(change @ Change { address, .. }) = change.map(|id| cx.plan.change(id)) {
            draft.finding.location = locate(cx, change, draft.attribute.as_ref());
            draft.finding.address = Some(cx.redactor.text(address));
            draft.address = Some(address.clone());
        }
        Some(draft)
    };
    let rules = RuleId::ALL.iter().copied().filter(|&id| cx.policy.level(id) != Level::Off).collect();
    let by_rule = threads::map(cx.plan.size(), rules, |id| {
        let violations = rules::rule(id).check.into_iter().flat_map(|check| check(cx));
        let draft = |found| Draft::of_rule(id, found, cx.policy, &cx.redactor);
        violations.filter_map(|found| place(found, &draft)).collect::<Vec<_>>()
    });
    let mut drafts: Vec<_> = by_rule.into_iter().flatten().collect();
    let custom = rules::custom::check(cx).map_err(|error| cx.redactor.text(error))?;
    let rego = rules::rego::check(cx, plan_name).map_err(|error| cx.redactor.text(error))?;
    for (id, level, found) in custom.into_iter().chain(rego) {
        drafts.extend(place(found, &|found| Draft::new(id, level, found, &cx.redactor)));
    }
    Ok(drafts)
}

pub fn locate(cx: &Context<'_, '_>, change: &Change<'_>, attribute: Option<&AttrPath>) -> Option<Location> {
    let (file, line) = cx.locator.find(change, attribute)?;
    Some(Location { file: Redactor::without_plan(file), line })
}
