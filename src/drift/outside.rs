//! Describes the objects that were changed outside the engine.

use std::collections::{BTreeMap, HashSet};

use jiff::civil::Date;

use super::hash;
use super::report::{Edit, Outside, OutsideKind, Seen};
use crate::plan::Action;
use crate::review::details::detail;
use crate::review::report::ActionKind;
use crate::rules::Context;
use crate::rules::analysis::outside_changes::{OutsideChange, OutsideEdit};
use crate::value::{Redactor, Text, code};

/// So many of one provider's objects must vanish, and be over half of them, to suggest a look in the wrong place.
const FEWEST_TO_SUSPECT: usize = 3;

pub fn kind(outside: &OutsideChange<'_, '_>, refresh_only: bool) -> OutsideKind {
    let is_destroyed = outside.planned.is_some_and(|planned| planned.action.destroys());
    match outside.is_deleted() {
        _ if !(refresh_only || is_destroyed || outside.is_reverted()) => OutsideKind::Tolerated,
        true => OutsideKind::Deleted,
        false => OutsideKind::Changed,
    }
}

pub fn describe(outside: &OutsideChange<'_, '_>, redactor: &Redactor, refresh_only: bool, today: Date) -> Outside {
    let if_known = |reverted: bool| (!refresh_only).then_some(reverted);
    let edit = |edit: &OutsideEdit<'_>| Edit::new(detail(&edit.difference, redactor), if_known(edit.reverted));
    let kind = kind(outside, refresh_only);
    let action = outside.planned.map(|planned| planned.action).filter(|action| *action != Action::NoOp);
    Outside {
        address: redactor.text(&outside.drifted.address),
        kind,
        deleted: outside.is_deleted(),
        reverted: if_known(outside.is_reverted()),
        next_apply: action.map(ActionKind::of),
        attributes: without_copies(&outside.edits).map(edit).collect(),
        downstream: Vec::new(),
        risks: Vec::new(),
        seen: Seen::new(fingerprint(outside, refresh_only, redactor), today),
    }
}

/// AWS repeats every tag under `tags_all`.
fn without_copies<'e, 'a>(edits: &'e [OutsideEdit<'a>]) -> impl Iterator<Item = &'e OutsideEdit<'a>> {
    let key_under = |edit: &'e OutsideEdit<'a>, attribute| {
        edit.difference.path.0.get(1..).filter(|_| edit.difference.path.root() == Some(attribute))
    };
    let tags: HashSet<_> = edits.iter().filter_map(|edit| key_under(edit, "tags")).collect();
    edits.iter().filter(move |edit| !key_under(edit, "tags_all").is_some_and(|key| tags.contains(key)))
}

/// Where the plan undoes some edits, only those count: a tolerated one that moves every night must not make it new.
pub fn fingerprint(outside: &OutsideChange<'_, '_>, refresh_only: bool, redactor: &Redactor) -> Text {
    let is_reverted = outside.is_reverted();
    let counted = outside.edits.iter().filter(|edit| edit.reverted == is_reverted);
    let mut edits: Vec<_> = counted
        .map(|OutsideEdit { difference, .. }| {
            // Positions in a set shift from run to run.
            let names = difference.path.keys().filter(|name| !redactor.holds_secret(name));
            let (mut hash, mut path) = (hash::start(names), difference.path.clone());
            [&difference.before, &difference.after].iter().for_each(|side| redactor.digest(&mut path, side, &mut hash));
            hash::finish(hash)
        })
        .collect();
    edits.sort();
    let tolerated = if kind(outside, refresh_only) == OutsideKind::Tolerated { "tolerated" } else { "outside" };
    hash::of([tolerated, &redactor.text(&outside.drifted.address)].into_iter().chain(edits.iter().map(|edit| &**edit)))
}

/// A warning for each provider most of whose objects vanished at once.
pub fn vanished(cx: &Context<'_, '_>) -> Vec<Text> {
    fn provider(type_name: &str) -> &str {
        type_name.split('_').next().unwrap_or(type_name)
    }
    let mut gone: BTreeMap<&str, usize> = BTreeMap::new();
    for outside in cx.outside.0.iter().filter(|outside| outside.is_deleted()) {
        *gone.entry(provider(outside.drifted.type_name())).or_default() += 1;
    }
    let count = |counts: &mut BTreeMap<_, usize>, type_name| *counts.entry(provider(type_name)).or_default() += 1;
    let (mut in_state, mut in_entries) = (BTreeMap::new(), BTreeMap::new());
    cx.plan.state.managed().for_each(|object| count(&mut in_state, &object.type_name));
    let existing = cx.plan.managed().filter(|change| change.action != Action::Create);
    existing.for_each(|change| count(&mut in_entries, &change.address.type_name));
    let warning = |(provider, gone): (&str, usize)| {
        let left = in_state.get(provider).max(in_entries.get(provider)).copied().unwrap_or(0);
        (gone >= FEWEST_TO_SUSPECT && gone > left).then(|| {
            cx.redactor.text(format_args!(
                "{gone} of {} {} objects vanished at once. That is likely wrong credentials, or a wrong account, \
                 project or region: check those before any apply.",
                gone + left,
                code(provider)
            ))
        })
    };
    gone.into_iter().filter_map(warning).collect()
}
