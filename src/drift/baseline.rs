//! What earlier runs found, by which items are new, known or resolved.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::civil::Date;

use super::former;
use super::report::{DriftReport, Past, RootAddress, Seen, Status, Verdict};
use crate::value::Text;

/// The first day of each item, by its places and its fingerprint. The default knows nothing.
#[derive(Default)]
pub struct Baseline(HashMap<(Vec<RootAddress>, Text), Date>);

impl Baseline {
    /// All that was open when this report was made.
    pub fn after(mut report: DriftReport) -> Self {
        let mut baseline = Self::default();
        std::mem::take(&mut report.unchecked).into_iter().for_each(|past| baseline.add(past));
        items(&mut report).for_each(|(places, seen)| baseline.add(past(places, seen)));
        baseline
    }

    /// Adds the baseline that this report was itself compared with.
    pub(super) fn add_that_of(&mut self, report: &mut DriftReport) {
        report.unchecked.drain(..).chain(report.resolved.drain(..)).for_each(|past| self.add(past));
        items(report).filter(|(_, seen)| !seen.is_new()).for_each(|(places, seen)| self.add(past(places, seen)));
    }

    fn add(&mut self, past: Past) {
        let first = self.0.entry((past.places, past.fingerprint)).or_insert(past.first_seen);
        *first = past.first_seen.min(*first);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Marks the items that are known, and lists those that the report lacks.
    pub(super) fn mark(&self, report: &mut DriftReport) {
        if self.is_empty() {
            return;
        }
        let roots = report.plans.iter().map(|root| (&root.name, root)).collect();
        let mut current = Self::default();
        for ((places, fingerprint), &first_seen) in &self.0 {
            let past = Past { places: places.clone(), fingerprint: fingerprint.clone(), first_seen };
            current.add(former::respelled(past, &roots));
        }
        current.mark_as_spelled(report);
    }

    fn mark_as_spelled(&self, report: &mut DriftReport) {
        let mut still_listed = HashSet::new();
        for (places, seen) in items(report) {
            let item = (places, seen.fingerprint.clone());
            if let Some(&first_seen) = self.0.get(&item) {
                (seen.status, seen.first_seen) = (Status::Known, first_seen);
            }
            still_listed.insert(item.0);
        }
        // An object that has changed again is a new item, and the old one is not thereby resolved.
        let gone: BTreeSet<_> = (self.0.iter().filter(|((places, _), _)| !still_listed.contains(places)))
            .map(|((places, fingerprint), &first_seen)| Past {
                places: places.clone(),
                fingerprint: fingerprint.clone(),
                first_seen,
            })
            .collect();
        let checked = report.plans.iter().filter(|root| root.verdict != Verdict::Error);
        let checked: HashSet<_> = checked.map(|root| &root.name).collect();
        (report.resolved, report.unchecked) =
            gone.into_iter().partition(|past| past.places.iter().all(|place| checked.contains(&place.plan)));
        // After a whole run without failures, a root that was not seen no longer exists.
        if report.shard.is_none() && report.verdict != Verdict::Error {
            report.unchecked.clear();
        }
    }
}

fn past(places: Vec<RootAddress>, seen: &Seen) -> Past {
    Past { places, fingerprint: seen.fingerprint.clone(), first_seen: seen.first_seen }
}

fn items(report: &mut DriftReport) -> impl Iterator<Item = (Vec<RootAddress>, &mut Seen)> {
    let in_roots = report.plans.iter_mut().flat_map(|root| {
        let outside = root.drift.iter_mut().map(|item| (&item.address, &mut item.seen));
        let unapplied = root.unapplied.iter_mut().map(|item| (&item.address, &mut item.seen));
        let plan = &root.name;
        outside
            .chain(unapplied)
            .map(|(address, seen)| (vec![RootAddress { plan: plan.clone(), address: address.clone() }], seen))
    });
    in_roots.chain(report.conflicts.iter_mut().map(|conflict| (conflict.owners.clone(), &mut conflict.seen)))
}
