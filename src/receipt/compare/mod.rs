//! Compares a fresh plan with the changes in a receipt.
//!
//! The receipt leads: each fresh value is digested the way the reviewed one was, so it does not matter that the two
//! plans may disagree about what is secret.

mod lists;
mod values;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::Hash;

use super::attributes::Describer;
use super::changes::{MASKED_KEY, Planned, planned};
use super::difference::{Difference, Kind};
use super::format::ChangeRecord;
use super::key::Key;
use super::record::{address_digest, context_spot, reference_spot};
use super::spot::Spot;
use crate::rules::Context;
use crate::value::{AttrPath, Text, Value};
use values::Comparison;

/// How many values may be tried against each other to pair the members of lists that differ, in one plan.
const PAIRING_BUDGET: usize = 500_000;

pub struct Terms<'t> {
    /// Only if the receipt was made with it.
    pub key: Option<&'t Key>,
    pub allow_subset: bool,
    /// Whether the policy is that of the review. Another one cannot make more attributes volatile.
    pub same_policy: bool,
}

pub fn compare(reviewed: &[ChangeRecord], cx: &Context<'_, '_>, terms: &Terms<'_>) -> Vec<Difference> {
    let mut gone: Vec<_> = reviewed.iter().collect();
    let mut new: Vec<_> = planned(cx.plan, &cx.redactor).collect();
    let mut pairs = take_pairs(
        &mut gone,
        &mut new,
        |record| Some((record.address.clone(), record.deposed.clone())),
        |fresh| Some((fresh.address.clone(), fresh.deposed.clone())),
    );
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

    let whole = |address, kind| Difference { address, path: Text::default(), kind };
    let gone_kind = if terms.allow_subset { Kind::LeftOut } else { Kind::Gone };
    let mut found: Vec<_> = (new.iter())
        .map(|fresh| whole(label(fresh.shown_address(), fresh.deposed.as_ref()), Kind::New(fresh.action.clone())))
        .chain(gone.iter().map(|old| whole(label(&old.address, old.deposed.as_ref()), gone_kind(old.action.clone()))))
        .collect();
    let mut budget = PAIRING_BUDGET;
    for (record, fresh) in pairs {
        let address = label(
            if fresh.has_secret_address { &fresh.masked_address } else { &record.address },
            record.deposed.as_ref(),
        );
        let differences = compare_change(record, &fresh, cx, terms, &mut budget);
        found.extend(differences.into_iter().map(|(path, kind)| Difference { address: address.clone(), path, kind }));
    }
    found
}

fn label(address: &Text, deposed: Option<&Text>) -> Text {
    deposed.map_or_else(|| address.clone(), |key| Text::plain(format_args!("{address} (deposed {key})")))
}

fn compare_change(
    record: &ChangeRecord,
    fresh: &Planned<'_>,
    cx: &Context<'_, '_>,
    terms: &Terms<'_>,
    budget: &mut usize,
) -> Vec<(Text, Kind)> {
    if record.action != fresh.action {
        return vec![(Text::default(), Kind::Action { reviewed: record.action.clone(), fresh: fresh.action.clone() })];
    }
    let (redactor, address, type_name) = (&cx.redactor, &record.address, fresh.type_name);
    let describer = Describer { redactor, key: terms.key, address, type_name, volatile: &cx.policy.volatile };
    let strict = Describer { volatile: &[], ..describer };
    let (mut found, nothing) = (Vec::new(), Value::default());
    if terms.key.is_none() && record.address != fresh.address {
        found.push((Text::plain("(instance key)"), Kind::NotCompared));
    }

    let names: BTreeSet<_> = record.context.keys().map(String::as_str).chain(fresh.context.keys().copied()).collect();
    for name in names {
        let spot = context_spot(name, fresh.context.get(name).unwrap_or(&nothing));
        let differences = Comparison::run(strict, false, budget, record.context.get(name), &spot);
        found.extend(
            differences.into_iter().map(|(path, kind)| (Text::plain(format_args!("({})", redactor.path(&path))), kind)),
        );
    }

    let spot = fresh.values().unwrap_or_else(|| Spot::new(AttrPath::default(), None, &nothing));
    let differences = Comparison::run(describer, terms.same_policy, budget, record.attributes.as_ref(), &spot);
    let differing: BTreeSet<_> =
        differences.iter().filter(|(_, kind)| !kind.is_accepted()).filter_map(|(path, _)| path.root()).collect();
    for (name, references) in fresh.references.iter().filter(|(name, _)| !differing.contains(**name)) {
        let path = AttrPath::attribute(name);
        let excused = terms.same_policy && describer.is_volatile(&path) || record.is_volatile(name);
        let differences =
            Comparison::run(strict, false, budget, record.references.get(*name), &reference_spot(references));
        if !excused && differences.iter().any(|(_, kind)| !kind.is_accepted()) {
            found.push((redactor.path(&path), Kind::References));
        }
    }
    found.extend(differences.iter().map(|(path, kind)| (redactor.path(path), kind.clone())));
    found
}

/// Removes the items that have the same identity on both sides, and returns them as pairs in `right`'s order.
fn take_pairs<L: Copy, R, I: Hash + Eq>(
    left: &mut Vec<L>,
    right: &mut Vec<R>,
    left_identity: impl Fn(&L) -> Option<I>,
    right_identity: impl Fn(&R) -> Option<I>,
) -> Vec<(L, R)> {
    let mut waiting: HashMap<I, VecDeque<usize>> = HashMap::new();
    for (position, identity) in left.iter().enumerate().filter_map(|(at, item)| Some((at, left_identity(item)?))) {
        waiting.entry(identity).or_default().push_back(position);
    }
    let mut unpaired: Vec<_> = left.drain(..).map(Some).collect();
    let mut pairs = Vec::new();
    for item in std::mem::take(right) {
        match right_identity(&item)
            .and_then(|identity| unpaired.get_mut(waiting.get_mut(&identity)?.pop_front()?)?.take())
        {
            Some(partner) => pairs.push((partner, item)),
            None => right.push(item),
        }
    }
    left.extend(unpaired.into_iter().flatten());
    pairs
}
