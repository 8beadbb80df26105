//! The findings and changes of all the plans in a report, each in one list, worst first.

use std::cmp::Reverse;
use std::collections::HashMap;

use foldhash::fast::RandomState;

use crate::policy::{Level, RuleId};
use crate::review::report::{ActionKind, ChangeReport, Detail, Finding, PlanReport, Report, Verdict};

/// So many findings of each rule come before the rest of any, so that a thousand of one kind do not bury another.
const LEADING_PER_RULE: usize = 3;

/// The plan that a row belongs to.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub position: usize,
    pub plan: &'a PlanReport,
    is_one_of_many: bool,
}

impl<'a> Origin<'a> {
    /// The plan's name, unless it is the only one.
    pub fn name_among_many(self) -> Option<&'a str> {
        self.is_one_of_many.then_some(&self.plan.name)
    }
}

#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub origin: Origin<'a>,
    pub finding: &'a Finding,
    /// Whether it is among the first few of its rule.
    pub is_leading: bool,
}

#[derive(Clone, Copy)]
pub struct Changed<'a> {
    pub origin: Origin<'a>,
    pub change: &'a ChangeReport,
    /// The worst open finding on its address, or `Off`.
    pub level: Level,
}

impl Changed<'_> {
    pub fn is_destroy(&self) -> bool {
        matches!(self.change.action, ActionKind::Replace | ActionKind::Delete)
    }

    pub fn is(&self, other: Changed<'_>) -> bool {
        std::ptr::eq(self.change, other.change)
    }
}

pub struct Subject<'a> {
    pub report: &'a Report,
    /// Those with something to say.
    pub plans: Vec<Origin<'a>>,
    pub findings: Vec<Found<'a>>,
    pub changes: Vec<Changed<'a>>,
    /// Positions in `changes`, by the plan's position and the address.
    by_address: HashMap<(usize, &'a str), usize, RandomState>,
}

impl<'a> Subject<'a> {
    pub fn of(report: &'a Report) -> Self {
        let origin = |(position, plan)| Origin { position, plan, is_one_of_many: report.plans.len() > 1 };
        let mut plans: Vec<_> = report.plans.iter().enumerate().map(origin).collect();
        plans.retain(|origin| !origin.plan.is_unchanged());
        plans.sort_by_key(|origin| Reverse(origin.plan.verdict));
        let mut changes: Vec<_> = plans.iter().copied().flat_map(changes_of).collect();
        changes.sort_by_key(|changed| Reverse((changed.level.max(Level::Notice), changed.change.action)));
        let mut by_address = HashMap::with_capacity_and_hasher(changes.len(), RandomState::default());
        for (position, changed) in changes.iter().enumerate().filter(|(_, changed)| changed.change.deposed.is_none()) {
            by_address.insert((changed.origin.position, &*changed.change.address), position);
        }
        Self { report, findings: findings_of(&plans), plans, changes, by_address }
    }

    /// The verdict in a few words.
    pub fn meaning(&self) -> &'static str {
        let report = self.report;
        let is_silenced = report.plans.iter().any(|plan| !plan.silenced.is_empty());
        let is_approved = self.findings.iter().any(|found| found.finding.approved.is_some());
        match report.verdict {
            Verdict::Pass if is_approved => "Pass: approved",
            Verdict::Pass if is_silenced => "Pass: the policy silences a block",
            Verdict::Pass if report.has_changes() => "Pass: no objections",
            Verdict::Pass if self.findings.iter().any(is_about_an_edit) => "Pass: only the policy changes",
            Verdict::Pass => "Pass: no changes",
            Verdict::Review => "Review: read this before applying",
            Verdict::Block => "Block: do not apply this",
            Verdict::Error => "Error: the review is incomplete",
        }
    }

    /// "findings: 1 blocking, 2 to review", unless there are none.
    pub fn finding_counts(&self) -> Option<String> {
        let waived = self.findings.iter().filter(|found| found.finding.waived).count();
        let approved = self.findings.iter().filter(|found| found.finding.approved.is_some()).count();
        let open = |level| self.open_findings(level).count();
        let findings = [
            (open(Level::Block), "blocking"),
            (open(Level::Review), "to review"),
            (approved, "approved"),
            (waived, "waived"),
        ];
        let present = findings.iter().filter(|(count, _)| *count > 0);
        let findings: Vec<_> = present.map(|(count, kind)| format!("{count} {kind}")).collect();
        (!findings.is_empty()).then(|| format!("findings: {}", findings.join(", ")))
    }

    pub fn open_findings(&self, level: Level) -> impl Iterator<Item = Found<'a>> {
        self.findings.iter().copied().filter(move |found| found.finding.is_open() && found.finding.level == level)
    }

    /// The open findings that decide the verdict.
    pub fn objections(&self) -> impl Iterator<Item = Found<'a>> {
        self.open_findings(Level::Block).chain(self.open_findings(Level::Review))
    }

    pub fn change_at(&self, origin: Origin<'a>, address: &'a str) -> Option<Changed<'a>> {
        let position = self.by_address.get(&(origin.position, address))?;
        self.changes.get(*position).copied()
    }

    pub fn change_of(&self, found: Found<'a>) -> Option<Changed<'a>> {
        self.change_at(found.origin, found.finding.address.as_ref()?)
    }

    /// The change itself, unless another change of its plan started it.
    pub fn root_cause_of(&self, changed: Changed<'a>) -> Changed<'a> {
        let root = changed.change.root_cause.as_ref().and_then(|root| self.change_at(changed.origin, root));
        root.unwrap_or(changed)
    }
}

/// Whether it is about an edit to the policy.
pub fn is_about_an_edit(found: &Found<'_>) -> bool {
    *found.finding.rule == *RuleId::PolicyChanged.name()
}

fn changes_of(origin: Origin<'_>) -> impl Iterator<Item = Changed<'_>> {
    let mut levels = HashMap::with_capacity_and_hasher(origin.plan.findings.len(), RandomState::default());
    for finding in origin.plan.findings.iter().filter(|finding| finding.is_open()) {
        let worst = levels.entry(finding.address.as_ref()).or_insert(finding.level);
        *worst = finding.level.max(*worst);
    }
    origin.plan.changes.iter().map(move |change| Changed {
        origin,
        change,
        level: levels.get(&Some(&change.address)).copied().unwrap_or(Level::Off),
    })
}

fn findings_of<'a>(plans: &[Origin<'a>]) -> Vec<Found<'a>> {
    let mut seen = HashMap::new();
    let mut ranked = Vec::new();
    for &origin in plans {
        for finding in &origin.plan.findings {
            let count = seen.entry((&finding.rule, finding.level, finding.is_open())).or_insert(0);
            *count += 1;
            ranked.push(Found { origin, finding, is_leading: *count <= LEADING_PER_RULE });
        }
    }
    ranked.sort_by_key(|found| Reverse((found.finding.level, found.is_leading)));
    ranked
}

/// Something that the apply does, and that is no change to a resource.
pub struct OtherStep<'a> {
    pub verb: &'static str,
    pub address: String,
    pub reason: &'a str,
    pub details: &'a [Detail],
}

/// Provider actions, deferrals and outputs.
pub fn other_steps(plan: &PlanReport) -> impl Iterator<Item = OtherStep<'_>> {
    let invoked = plan.invocations.iter().map(|entry| ("invoke", entry));
    let deferred = plan.deferred.iter().map(|entry| ("defer", entry));
    let explained = invoked.chain(deferred).map(|(verb, entry)| OtherStep {
        verb,
        address: entry.address.to_string(),
        reason: &entry.reason,
        details: &[],
    });
    let outputs = plan.outputs.iter().map(|output| OtherStep {
        verb: output.action.name(),
        address: format!("output.{}", output.name),
        reason: "",
        details: &output.details,
    });
    explained.chain(outputs)
}
