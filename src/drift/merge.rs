//! Joins the reports of several runs, above all the shards of one.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::civil::Date;

use super::report::{DriftReport, ShardReport, Verdict};
use super::{Baseline, conclude};
use crate::value::{Redactor, Text, code, listed};

/// One report on all the roots, with the conflicts between them.
///
/// A missing or repeated shard, or a root that is reported twice, goes into `errors` and makes the verdict `error`.
pub fn merge(mut reports: Vec<DriftReport>) -> DriftReport {
    let mut errors = shard_errors(reports.iter().filter_map(|report| report.shard.as_ref()));
    if reports.is_empty() {
        errors.push(Text::literal("there is no report to merge"));
    }
    let date = reports.iter().map(|report| report.date).max().unwrap_or(Date::ZERO);
    let was_sharded = reports.iter().any(|report| report.shard.is_some());
    let mut baseline = Baseline::default();
    let mut ids = HashMap::new();
    let mut roots = Vec::new();
    for report in &mut reports {
        distrust(report);
        baseline.add_that_of(report);
        ids.extend(report.conflicts.drain(..).filter_map(|conflict| Some((conflict.owners, conflict.id?))));
        roots.append(&mut report.plans);
    }
    if was_sharded {
        roots.sort_by(|one, other| one.name.cmp(&other.name));
    }
    let mut names = HashSet::new();
    let repeated: Vec<_> = roots.iter().filter(|root| !names.insert(&root.name)).map(|root| code(&root.name)).collect();
    if errors.is_empty() && !repeated.is_empty() {
        errors.push(Redactor::without_plan(format_args!(
            "more than one report covers {}; give each report once, and tell runs apart with `--name`",
            listed(repeated)
        )));
    }
    // Every shard lists the folders that are no root.
    let mut listed_once = HashSet::new();
    let mut skipped: Vec<_> = reports.iter_mut().flat_map(|report| report.skipped.drain(..)).collect();
    skipped.retain(|skipped| listed_once.insert(skipped.clone()));
    errors.extend(reports.into_iter().flat_map(|report| report.errors));
    let mut said = HashSet::new();
    errors.retain(|error| said.insert(error.clone()));
    let mut merged = DriftReport { skipped, ..conclude(roots, None, errors, &baseline, date) };
    for conflict in &mut merged.conflicts {
        conflict.id = conflict.id.take().or_else(|| ids.remove(&conflict.owners));
    }
    merged
}

/// A saved report may have been edited, so no verdict stays better than what stands under it.
fn distrust(report: &mut DriftReport) {
    for root in &mut report.plans {
        if root.error.is_some() {
            root.verdict = Verdict::Error;
        } else if root.counted().next().is_some() {
            root.verdict = root.verdict.max(Verdict::Drift);
        }
    }
    let is_explained = !report.errors.is_empty() || report.plans.iter().any(|root| root.verdict == Verdict::Error);
    if !is_explained && (report.verdict == Verdict::Error || report.plans.is_empty() && report.shard.is_none()) {
        report.errors.push(Text::literal("a report is incomplete and does not say why; run `drift` again"));
    }
}

/// Runs over different trees may be merged, and each must be whole.
fn shard_errors<'r>(shards: impl Iterator<Item = &'r ShardReport>) -> Vec<Text> {
    let mut runs: BTreeMap<_, BTreeMap<u16, usize>> = BTreeMap::new();
    for shard in shards {
        let times_given = runs.entry((&shard.run, shard.count)).or_default();
        *times_given.entry(shard.index).or_default() += 1;
    }
    let hint = match runs.len() {
        1 => "see why its job left no report",
        _ => "the reports differ in their roots or their number of shards, so run every shard with the same arguments",
    };
    let mut errors = Vec::new();
    for ((_, count), given) in runs {
        let named = |index: u16| format!("{index}/{count}");
        let missing = listed((1..=count).filter(|index| !given.contains_key(index)).map(named));
        if !missing.is_empty() {
            errors.push(format!("missing shard {missing}, whose roots were not checked; {hint}"));
        }
        let repeated = listed(given.iter().filter(|(_, times)| **times > 1).map(|(index, _)| named(*index)));
        if !repeated.is_empty() {
            errors.push(format!("repeated shard {repeated}; give each shard's report once"));
        }
    }
    errors.into_iter().map(Redactor::without_plan).collect()
}
