//! Turns a planned value into the tree that a receipt keeps, deciding what in it is secret.

use super::attr_value::AttrValue;
use super::key::{Key, Purpose};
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
    pub fn describe(&self, attr: &AttrValue<'_>) -> Node {
        let is_whole = attr.is_blank()
            || attr.path.0.len() >= DEEPEST
            || self.is_volatile(&attr.path)
            || hides(self.redactor, attr);
        if !is_whole && let Some(json) = attr.embedded().filter(|json| json.children().next().is_some()) {
            return self.describe(&attr.inside(&json));
        }
        if is_whole || attr.after.children().next().is_none() {
            return Node::Leaf(self.leaf(attr));
        }
        if matches!(attr.after.kind(), Kind::List(_)) {
            return Node::List(attr.items().iter().map(|item| self.describe(item)).collect());
        }
        let entries = attr.entries().filter(|(_, entry)| !entry.is_unset() || self.is_volatile(&entry.path));
        Node::Map(entries.map(|(key, entry)| (key.to_owned(), self.describe(&entry))).collect())
    }

    pub fn leaf(&self, attr: &AttrValue<'_>) -> Leaf {
        let content = if attr.after.is_unknown() {
            Content::Unknown
        } else if !attr.is_blank() && conceals(self.redactor, attr) {
            Content::Secret(self.secret_digest(attr))
        } else {
            Content::Public(self.public_digest(attr))
        };
        Leaf { content, kept: attr.is_kept(), volatile: self.is_volatile(&attr.path) }
    }

    pub fn public_digest(&self, attr: &AttrValue<'_>) -> Digest {
        Digest::shorten(self.full_digest(attr))
    }

    pub fn secret_digest(&self, attr: &AttrValue<'_>) -> Option<Digest> {
        Some(Digest::shorten(self.key?.tag(Purpose::Value, &self.full_digest(attr))))
    }

    /// Volatile parts of a larger leaf are left out. A volatile leaf is taken whole, so that its change can be listed.
    fn full_digest(&self, attr: &AttrValue<'_>) -> [u8; 32] {
        let whole = self.is_volatile(&attr.path);
        attr.digest(self.address, &|path| !whole && self.is_volatile(path))
    }

    pub fn is_volatile(&self, path: &AttrPath) -> bool {
        self.volatile.iter().any(|volatile| volatile.covers(self.type_name, path))
    }
}

/// Whether this very value is secret, its keys and its size included.
pub fn hides(redactor: &Redactor, attr: &AttrValue<'_>) -> bool {
    // The top-level keys are the provider's attribute names, which a secret can equal only by chance.
    let has_secret_key = || {
        let mut keys = attr.after.entries().chain(attr.before.into_iter().flat_map(|before| before.entries()));
        !attr.path.0.is_empty() && keys.any(|(key, _)| redactor.holds_secret(key))
    };
    let is_secret = if attr.is_inside_json() { Redactor::hides } else { Redactor::is_opaque };
    is_secret(redactor, &attr.path, attr.after) || has_secret_key()
}

/// Whether this value, or anything in it, is secret.
pub fn conceals(redactor: &Redactor, attr: &AttrValue<'_>) -> bool {
    let attr = attr.planned();
    hides(redactor, &attr)
        || attr.embedded().is_some_and(|json| conceals(redactor, &attr.inside(&json)))
        || attr.items().iter().any(|item| conceals(redactor, item))
        || attr.entries().any(|(_, entry)| conceals(redactor, &entry))
}
