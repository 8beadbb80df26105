//! Pairs the members of a reviewed list with those of a fresh one, in which they may stand in any order.
//!
//! Every pair is then compared in full, so a poor pairing can only refuse a plan, never accept one.

use std::cmp::Reverse;

use super::take_pairs;
use super::values::{Comparison, Found, at, beneath};
use crate::receipt::attr_value::AttrValue;
use crate::receipt::difference::Kind;
use crate::receipt::tree::{Content, Leaf, Node};
use crate::value::{Step, Value};

type Reviewed<'r> = Vec<(usize, &'r Node)>;
type Fresh<'f, 'v> = Vec<(usize, &'f AttrValue<'v>)>;

impl Comparison<'_> {
    pub(super) fn list(&mut self, reviewed: &[Node], fresh: &AttrValue<'_>) -> Found {
        let items = fresh.items();
        let mut gone: Reviewed<'_> = reviewed.iter().enumerate().collect();
        let mut new: Fresh<'_, '_> = items.iter().enumerate().collect();
        let mut found = Vec::new();
        let is_lone_block = gone.len() == 1 && new.len() == 1;
        if !fresh.is_ordered() && !is_lone_block {
            let reordered = self.pair_equal(&mut gone, &mut new, &mut found);
            if reordered && gone.is_empty() && new.is_empty() {
                found.extend(at(fresh, Kind::Reordered));
            }
            self.pair_acceptable(&mut gone, &mut new, &mut found);
        }
        // The rest are compared in the order in which they stand.
        let mut gone = gone.into_iter();
        let mut new = new.into_iter();
        loop {
            match (gone.next(), new.next()) {
                (Some((_, node)), Some((_, item))) => found.extend(self.compare(Some(node), item)),
                (Some((index, _)), None) => found.push((beneath(fresh, Step::Index(index)), Kind::Removed)),
                (None, Some((_, item))) => found.extend(at(item, Kind::Added)),
                (None, None) => return found,
            }
        }
    }

    /// Pairs, in linear time, the members that a receipt would describe alike. Says whether any has moved.
    fn pair_equal(&mut self, gone: &mut Reviewed<'_>, new: &mut Fresh<'_, '_>, found: &mut Found) -> bool {
        let describer = self.describer;
        let comparable = |leaf: &Leaf| match leaf.content {
            _ if leaf.volatile => None,
            Content::Secret(digest) => Some(Content::Secret(digest.filter(|_| describer.key.is_some()))),
            content => Some(content),
        };
        let pairs = take_pairs(
            gone,
            new,
            |(_, node)| Some(node.summary(&comparable)),
            |(_, item)| Some(describer.describe(item).summary(&comparable)),
        );
        for ((_, node), (_, item)) in &pairs {
            found.extend(self.compare(Some(node), item));
        }
        pairs.iter().any(|((was, _), (is, _))| was != is)
    }

    /// Tries the rest against each other while the budget lasts: a member sorts elsewhere once its unknowns are known.
    fn pair_acceptable(&mut self, gone: &mut Reviewed<'_>, new: &mut Fresh<'_, '_>, found: &mut Found) {
        if gone.len() < 2 && new.len() < 2 {
            return;
        }
        // The most demanding first, so that a member that would fit anything does not take another's only partner.
        gone.sort_by_cached_key(|(_, node)| Reverse(node.count_leaves(&|leaf| leaf.content != Content::Unknown)));
        gone.retain(|(_, node)| {
            let leaves = node.count_leaves(&|_| true);
            for (position, (_, item)) in new.iter().enumerate() {
                let Some(left) = self.budget.checked_sub(leaves + weight(item.after)) else {
                    *self.budget = 0;
                    break;
                };
                *self.budget = left;
                let differences = self.compare(Some(node), item);
                if differences.iter().all(|(_, kind)| kind.is_accepted()) {
                    found.extend(differences);
                    new.remove(position);
                    return false;
                }
            }
            true
        });
        gone.sort_by_key(|(index, _)| *index);
    }
}

/// Roughly what it costs to digest a value.
fn weight(value: &Value<'_>) -> usize {
    1 + value.as_str().map_or(0, |text| text.len() / 64) + value.children().map(weight).sum::<usize>()
}
