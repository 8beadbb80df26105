//! Pairs objects that were edited as their address changed, where the addresses themselves suggest that they are one.

use std::collections::BTreeMap;

use super::{Pair, likeness};
use crate::address::{Address, Key};
use crate::plan::{Change, Reason};
use crate::policy::catalogue::renames::is_renamed_in_place;

/// Every delete of a group is compared with every create, so a larger group is left unpaired.
const LARGEST_GROUP: usize = 32;
/// How many equal attributes it takes to outweigh one that differs.
const EQUAL_PER_DIFFERENCE: usize = 3;

/// Attributes in which two objects under one parent must differ, so that a difference is no edit.
const SLOTS: [&str; 12] = [
    "port",
    "from_port",
    "to_port",
    "priority",
    "rule_number",
    "key",
    "member",
    "cidr_block",
    "cidr_blocks",
    "cidr_ipv4",
    "cidr_ipv6",
    "destination_cidr_block",
];

#[derive(Default)]
struct Group<'r, 'a> {
    deletes: Vec<&'r Change<'a>>,
    creates: Vec<&'r Change<'a>>,
}

/// A module's new version has the object in another block, and sets a few of its arguments differently.
pub fn pair_within_modules<'a>(deletes: &[&Change<'a>], creates: &[&Change<'a>]) -> Vec<Pair> {
    let outermost_call = |change: &Change<'_>| {
        let call = change.address.module.0.first()?;
        Some((call.clone(), change.type_name().to_owned()))
    };
    pair_in_groups(deletes, creates, outermost_call, is_reworked)
}

/// An instance's key and its name change together, and nothing else does.
pub fn pair_rekeyed<'a>(deletes: &[&Change<'a>], creates: &[&Change<'a>]) -> Vec<Pair> {
    let block = |change: &Change<'_>| is_renamed_in_place(change.type_name()).then(|| change.address.block());
    pair_in_groups(deletes, creates, block, is_only_renamed)
}

/// Pairs a delete and a create of one group if each fits the other and nothing else.
fn pair_in_groups<'a, K: Ord>(
    deletes: &[&Change<'a>],
    creates: &[&Change<'a>],
    group_of: impl Fn(&Change<'_>) -> Option<K>,
    fits: fn(&Change<'_>, &Change<'_>, &[String]) -> bool,
) -> Vec<Pair> {
    let mut groups: BTreeMap<K, Group<'_, '_>> = BTreeMap::new();
    for deleted in deletes {
        if let Some(key) = group_of(deleted) {
            groups.entry(key).or_default().deletes.push(deleted);
        }
    }
    for created in creates {
        if let Some(group) = group_of(created).and_then(|key| groups.get_mut(&key)) {
            group.creates.push(created);
        }
    }
    groups.retain(|_, group| group.deletes.len().max(group.creates.len()) <= LARGEST_GROUP);
    groups.values().flat_map(|group| without_rivals(candidates(group, fits))).collect()
}

fn candidates(group: &Group<'_, '_>, fits: fn(&Change<'_>, &Change<'_>, &[String]) -> bool) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for deleted in &group.deletes {
        for created in &group.creates {
            let differing = likeness::differing(deleted.before(), created.after());
            if fits(deleted, created, &differing) {
                pairs.push(Pair { deleted: deleted.id, created: created.id, differing, ambiguous: false });
            }
        }
    }
    pairs
}

fn without_rivals(mut candidates: Vec<Pair>) -> Vec<Pair> {
    let mut appearances = BTreeMap::new();
    for id in candidates.iter().flat_map(|pair| [pair.deleted, pair.created]) {
        *appearances.entry(id).or_insert(0) += 1;
    }
    let appears_once = |id| appearances.get(&id) == Some(&1);
    candidates.retain(|pair| appears_once(pair.deleted) && appears_once(pair.created));
    candidates
}

fn is_reworked(deleted: &Change<'_>, created: &Change<'_>, differing: &[String]) -> bool {
    let (old, new) = (deleted.before(), created.after());
    let is_another_object = |name: &String| likeness::tells_apart(name) || SLOTS.contains(&name.as_str());
    let name_tags = old.get("tags").get("Name").as_str().zip(new.get("tags").get("Name").as_str());
    let edits = differing.iter().filter(|name| !likeness::is_cosmetic(name)).count();
    let equal = likeness::agreeing(old, new).filter(|name| !likeness::is_cosmetic(name)).count();

    matches!(deleted.reason, Some(Reason::BlockRemoved | Reason::ModuleRemoved))
        && !differing.iter().any(is_another_object)
        && name_tags.is_none_or(|(old_tag, new_tag)| old_tag == new_tag)
        && equal >= EQUAL_PER_DIFFERENCE * edits.max(1)
}

fn is_only_renamed(deleted: &Change<'_>, created: &Change<'_>, differing: &[String]) -> bool {
    let Some((old_key, new_key)) = changed_key(&deleted.address, &created.address) else { return false };
    let (old, new) = (deleted.before(), created.after());
    let follows_the_key = |name: &String| {
        let texts = old.get(name).as_str().zip(new.get(name).as_str());
        texts.is_some_and(|(old_text, new_text)| old_text.replace(old_key, new_key) == new_text)
    };
    let only_name_tag_differs = |name: &String| {
        name.starts_with("tags") && likeness::differing(old.get(name), new.get(name)).iter().all(|tag| tag == "Name")
    };
    let is_the_name = |name: &String| likeness::is_name(name) || follows_the_key(name) || only_name_tag_differs(name);
    differing.iter().all(is_the_name) && likeness::agreeing(old, new).next().is_some()
}

/// The first `for_each` key, of a module or of the resource, in which two instances of one block differ.
fn changed_key<'k>(old: &'k Address, new: &'k Address) -> Option<(&'k str, &'k str)> {
    let keys = |address: &'k Address| address.module.0.iter().map(|step| &step.key).chain([&address.key]);
    match keys(old).zip(keys(new)).find(|(old_key, new_key)| old_key != new_key)? {
        (Some(Key::Name(old_key)), Some(Key::Name(new_key))) if !old_key.is_empty() => Some((old_key, new_key)),
        _ => None,
    }
}
