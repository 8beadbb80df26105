//! What earlier runs found, by which items are new, known or resolved.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::civil::Date;

use super::former;
use super::report::{DriftReport, Past, RootAddress, Seen, Status, Verdict};
use crate::value::Text;

/// The first day of each item. The default knows nothing.
#[derive(Default)]
pub struct Baseline(HashMap<ItemId, Date>);

/// What makes an item the same in two runs.
#[derive(PartialEq, Eq, Hash)]
struct ItemId {
    places: Vec<RootAddress>,
    fingerprint: Text,
}

impl Baseline {
    /// All that was open when this report was made.
    pub fn after(mut report: DriftReport) -> Self {
        let mut baseline = Self::default();
        for past in report.unchecked.drain(..) {
            baseline.add(past);
        }
        for (places, seen) in items(&mut report) {
            baseline.add(past(places, seen));
        }
        baseline
    }

    /// Adds the baseline that this report was itself compared with.
    pub(super) fn add_that_of(&mut self, report: &mut DriftReport) {
        for past in report.unchecked.drain(..).chain(report.resolved.drain(..)) {
            self.add(past);
        }
        for (places, seen) in items(report) {
            if !seen.is_new() {
                self.add(past(places, seen));
            }
        }
    }

    fn add(&mut self, Past { places, fingerprint, first_seen }: Past) {
        let earliest = self.0.entry(ItemId { places, fingerprint }).or_insert(first_seen);
        *earliest = first_seen.min(*earliest);
    }

    fn all(&self) -> impl Iterator<Item = Past> {
        self.0.iter().map(|(id, &first_seen)| Past {
            places: id.places.clone(),
            fingerprint: id.fingerprint.clone(),
            first_seen,
        })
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
        for past in self.all() {
            current.add(former::respelled(past, &roots));
        }
        current.mark_as_spelled(report);
    }

    fn mark_as_spelled(&self, report: &mut DriftReport) {
        let mut still_listed = HashSet::new();
        for (places, seen) in items(report) {
            let id = ItemId { places, fingerprint: seen.fingerprint.clone() };
            if let Some(&first_seen) = self.0.get(&id) {
                seen.status = Status::Known;
                seen.first_seen = first_seen;
            }
            still_listed.insert(id.places);
        }
        // An object that has changed again is a new item, and the old one is not thereby resolved.
        let gone: BTreeSet<_> = self.all().filter(|past| !still_listed.contains(&past.places)).collect();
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

/// Every item of the report, with its places.
fn items(report: &mut DriftReport) -> Vec<(Vec<RootAddress>, &mut Seen)> {
    let mut items = Vec::new();
    for root in &mut report.plans {
        let outside = root.drift.iter_mut().map(|item| (&item.address, &mut item.seen));
        let unapplied = root.unapplied.iter_mut().map(|item| (&item.address, &mut item.seen));
        for (address, seen) in outside.chain(unapplied) {
            items.push((vec![RootAddress { plan: root.name.clone(), address: address.clone() }], seen));
        }
    }
    for conflict in &mut report.conflicts {
        items.push((conflict.owners.clone(), &mut conflict.seen));
    }
    items
}
