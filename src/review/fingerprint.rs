//! The fingerprint that ties a waiver to one exact change.
//!
//! It covers the address, the action, the object's identity and the attributes that change to a known value. It leaves
//! out secrets and whatever a refresh may move, so an identical re-plan gives the same one. Policies store it: the
//! recipe must never change.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use crate::plan::Change;
use crate::rules::Context;
use crate::value::{AttrPath, Redactor, Text, Value};

pub fn of_change(change: &Change<'_>, redactor: &Redactor) -> Text {
    let mut hash = Sha256::new();
    let previous = change.previous_address.as_ref().map(|previous| redactor.text(previous)).unwrap_or_default();
    let kept = if change.action.forgets() { "kept" } else { "" };
    let deposed = change.deposed.as_deref().unwrap_or_default();
    for part in [&redactor.text(&change.address), &previous, deposed, change.action.name(), kept] {
        hash.update(part);
        hash.update(b"\0");
    }
    let mut add = |name: &str, sides: &[&Value<'_>]| {
        hash.update(name);
        let mut path = AttrPath::attribute(name);
        sides.iter().for_each(|side| redactor.digest(&mut path, side, &mut hash));
    };
    // The ARN tells apart equal names in two accounts.
    for identity in ["id", "arn"] {
        add(identity, &[change.before().get(identity)]);
    }
    if !change.after().is_null() {
        for (name, old, new) in change.changed_attributes().filter(|(.., new)| !new.is_unknown()) {
            add(name, &[old, new]);
        }
    }
    shorten(hash)
}

/// For a finding about the whole plan, from the fingerprints of its changes in address order.
pub fn of_plan<'t>(changes: impl Iterator<Item = &'t Text>) -> Text {
    shorten(changes.fold(Sha256::new(), |hash, change| hash.chain_update(change.as_bytes())))
}

/// The fingerprints that plangate 0.1.0 gave, under those of today. It took other values for secrets.
///
/// They only match waivers and are never printed, since a secret that they cover could be guessed from them.
#[derive(Default)]
pub struct Former(HashMap<Text, Vec<Text>>);

impl Former {
    /// `current` are the fingerprints of `changes`.
    pub fn of<'t>(
        cx: &Context<'_, '_>,
        changes: &[&Change<'_>],
        current: impl Iterator<Item = &'t Text> + Clone,
    ) -> Self {
        let mut by_current: HashMap<Text, Vec<Text>> = HashMap::new();
        if cx.policy.waivers.all().iter().any(|waiver| waiver.fingerprint.is_some()) {
            let former: Vec<_> = changes.iter().map(|change| of_change(change, cx.first_edition())).collect();
            by_current.insert(of_plan(current.clone()), vec![of_plan(former.iter())]);
            for (current, former) in current.zip(former).filter(|(current, former)| *current != former) {
                by_current.entry(current.clone()).or_default().push(former);
            }
        }
        Self(by_current)
    }

    /// Whether a fingerprint in a waiver stands for the current one.
    pub fn matches(&self, stored: &str, current: &Text) -> bool {
        let is_stored = |fingerprint: &Text| **fingerprint == *stored;
        is_stored(current) || self.0.get(current).is_some_and(|former| former.iter().any(is_stored))
    }
}

fn shorten(hash: Sha256) -> Text {
    Text::of_digest(&hash.finalize()[..8])
}
