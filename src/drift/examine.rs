//! Sorts one plan's entries into outside changes and unapplied code, and ranks them by risk.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use jiff::civil::Date;

use super::former::Former;
use super::report::{Outside, OutsideKind, Risk, RootReport, Seen, Unapplied, Verdict};
use super::risks::{self, Risks};
use super::unapplied::{self, Origin};
use super::{Baseline, identity, outside};
use crate::address::Mode;
use crate::plan::{Action, Plan};
use crate::policy::{Policy, RuleId};
use crate::review::report::PlanReport;
use crate::rules::Context;
use crate::rules::analysis::scope::Intent;
use crate::value::{Redactor, Text, code};

/// The report on one root. `folder` is the absolute path that the engine ran in, where that is known.
pub fn examine(
    name: &str,
    plan: &Plan<'_>,
    folder: Option<&Path>,
    policy: &Policy,
    baseline: &Baseline,
    today: Date,
) -> RootReport {
    let intent = Intent::default();
    let cx = Context::new(plan, policy, &intent);
    let former = if baseline.is_empty() { Former::default() } else { Former::of(&cx) };
    match try_examine(name, cx, folder, today) {
        Ok(report) => RootReport { former, ..report },
        Err(error) => RootReport::failed(name, error),
    }
}

fn try_examine(name: &str, cx: Context<'_, '_>, folder: Option<&Path>, today: Date) -> Result<RootReport, Text> {
    let review = risks::review(&cx, name, today)?;
    check_is_understood(&cx, &review)?;
    let refresh_only = cx.plan.is_refresh_only();
    let describe = |found| outside::describe(found, &cx.redactor, refresh_only, today);
    let mut drift: Vec<_> = cx.outside.0.iter().map(describe).collect();
    let mut unapplied = sort_changes(&cx, &review, &mut drift, today);
    unapplied.extend(unapplied::besides_changes(&cx, today));
    let plan_wide = review.findings.iter().filter(|finding| finding.address.is_none());
    let mut warnings = outside::vanished(&cx);
    warnings.extend(plan_wide.map(|finding| finding.message.clone()));
    let objects = identity::objects(cx.plan, &cx.redactor, folder);

    let mut of_next_apply = Risks::of_next_apply(&review);
    let mut of_outside_changes = Risks::of_outside_changes(cx, name, today)?;
    for item in &mut unapplied {
        of_next_apply.take(&item.address, &mut item.risks);
    }
    for item in &mut drift {
        of_outside_changes.take(&item.address, &mut item.risks);
        for address in item.downstream.iter().chain([&item.address]) {
            of_next_apply.take(address, &mut item.risks);
        }
        risks::sort(&mut item.risks);
    }
    drift.sort_by_key(|item| (Reverse(Risk::worst(&item.risks)), item.kind));
    unapplied.sort_by_key(|item| Reverse((Risk::worst(&item.risks), item.action)));

    let is_clean = unapplied.is_empty() && drift.iter().all(|item| item.kind == OutsideKind::Tolerated);
    let verdict = if is_clean { Verdict::Clean } else { Verdict::Drift };
    Ok(RootReport {
        name: Redactor::without_plan(name),
        verdict,
        warnings,
        drift,
        unapplied,
        objects,
        ..RootReport::default()
    })
}

/// A plan that stopped part-way, or does something unheard of, proves nothing.
fn check_is_understood(cx: &Context<'_, '_>, review: &PlanReport) -> Result<(), Text> {
    let mut findings = review.findings.iter();
    if let Some(finding) = findings.find(|finding| RuleId::from_name(&finding.rule).is_some_and(RuleId::is_absolute)) {
        let address = finding.address.as_ref().map(|address| format!("{}: ", code(address))).unwrap_or_default();
        return Err(Redactor::without_plan(format_args!("{address}{} {}", finding.message, finding.fix)));
    }
    let is_known = |action| matches!(action, Action::NoOp | Action::Update | Action::Delete);
    match cx.plan.drift.iter().find(|drifted| drifted.address.mode == Mode::Managed && !is_known(drifted.action)) {
        Some(odd) => Err(cx.redactor.text(format_args!(
            "the drift of {} is neither an update nor a deletion; a newer plangate may read it",
            code(&odd.address)
        ))),
        None => Ok(()),
    }
}

/// Returns the changes that come from the code, and notes those that follow from drift under their cause.
fn sort_changes(cx: &Context<'_, '_>, review: &PlanReport, drift: &mut [Outside], today: Date) -> Vec<Unapplied> {
    let mut causes = HashMap::new();
    for (outside, item) in cx.outside.0.iter().zip(drift) {
        if let Some(change) = outside.planned {
            causes.insert(change.id, item);
        }
    }
    let mut unapplied = Vec::new();
    // The review lists the same entries in the same order.
    let listed = cx.plan.changes.iter().filter(|change| change.does_something()).zip(&review.changes);
    for (change, reviewed) in listed.filter(|(change, _)| change.address.mode == Mode::Managed) {
        match unapplied::origin(cx, change) {
            Origin::Code => unapplied.push(Unapplied {
                address: reviewed.address.clone(),
                action: reviewed.action,
                reason: reviewed.reason.clone(),
                risks: Vec::new(),
                seen: Seen::new(reviewed.fingerprint.clone(), today),
            }),
            Origin::Drift(cause) if cause != change.id => {
                causes.entry(cause).and_modify(|item| item.downstream.push(reviewed.address.clone()));
            }
            Origin::Drift(_) | Origin::Noise => {}
        }
    }
    unapplied
}
