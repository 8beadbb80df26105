//! Real objects that more than one state manages. A lock protects a state, not the cloud.

use std::collections::HashMap;

use jiff::civil::Date;

use super::hash;
use super::report::{Conflict, Owned, RootAddress, RootReport, Seen};
use crate::address::Address;
use crate::value::{Redactor, Text};

pub fn find(roots: &[RootReport], today: Date) -> Vec<Conflict> {
    let mut owners: HashMap<&Text, Vec<(&Text, &Owned)>> = HashMap::new();
    for root in roots {
        for (identity, owned) in &root.objects {
            owners.entry(identity).or_default().push((&root.name, owned));
        }
    }
    let mut conflicts: Vec<_> = owners.into_values().filter_map(|owners| conflict(owners, today)).collect();
    conflicts.sort_by(|one, other| one.owners.cmp(&other.owners));
    conflicts
}

fn conflict(mut owners: Vec<(&Text, &Owned)>, today: Date) -> Option<Conflict> {
    owners.sort_by_key(|(plan, _)| *plan);
    owners.dedup_by_key(|(plan, _)| *plan);
    let [(_, first), _, ..] = owners.as_slice() else { return None };
    let type_name = first.address.parse().map(|address: Address| address.type_name).unwrap_or_default();
    let id = first.id.clone();
    let owners: Vec<_> = owners
        .into_iter()
        .map(|(plan, owned)| RootAddress { plan: plan.clone(), address: owned.address.clone() })
        .collect();
    let seen = Seen::new(fingerprint(&owners), today);
    Some(Conflict { type_name: Redactor::without_plan(type_name), id, seen, owners })
}

pub fn fingerprint(owners: &[RootAddress]) -> Text {
    hash::of(owners.iter().flat_map(|owner| [&*owner.plan, &*owner.address]))
}
