//! Compares one fresh value with the tree that a receipt kept of the reviewed one.

use std::collections::BTreeMap;

use crate::receipt::attr_value::AttrValue;
use crate::receipt::attributes::{Describer, hides};
use crate::receipt::difference::Kind;
use crate::receipt::tree::{Content, Leaf, Node};
use crate::value::{self, AttrPath, Step};

pub type Found = Vec<(AttrPath, Kind)>;

pub struct Comparison<'c> {
    pub(super) describer: Describer<'c>,
    /// Whether the policy at hand may excuse an attribute that the reviewed plan did not have.
    trusts_policy: bool,
    pub(super) budget: &'c mut usize,
}

impl<'c> Comparison<'c> {
    pub fn run(
        describer: Describer<'c>,
        trusts_policy: bool,
        budget: &'c mut usize,
        reviewed: Option<&Node>,
        fresh: &AttrValue<'_>,
    ) -> Found {
        Self { describer, trusts_policy, budget }.compare(reviewed, fresh)
    }

    /// `reviewed` is `None` for an attribute that was unset.
    pub(super) fn compare(&mut self, reviewed: Option<&Node>, fresh: &AttrValue<'_>) -> Found {
        let mut found = match reviewed {
            None if fresh.is_unset() => return Vec::new(),
            None if self.trusts_policy && self.describer.is_volatile(&fresh.path) => at(fresh, Kind::Volatile),
            None if fresh.is_blank() => Vec::new(),
            // Key by key, since some of them may be volatile or kept.
            None if fresh.after.entries().next().is_some() => self.map(&BTreeMap::new(), fresh),
            None => at(fresh, Kind::Added),
            Some(Node::Leaf(leaf)) => self.leaf(leaf, fresh).map(|kind| at(fresh, kind)).unwrap_or_default(),
            Some(collection) => self.collection(collection, fresh),
        };
        let is_otherwise_equal = found.iter().all(|(_, kind)| matches!(kind, Kind::Reordered | Kind::Refreshed));
        if is_otherwise_equal && is_newly_written(reviewed, fresh) {
            found = at(fresh, Kind::NowWritten);
        }
        if found.is_empty() {
            return found;
        }
        if reviewed.is_none_or(Node::is_kept) && fresh.is_kept() {
            for (_, kind) in &mut found {
                if matches!(kind, Kind::Value | Kind::Added | Kind::Removed | Kind::Reordered) {
                    *kind = Kind::Refreshed;
                }
            }
        }
        // What has become secret since the review must not show its keys.
        if hides(self.describer.redactor, fresh) {
            for (path, _) in &mut found {
                path.0.truncate(fresh.path.0.len());
            }
            found.dedup();
        }
        found
    }

    fn leaf(&self, reviewed: &Leaf, fresh: &AttrValue<'_>) -> Option<Kind> {
        let kind = match reviewed.content {
            Content::Unknown => return (!fresh.after.is_unknown()).then_some(Kind::NowKnown),
            Content::Public(digest) if digest == self.describer.public_digest(fresh) => return None,
            Content::Secret(Some(digest)) if Some(digest) == self.describer.secret_digest(fresh) => return None,
            _ if fresh.after.is_unknown() => Kind::NowUnknown,
            _ if fresh.is_blank() => Kind::Removed,
            Content::Public(_) => Kind::Value,
            Content::Secret(Some(_)) if self.describer.key.is_some() => Kind::Secret,
            // Even without a key it shows that the reviewed plan left this secret alone, and the fresh one does not.
            Content::Secret(_) if reviewed.kept && !fresh.is_kept() => Kind::Secret,
            Content::Secret(_) => return Some(Kind::NotCompared),
        };
        Some(if reviewed.volatile { Kind::Volatile } else { kind })
    }

    fn collection(&mut self, reviewed: &Node, fresh: &AttrValue<'_>) -> Found {
        if let Some(json) = fresh.embedded() {
            return self.collection(reviewed, &fresh.inside(&json));
        }
        match (reviewed, fresh.after.kind()) {
            (Node::Map(entries), value::Kind::Map(_)) => self.map(entries, fresh),
            (Node::Map(entries), _) if fresh.is_blank() => self.map(entries, fresh),
            (Node::List(items), value::Kind::List(_)) => self.list(items, fresh),
            (_, value::Kind::Unknown) => at(fresh, Kind::NowUnknown),
            _ => at(fresh, if fresh.is_blank() { Kind::Removed } else { Kind::Value }),
        }
    }

    fn map(&mut self, reviewed: &BTreeMap<String, Node>, fresh: &AttrValue<'_>) -> Found {
        let mut found = Vec::new();
        for (key, node) in reviewed {
            match fresh.entry(key) {
                Some(entry) => found.extend(self.compare(Some(node), &entry)),
                None => found.push((beneath(fresh, Step::Key(key.clone())), Kind::Removed)),
            }
        }
        for (_, entry) in fresh.entries().filter(|(key, _)| !reviewed.contains_key(*key)) {
            found.extend(self.compare(None, &entry));
        }
        found
    }
}

/// Whether the reviewed plan left this value alone, and the fresh one has to write it: someone changed it by hand.
fn is_newly_written(reviewed: Option<&Node>, fresh: &AttrValue<'_>) -> bool {
    let was_left_alone = |node: &Node| !node.any_leaf(&|leaf| !leaf.kept || leaf.volatile);
    fresh.before.is_some() && reviewed.is_none_or(was_left_alone) && !fresh.is_kept()
}

pub(super) fn at(attr: &AttrValue<'_>, kind: Kind) -> Found {
    vec![(attr.path.clone(), kind)]
}

pub(super) fn beneath(attr: &AttrValue<'_>, step: Step) -> AttrPath {
    AttrPath(attr.path.0.iter().cloned().chain([step]).collect())
}
