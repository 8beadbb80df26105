//! From plans and a policy to a report. Pure: no I/O, and the date is an argument.
//!
//! [`review_plan`] looks at one plan, after which the plan can be dropped; [`conclude`] settles what only the whole
//! run can tell, such as a waiver that no plan needs.

mod approval_fields;
pub mod approvers;
mod change_report;
mod changes;
pub mod codes;
pub mod details;
mod evidence;
mod findings;
pub mod fingerprint;
pub mod report;
mod silenced;
mod skipped;
mod waivers;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use jiff::civil::Date;

use crate::address::PatternSet;
use crate::os::threads;
use crate::plan::{Action, ChangeId, Plan};
use crate::policy::{Policy, RuleId};
use crate::rules::analysis::renames::{Leftover, MoveBetweenRoots, moves_between_roots};
use crate::rules::analysis::scope::Intent;
use crate::rules::policy_changed::{self, Proposal};
use crate::rules::{Context, Violation, rename_destroys, root_removed, stale_waiver, unused_protect, unused_target};
use crate::value::{Redactor, Text, code, listed};
use codes::{Digest, Subject};
use findings::Draft;
use report::{Finding, PlanReport, Report};

/// One plan's review, waiting for the others.
#[derive(Default)]
pub struct Reviewed {
    report: PlanReport,
    drafts: Vec<Draft>,
    fingerprint: Text,
    former: fingerprint::Former,
    used_targets: Vec<usize>,
    used_protect: HashSet<usize>,
    /// Each with the fingerprint of its change.
    leftovers: (Vec<Leftover>, Vec<Text>),
    /// For the leftovers that are destroyed, which may yet get a finding.
    leftover_subjects: HashMap<ChangeId, Subject>,
    /// Whether the run left roots out, any of which may need a waiver or a protection that no plan here does.
    pub has_unplanned_siblings: bool,
}

impl Reviewed {
    /// Stands for a plan that could not be read. The error must hold none of its values.
    pub fn failed(name: &str, error: impl std::fmt::Display) -> Self {
        Self { report: PlanReport::failed(name, error), ..Self::default() }
    }

    /// Stands for a run with nothing to plan. It passes, and carries the findings about the run itself.
    pub fn of_nothing(name: &str, why: &'static str) -> Self {
        let report =
            PlanReport { name: Redactor::without_plan(name), notes: vec![Text::literal(why)], ..PlanReport::default() };
        Self { report, fingerprint: fingerprint::of_plan(std::iter::empty()), ..Self::default() }
    }

    /// Stands for a root that the edit takes away, and that can therefore have no plan.
    pub fn of_removed_root(name: &str, policy: &Policy) -> Self {
        let mut reviewed = Self::of_nothing(name, "This root is gone, so it was not planned.");
        reviewed.add(RuleId::RootRemoved, root_removed::violation(name), policy);
        reviewed
    }

    /// Makes the codes follow sensitive values too, through a keyed `tag`.
    pub fn seal(&mut self, tag: impl Fn(&[u8]) -> Digest) {
        let subjects = self.drafts.iter_mut().map(|draft| &mut draft.subject);
        for subject in subjects.chain(self.leftover_subjects.values_mut()) {
            subject.seal(&tag);
        }
    }

    fn was_read(&self) -> bool {
        self.report.error.is_none()
    }

    fn add(&mut self, id: RuleId, violation: Violation, policy: &Policy) -> Option<&mut Draft> {
        let mut draft = Draft::of_rule(id, violation, policy, &Redactor::default())?;
        draft.finding.fingerprint = self.fingerprint.clone();
        self.drafts.push(draft);
        self.drafts.last_mut()
    }
}

pub fn review_plan(name: &str, plan: &Plan<'_>, policy: &Policy, intent: &Intent, with_details: bool) -> Reviewed {
    review_in(&Context::new(plan, policy, intent), name, with_details)
}

/// For callers that need the context for more than the review.
pub fn review_in(cx: &Context<'_, '_>, name: &str, with_details: bool) -> Reviewed {
    let plan = cx.plan;
    let listed: Vec<_> = plan.changes.iter().filter(|change| change.does_something()).collect();
    let mut changes: Vec<_> =
        threads::map(listed.len(), listed.clone(), |change| changes::change(cx, change, with_details));
    let whole = fingerprint::of_plan(changes.iter().map(|change| &change.fingerprint));
    let former = fingerprint::Former::of(cx, &listed, changes.iter().map(|change| &change.fingerprint));
    let listed_ids: Vec<_> = listed.iter().map(|change| change.id).collect();
    let position_of = |id| listed_ids.binary_search(&id).ok();
    let fingerprint_of = |change: Option<ChangeId>| {
        change.and_then(position_of).map_or(&whole, |position| &changes[position].fingerprint).clone()
    };
    let mut drafts = match findings::drafts(cx, name, fingerprint_of) {
        Ok(drafts) => drafts,
        Err(error) => return Reviewed::failed(name, error),
    };
    let leftovers = cx.renames.leftovers(plan, &cx.redactor);
    let fingerprints = leftovers.iter().map(|leftover| fingerprint_of(Some(leftover.id))).collect();
    let mut destroyed: Vec<_> = leftovers.iter().map(|leftover| leftover.id).collect();
    destroyed.retain(|id| plan.change(*id).action.destroys());
    let leftover_subjects = codes::describe(cx, &mut drafts, &destroyed);
    for evidence in evidence::gather(cx, &drafts) {
        if let Some(position) = position_of(evidence.change) {
            changes[position].evidence = evidence.values;
            changes[position].location = evidence.location;
        }
    }
    let outputs = plan.outputs.iter().filter(|output| output.action != Action::NoOp);
    let deferred = plan.deferred.iter().map(|deferred| changes::deferred(cx, deferred));
    let report = PlanReport {
        name: Redactor::without_plan(name),
        has_changes: plan.has_changes(),
        summary: changes::summary(&changes),
        changes,
        moves: changes::moves(cx),
        suggested_blocks: cx
            .renames
            .blocks(plan, &cx.redactor)
            .into_iter()
            .map(|line| cx.redactor.text(line))
            .collect(),
        drift: cx.outside.0.iter().map(|outside| changes::drifted(cx, outside)).collect(),
        outputs: outputs.map(|output| changes::output(cx, output, with_details)).collect(),
        deferred: deferred.chain(changes::invocations(cx, true)).collect(),
        invocations: changes::invocations(cx, false).collect(),
        notes: withheld_note(plan).map(|note| cx.redactor.text(note)).into_iter().collect(),
        silenced: silenced::blocks(cx),
        ..PlanReport::default()
    };
    Reviewed {
        report,
        drafts,
        fingerprint: whole,
        former,
        leftovers: (leftovers, fingerprints),
        leftover_subjects,
        used_targets: cx.scope.used_targets.clone(),
        used_protect: unused_protect::used_patterns(cx),
        has_unplanned_siblings: false,
    }
}

/// Adds the findings about the policy itself to the first plan that was read. It needs all the plans that it is for.
pub fn review_policy(plans: &mut [Reviewed], policy: &Policy, proposal: Option<&Proposal>) {
    let is_whole = is_whole(plans);
    let used: HashSet<_> = plans.iter().flat_map(|plan| plan.used_protect.iter().copied()).collect();
    let Some(first) = plans.iter_mut().find(|plan| plan.was_read()) else { return };
    if let Some(unused) = unused_protect::check(&policy.protect, &used).filter(|_| is_whole) {
        first.add(RuleId::UnusedProtect, unused, policy);
    }
    let Some(proposal) = proposal else { return };
    let changed = policy_changed::check(proposal);
    if let Some(draft) = changed.and_then(|changed| first.add(RuleId::PolicyChanged, changed, policy)) {
        // The message abridges the edits, and an approval must cover them all.
        draft.subject = Subject::of_words(&proposal.in_full());
    }
}

/// Whether these are all the plans that the policy is for.
fn is_whole(plans: &[Reviewed]) -> bool {
    plans.iter().all(|plan| plan.was_read() && !plan.has_unplanned_siblings)
}

fn withheld_note(plan: &Plan<'_>) -> Option<String> {
    let types = &plan.saved?.gaps.withheld_types;
    (!types.is_empty()).then(|| {
        format!(
            "Strings of {} are hidden wherever they occur, and left out of fingerprints. The saved plan may not mark \
             all that the provider declares sensitive, plangate has no schema for them, and no engine could show the \
             plan. To see them, put the engine on PATH and run in the initialised folder, or review the output of \
             `show -json`.",
            listed(types.iter().map(code))
        )
    })
}

/// Applies the waivers, adds the findings about the whole run, and gives the verdicts.
pub fn conclude(mut plans: Vec<Reviewed>, policy: &Policy, targets: &PatternSet, today: Date) -> Report {
    // A plan that could not be read may be the one that a target or a waiver is for.
    let all_read = plans.iter().all(Reviewed::was_read);
    let used: HashSet<_> = plans.iter().flat_map(|plan| plan.used_targets.iter().copied()).collect();
    if let Some(first) = plans.first_mut().filter(|_| all_read) {
        for unused in unused_target::check(targets, &used) {
            first.add(RuleId::UnusedTarget, unused, policy);
        }
    }

    add_moves_between_roots(&mut plans, policy);

    let is_whole = is_whole(&plans);
    let mut named = vec![false; policy.waivers.all().len()];
    settle(&mut plans, policy, today, &mut named);
    for (waiver, named) in policy.waivers.all().iter().zip(&named) {
        let Some(stale) = stale_waiver::check(waiver, *named || !is_whole, today) else { continue };
        let home = plans.iter_mut().find(|plan| plan.was_read() && waiver.applies_to_plan(&plan.report.name));
        if let Some(plan) = home.filter(|_| waiver.rule != RuleId::StaleWaiver.name()) {
            plan.add(RuleId::StaleWaiver, stale, policy);
        }
    }
    settle(&mut plans, policy, today, &mut named);
    Report::new(plans.into_iter().map(|plan| with_verdict(plan.report, policy)).collect())
}

fn add_moves_between_roots(plans: &mut [Reviewed], policy: &Policy) {
    let leftovers: Vec<_> = plans.iter_mut().map(|plan| std::mem::take(&mut plan.leftovers)).collect();
    let lists: Vec<_> = leftovers.iter().map(|(list, _)| list.as_slice()).collect();
    for MoveBetweenRoots { from_plan, deleted, to_plan, created } in moves_between_roots(&lists) {
        let violation = rename_destroys::between_roots(deleted, created, &plans[to_plan].report.name);
        let Some(mut draft) = Draft::of_rule(RuleId::RenameDestroys, violation, policy, &Redactor::default()) else {
            return;
        };
        let (list, fingerprints) = &leftovers[from_plan];
        let position = list.partition_point(|found| found.id < deleted.id);
        draft.finding.fingerprint = fingerprints[position].clone();
        draft.finding.address = Some(deleted.shown.clone());
        draft.address = Some(deleted.address.clone());
        draft.subject = plans[from_plan].leftover_subjects.get(&deleted.id).copied().unwrap_or(draft.subject);
        plans[from_plan].drafts.push(draft);
    }
}

fn settle(plans: &mut [Reviewed], policy: &Policy, today: Date, named: &mut [bool]) {
    for Reviewed { report, drafts, former, .. } in plans {
        for draft in std::mem::take(drafts) {
            let finding = waivers::apply(draft, former, &report.name, &policy.waivers, today, named);
            report.findings.push(finding);
        }
    }
}

fn with_verdict(mut report: PlanReport, policy: &Policy) -> PlanReport {
    approvers::name_approvers(&mut report, policy);
    // Stable, and the rules list their findings in address order.
    let rank = |finding: &Finding| {
        (finding.waived, Reverse(finding.level), Reverse(RuleId::from_name(&finding.rule).map(Reverse)))
    };
    report.findings.sort_by_cached_key(rank);
    report.verdict = report.earned_verdict();
    report
}
