//! Empty objects that mean something by being there, as in `{allow = {}}` against `{block = {}}`.
//!
//! The tree of a receipt takes them for null, as providers do with empty maps, so they are recorded beside it.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::attr_value::{AttrValue, is_blank};
use super::attributes::{Describer, conceals, hides};
use super::tree::Digest;
use crate::value::{AttrPath, Kind, Step, Value};

/// Endings of the names of maps, which are as good as null when they are empty.
const MAPS: [&str; 6] = ["annotations", "labels", "tags", "tags_all", "timeouts", "variables"];
/// What tells the members of a list apart.
const LABELS: [&str; 3] = ["name", "priority", "key"];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EmptyBlock {
    /// The names that lead to it.
    names: Vec<String>,
    /// Of the labels of the list members on the way.
    member: Option<Digest>,
    /// Nothing else is set in the object around it.
    alone: bool,
    /// The apply leaves the top-level attribute as it is.
    kept: bool,
}

impl EmptyBlock {
    fn place(&self) -> (&[String], Option<Digest>) {
        (&self.names, self.member)
    }

    fn parent(&self) -> (&[String], Option<Digest>) {
        (self.names.split_last().map_or(&[], |(_, parent)| parent), self.member)
    }

    fn path(&self) -> AttrPath {
        AttrPath(self.names.iter().cloned().map(Step::Key).collect())
    }
}

pub fn is_empty_block(name: &str, value: &Value<'_>) -> bool {
    matches!(value.kind(), Kind::Map(_)) && is_blank(value) && !MAPS.iter().any(|ending| name.ends_with(ending))
}

pub fn record(describer: &Describer<'_>, object: &AttrValue<'_>) -> BTreeSet<EmptyBlock> {
    let mut found = BTreeSet::new();
    let mut search = Search { describer, object, found: &mut found };
    search.look_in(&object.planned(), None);
    found
}

/// Where one block took the place of another, or one that stands alone came or went.
pub fn compare(reviewed: &BTreeSet<EmptyBlock>, describer: &Describer<'_>, object: &AttrValue<'_>) -> Vec<AttrPath> {
    let fresh = record(describer, object);
    let gone = missing_from(&fresh, reviewed);
    let new = missing_from(reviewed, &fresh);
    let written: HashSet<_> = reviewed.iter().filter(|block| !block.kept).map(|block| block.names.first()).collect();
    let is_refresh_noise = |block: &EmptyBlock| {
        let attribute = block.names.first();
        !written.contains(&attribute) && attribute.is_some_and(|name| is_kept(object, name))
    };
    let is_hidden_now = |block: &EmptyBlock| {
        let attribute = block.names.first().and_then(|name| object.entry(name));
        attribute.is_some_and(|attribute| hides(describer.redactor, &attribute))
    };
    let mut paths = Vec::new();
    for (blocks, opposite) in [(&gone, &new), (&new, &gone)] {
        let swapped_in: HashSet<_> = opposite.iter().map(|block| block.parent()).collect();
        for block in blocks {
            let is_a_choice = block.alone || swapped_in.contains(&block.parent());
            let is_excused = || is_refresh_noise(block) || is_hidden_now(block) || describer.is_volatile(&block.path());
            if is_a_choice && !is_excused() {
                paths.push(block.path());
            }
        }
    }
    paths.sort();
    paths.dedup();
    paths
}

fn missing_from<'b>(others: &BTreeSet<EmptyBlock>, blocks: &'b BTreeSet<EmptyBlock>) -> Vec<&'b EmptyBlock> {
    let places: HashSet<_> = others.iter().map(EmptyBlock::place).collect();
    blocks.iter().filter(|block| !places.contains(&block.place())).collect()
}

fn is_kept(object: &AttrValue<'_>, attribute: &str) -> bool {
    object.before.is_some_and(|before| before.get(attribute) == object.after.get(attribute))
}

struct Search<'s> {
    describer: &'s Describer<'s>,
    object: &'s AttrValue<'s>,
    found: &'s mut BTreeSet<EmptyBlock>,
}

impl Search<'_> {
    fn look_in(&mut self, attr: &AttrValue<'_>, member: Option<Digest>) {
        if attr.after.children().next().is_none()
            || self.describer.is_volatile(&attr.path)
            || hides(self.describer.redactor, attr)
        {
            return;
        }
        for item in attr.items() {
            self.look_in(&item, self.label(&item, member));
        }
        let alone = !attr.path.0.is_empty() && attr.is_blank();
        for (name, entry) in attr.entries() {
            if is_empty_block(name, entry.after) {
                let names = entry.path.keys().map(str::to_owned).collect();
                let kept = entry.path.root().is_some_and(|attribute| is_kept(self.object, attribute));
                self.found.insert(EmptyBlock { names, member, alone, kept });
            }
            self.look_in(&entry, member);
        }
    }

    fn label(&self, item: &AttrValue<'_>, outer: Option<Digest>) -> Option<Digest> {
        let is_usable = |label: &AttrValue<'_>| {
            label.after.as_text().is_some()
                && !self.describer.is_volatile(&label.path)
                && !conceals(self.describer.redactor, label)
        };
        let Some(label) = LABELS.iter().filter_map(|name| item.entry(name)).find(is_usable) else { return outer };
        let hash = Sha256::new_with_prefix(self.describer.public_digest(&label));
        Some(Digest::finish(outer.iter().fold(hash, Sha256::chain_update)))
    }
}
