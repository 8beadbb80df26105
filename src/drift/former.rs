//! How plangate 0.1.0 wrote the items of a root, so that its baselines still know them.
//!
//! It took other values for secrets, and both addresses and fingerprints leave secrets out.

use std::collections::HashMap;

use super::report::{Past, RootAddress, RootReport};
use super::{conflicts, outside, unapplied};
use crate::review::fingerprint;
use crate::rules::Context;
use crate::rules::analysis::outside_changes::OutsideChanges;
use crate::value::Text;

/// From the former spellings to the current ones. It is never written out: a former one may give a secret away.
#[derive(Clone, Default, PartialEq)]
pub struct Former {
    addresses: HashMap<Text, Text>,
    fingerprints: HashMap<Text, Text>,
}

impl Former {
    pub fn of(cx: &Context<'_, '_>) -> Self {
        let plan = cx.plan;
        let editions = [cx.first_edition(), &cx.redactor];
        let mut former = Self::default();
        let in_state = plan.state.managed().filter_map(|object| object.address());
        let deferred = plan.deferred.iter().map(|deferred| &deferred.change);
        let in_entries = plan.changes.iter().chain(&plan.drift).chain(deferred.clone());
        for address in in_state.chain(in_entries.map(|change| change.address.clone())) {
            note(&mut former.addresses, editions.map(|redactor| redactor.text(&address)));
        }
        for change in plan.changes.iter().filter(|change| change.does_something()) {
            note(&mut former.fingerprints, editions.map(|redactor| fingerprint::of_change(change, redactor)));
        }
        for change in deferred {
            let hashes =
                editions.map(|redactor| unapplied::fingerprint(&redactor.text(&change.address), change.action));
            note(&mut former.fingerprints, hashes);
        }
        // What is hidden is compared whole, so the edits themselves differ between the editions.
        let refresh_only = plan.is_refresh_only();
        for then in OutsideChanges::find(plan, cx.policy, cx.first_edition()).0 {
            let Some(now) = cx.outside.of(&then.drifted.address) else { continue };
            let first = outside::fingerprint(&then, refresh_only, cx.first_edition());
            note(&mut former.fingerprints, [first, outside::fingerprint(now, refresh_only, &cx.redactor)]);
        }
        former
    }
}

fn note(spellings: &mut HashMap<Text, Text>, [former, current]: [Text; 2]) {
    if former != current {
        spellings.insert(former, current);
    }
}

impl std::fmt::Debug for Former {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Former(..)")
    }
}

/// An item of a baseline as it is written today. `roots` are by name.
pub fn respelled(past: Past, roots: &HashMap<&Text, &RootReport>) -> Past {
    let former = |place: &RootAddress| roots.get(&place.plan).map(|root| &root.former);
    let respell = |place: &RootAddress| {
        let address = former(place).and_then(|former| former.addresses.get(&place.address));
        RootAddress { plan: place.plan.clone(), address: address.unwrap_or(&place.address).clone() }
    };
    let places: Vec<_> = past.places.iter().map(respell).collect();
    let fingerprint = match past.places.as_slice() {
        [only] => former(only).and_then(|former| former.fingerprints.get(&past.fingerprint)).cloned(),
        _ => (places != past.places).then(|| conflicts::fingerprint(&places)),
    };
    Past { places, fingerprint: fingerprint.unwrap_or(past.fingerprint), first_seen: past.first_seen }
}
