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
use crate::value::{Difference, Redactor, Text, code};

/// So many of one provider's objects must vanish, and be over half of them, to suggest a look in the wrong place.
const FEWEST_TO_SUSPECT: usize = 3;

pub fn kind(outside: &OutsideChange<'_, '_>, refresh_only: bool) -> OutsideKind {
    let is_destroyed = outside.planned.is_some_and(|planned| planned.action.destroys());
    let is_left_alone = !refresh_only && !is_destroyed && !outside.is_reverted();
    if is_left_alone {
        OutsideKind::Tolerated
    } else if outside.is_deleted() {
        OutsideKind::Deleted
    } else {
        OutsideKind::Changed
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
    let mut edits: Vec<_> = counted.map(|edit| hash_of_edit(&edit.difference, redactor)).collect();
    edits.sort();
    let tolerated = if kind(outside, refresh_only) == OutsideKind::Tolerated { "tolerated" } else { "outside" };
    let address = redactor.text(&outside.drifted.address);
    let mut parts = vec![tolerated, &*address];
    parts.extend(edits.iter().map(|edit| &**edit));
    hash::of(parts)
}

fn hash_of_edit(difference: &Difference<'_>, redactor: &Redactor) -> Text {
    // Positions in a set shift from run to run.
    let names = difference.path.keys().filter(|name| !redactor.holds_secret(name));
    let mut hash = hash::start(names);
    let mut path = difference.path.clone();
    redactor.digest(&mut path, &difference.before, &mut hash);
    redactor.digest(&mut path, &difference.after, &mut hash);
    hash::finish(hash)
}

/// A warning for each provider most of whose objects vanished at once.
pub fn vanished(cx: &Context<'_, '_>) -> Vec<Text> {
    let deleted = cx.outside.0.iter().filter(|outside| outside.is_deleted());
    let existing = cx.plan.managed().filter(|change| change.action != Action::Create);
    let gone = count_by_provider(deleted.map(|outside| outside.drifted.type_name()));
    let in_state = count_by_provider(cx.plan.state.managed().map(|object| &*object.type_name));
    let in_entries = count_by_provider(existing.map(|change| change.address.type_name.as_str()));

    let mut warnings = Vec::new();
    for (provider, gone) in gone {
        let left = in_state.get(provider).max(in_entries.get(provider)).copied().unwrap_or(0);
        if gone >= FEWEST_TO_SUSPECT && gone > left {
            warnings.push(cx.redactor.text(format_args!(
                "{gone} of {} {} objects vanished at once. That is likely wrong credentials, or a wrong account, \
                 project or region: check those before any apply.",
                gone + left,
                code(provider)
            )));
        }
    }
    warnings
}

fn count_by_provider<'t>(type_names: impl Iterator<Item = &'t str>) -> BTreeMap<&'t str, usize> {
    let mut counts = BTreeMap::new();
    for type_name in type_names {
        let provider = type_name.split('_').next().unwrap_or(type_name);
        *counts.entry(provider).or_default() += 1;
    }
    counts
}
