//! Compares a fresh plan with the changes in a receipt.
//!
//! The receipt leads: each fresh value is digested the way the reviewed one was, so it does not matter that the two
//! plans may disagree about what is secret.

mod lists;
mod pair;
mod values;

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use super::changes::{MASKED_KEY, planned};
use super::difference::{Difference, Kind};
use super::format::ChangeRecord;
use super::key::Key;
use super::record::address_digest;
use crate::rules::Context;
use crate::value::{Redactor, Text};
use pair::Pair;

/// How many values may be tried against each other to pair the members of lists that differ, in one plan.
const PAIRING_BUDGET: usize = 500_000;

pub struct Terms<'t> {
    /// Only if the receipt was made with it.
    pub key: Option<&'t Key>,
    pub allow_subset: bool,
    /// Whether the policy is that of the review. Another one cannot make more attributes volatile.
    pub same_policy: bool,
    /// As [`super::format::PlanRecord::extended`].
    pub extended: bool,
}

pub fn compare(reviewed: &[ChangeRecord], cx: &Context<'_, '_>, terms: &Terms<'_>) -> Vec<Difference> {
    let mut gone: Vec<_> = reviewed.iter().collect();
    let mut new: Vec<_> = planned(cx).collect();
    let mut pairs = take_pairs(
        &mut gone,
        &mut new,
        |record| Some((record.address.to_string(), record.deposed.clone())),
        |fresh| Some((fresh.address.clone(), fresh.deposed.clone())),
    );
    // An address with a secret key was recorded masked.
    pairs.extend(match terms.key {
        Some(key) => take_pairs(
            &mut gone,
            &mut new,
            |record| Some((record.address_digest?, record.deposed.clone())),
            |fresh| Some((address_digest(&fresh.address, key), fresh.deposed.clone())),
        ),
        None => take_pairs(
            &mut gone,
            &mut new,
            |record| record.address.contains(MASKED_KEY).then(|| (record.address.clone(), record.deposed.clone())),
            |fresh| Some((fresh.masked_address.clone(), fresh.deposed.clone())),
        ),
    });

    let mut found = Vec::new();
    for fresh in new {
        let kind = if fresh.is_routine { Kind::Rebuilt } else { Kind::New(fresh.action.clone()) };
        found.push(about_change(label(&fresh.shown_address(), fresh.deposed.as_ref()), kind));
    }
    for record in gone {
        let kind = if record.routine {
            Kind::Rebuilt
        } else if terms.allow_subset {
            Kind::LeftOut(record.action.clone())
        } else {
            Kind::Gone(record.action.clone())
        };
        found.push(about_change(label(&record.address, record.deposed.as_ref()), kind));
    }
    let mut budget = PAIRING_BUDGET;
    for (record, fresh) in pairs {
        found.extend(Pair::new(record, &fresh, cx, terms).differences(&mut budget));
    }
    found
}

fn about_change(address: Text, kind: Kind) -> Difference {
    Difference { address, path: Text::default(), kind, volatile: None }
}

fn label(address: &Text, deposed: Option<&Text>) -> Text {
    deposed.map_or_else(|| address.clone(), |key| Redactor::without_plan(format_args!("{address} (deposed {key})")))
}

/// Removes the items that have the same identity on both sides, and returns them as pairs in `right`'s order.
fn take_pairs<L: Copy, R, I: Hash + Eq>(
    left: &mut Vec<L>,
    right: &mut Vec<R>,
    left_identity: impl Fn(&L) -> Option<I>,
    right_identity: impl Fn(&R) -> Option<I>,
) -> Vec<(L, R)> {
    let mut waiting: HashMap<I, VecDeque<usize>> = HashMap::new();
    for (position, item) in left.iter().enumerate() {
        if let Some(identity) = left_identity(item) {
            waiting.entry(identity).or_default().push_back(position);
        }
    }
    let mut unpaired: Vec<_> = left.drain(..).map(Some).collect();
    let mut pairs = Vec::new();
    for item in std::mem::take(right) {
        let position = right_identity(&item).and_then(|identity| waiting.get_mut(&identity)?.pop_front());
        match position.and_then(|position| unpaired.get_mut(position)?.take()) {
            Some(partner) => pairs.push((partner, item)),
            None => right.push(item),
        }
    }
    left.extend(unpaired.into_iter().flatten());
    pairs
}
