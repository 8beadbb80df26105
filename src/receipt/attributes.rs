//! Turns a planned value into the tree that a receipt keeps, deciding what in it is secret.

use super::key::{Key, Purpose};
use super::spot::Spot;
use super::tree::{Content, Digest, Leaf, Node};
use crate::policy::TypeAttributes;
use crate::value::{AttrPath, Kind, Redactor};

/// Anything deeper is kept as one leaf, so that a receipt stays within what JSON parsers read.
const DEEPEST: usize = 40;

/// Describes the values of one object.
#[derive(Clone, Copy)]
pub struct Describer<'d> {
    pub redactor: &'d Redactor,
    pub key: Option<&'d Key>,
    /// As the receipt shows it: a digest that was bound to a masked key would give that key away.
    pub address: &'d str,
    pub type_name: &'d str,
    pub volatile: &'d [TypeAttributes],
}

impl Describer<'_> {
    pub fn describe(&self, spot: &Spot<'_>) -> Node {
        let is_whole = spot.is_blank()
            || spot.path.0.len() >= DEEPEST
            || self.is_volatile(&spot.path)
            || hides(self.redactor, spot);
        if !is_whole && let Some(json) = spot.embedded().filter(|json| json.children().next().is_some()) {
            return self.describe(&spot.inside(&json));
        }
        if is_whole || spot.after.children().next().is_none() {
            return Node::Leaf(self.leaf(spot));
        }
        if matches!(spot.after.kind(), Kind::List(_)) {
            return Node::List(spot.items().iter().map(|item| self.describe(item)).collect());
        }
        let entries = spot.entries().filter(|(_, entry)| !entry.is_unset() || self.is_volatile(&entry.path));
        Node::Map(entries.map(|(key, entry)| (key.to_owned(), self.describe(&entry))).collect())
    }

    pub fn leaf(&self, spot: &Spot<'_>) -> Leaf {
        let content = match spot.after.is_unknown() {
            true => Content::Unknown,
            false if !spot.is_blank() && conceals(self.redactor, spot) => Content::Secret(self.secret_digest(spot)),
            false => Content::Public(self.public_digest(spot)),
        };
        Leaf { content, kept: spot.is_kept(), volatile: self.is_volatile(&spot.path) }
    }

    pub fn public_digest(&self, spot: &Spot<'_>) -> Digest {
        Digest::shorten(self.full_digest(spot))
    }

    pub fn secret_digest(&self, spot: &Spot<'_>) -> Option<Digest> {
        Some(Digest::shorten(self.key?.tag(Purpose::Value, &self.full_digest(spot))))
    }

    /// Volatile parts of a larger leaf are left out. A volatile leaf is taken whole, so that its change can be listed.
    fn full_digest(&self, spot: &Spot<'_>) -> [u8; 32] {
        let whole = self.is_volatile(&spot.path);
        spot.digest(self.address, &|path| !whole && self.is_volatile(path))
    }

    pub fn is_volatile(&self, path: &AttrPath) -> bool {
        self.volatile.iter().any(|volatile| volatile.covers(self.type_name, path))
    }
}

/// Whether this very value is secret, its keys and its size included.
pub fn hides(redactor: &Redactor, spot: &Spot<'_>) -> bool {
    // The top-level keys are the provider's attribute names, which a secret can equal only by chance.
    let has_secret_key = || {
        let mut keys = spot.after.entries().chain(spot.before.into_iter().flat_map(|before| before.entries()));
        !spot.path.0.is_empty() && keys.any(|(key, _)| redactor.holds_secret(key))
    };
    let is_secret = if spot.is_inside_json() { Redactor::hides } else { Redactor::is_opaque };
    is_secret(redactor, &spot.path, spot.after) || has_secret_key()
}

/// Whether this value, or anything in it, is secret.
pub fn conceals(redactor: &Redactor, spot: &Spot<'_>) -> bool {
    let spot = spot.planned();
    hides(redactor, &spot)
        || spot.embedded().is_some_and(|json| conceals(redactor, &spot.inside(&json)))
        || spot.items().iter().any(|item| conceals(redactor, item))
        || spot.entries().any(|(_, entry)| conceals(redactor, &entry))
}
