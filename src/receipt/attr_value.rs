//! A part of a planned value with its path, and what counts as the same value there.
//!
//! Receipts store digests made by these rules, so they must never change within a format version.

use sha2::{Digest as _, Sha256};

use super::tree::delimited;
use crate::value::{AttrPath, Kind, Step, Value};

/// The plan does not say which arrays are sets. These are known not to be, and neither is any `ordered_*`.
const ORDERED: [&str; 15] = [
    "args",
    "arguments",
    "cmd",
    "command",
    "commands",
    "dns_servers",
    "domain_name_servers",
    "entry_point",
    "entrypoint",
    "init_container",
    "interpreter",
    "layers",
    "provisioners",
    "stage",
    "step",
];

#[derive(Clone)]
pub struct AttrValue<'v> {
    pub path: AttrPath,
    /// What is there now. `None` where the apply writes the value whatever was there, as in a new object.
    pub before: Option<&'v Value<'v>>,
    pub after: &'v Value<'v>,
    /// How long the path was where it entered a string that holds JSON.
    json_from: Option<usize>,
}

impl<'v> AttrValue<'v> {
    pub fn new(path: AttrPath, before: Option<&'v Value<'v>>, after: &'v Value<'v>) -> Self {
        Self { path, before, after, json_from: None }
    }

    fn child(&self, step: Step, before: Option<&'v Value<'v>>, after: &'v Value<'v>) -> Self {
        let path = AttrPath(self.path.0.iter().cloned().chain([step]).collect());
        Self { path, before, after, json_from: self.json_from }
    }

    /// The JSON in this string. It is opened one string deep, which bounds the recursion.
    pub fn embedded(&self) -> Option<Value<'v>> {
        if self.json_from.is_some() { None } else { self.after.embedded_json() }
    }

    pub fn is_inside_json(&self) -> bool {
        self.json_from.is_some()
    }

    /// The same place, seen as the JSON that [`Self::embedded`] gave.
    pub fn inside<'i>(&self, json: &'i Value<'i>) -> AttrValue<'i> {
        let before = self.is_kept().then_some(json);
        AttrValue { path: self.path.clone(), before, after: json, json_from: Some(self.path.0.len()) }
    }

    /// `None` only inside JSON, where a missing key is not a null one.
    pub fn entry(&self, key: &str) -> Option<Self> {
        let after = if self.json_from.is_some() { self.after.entry(key)? } else { self.after.get(key) };
        Some(self.child(Step::Key(key.to_owned()), self.before.map(|before| before.get(key)), after))
    }

    /// Every key on either side, in order.
    pub fn entries(&self) -> impl Iterator<Item = (&'v str, Self)> {
        let keys = self.after.paired_entries(self.before.unwrap_or(self.after)).map(|(key, ..)| key);
        keys.filter_map(|key| Some((key, self.entry(key)?)))
    }

    /// A lone block is taken to be the one that was there. Among several there is no telling, unless none changes.
    pub fn items(&self) -> Vec<Self> {
        let is_kept = self.is_kept();
        let lone_old_block = match (self.before.map(Value::items), self.after.items()) {
            (Some([only]), [_]) => Some(only),
            _ => None,
        };
        let items = self.after.items().iter().enumerate();
        let children = items.map(|(index, item)| {
            let before = if is_kept { Some(item) } else { lone_old_block };
            self.child(Step::Index(index), before, item)
        });
        children.collect()
    }

    /// Null, `[]` or `{}`, which providers use interchangeably. In JSON they are three values.
    pub fn is_blank(&self) -> bool {
        self.json_from.is_none() && is_blank(self.after)
    }

    /// Blank now and after the apply. A receipt leaves such attributes out.
    pub fn is_unset(&self) -> bool {
        self.is_blank() && self.before.is_none_or(is_blank)
    }

    /// Whether the apply leaves this value as it is.
    pub fn is_kept(&self) -> bool {
        self.before.is_some_and(|before| {
            let meaning = |after| Self { before: None, after, ..self.clone() }.meaning(&|_| false);
            before == self.after || meaning(before) == meaning(self.after)
        })
    }

    pub fn is_ordered(&self) -> bool {
        self.is_ordered_at(self.path.0.len())
    }

    /// Whether order matters in the list that the first `length` steps lead to.
    fn is_ordered_at(&self, length: usize) -> bool {
        let name = self.path.0.iter().take(length).rev().find_map(|step| match step {
            Step::Key(key) => Some(key.as_str()),
            Step::Index(_) => None,
        });
        // Helm merges its top-level `values` in order; nested ones are the members of a condition.
        let by_name =
            |name: &str| ORDERED.contains(&name) || name.starts_with("ordered_") || (name, length) == ("values", 1);
        self.json_from.is_some_and(|start| start <= length) || name.is_some_and(by_name)
    }

    /// A digest of the value, bound to its address and path so that equal values elsewhere cannot be told to be equal.
    pub fn digest(&self, address: &str, is_volatile: &dyn Fn(&AttrPath) -> bool) -> [u8; 32] {
        let mut hash = Sha256::new();
        delimited(&mut hash, address);
        for (position, step) in self.path.0.iter().enumerate() {
            hash.update(if self.json_from == Some(position) { "j" } else { "" });
            match step {
                Step::Key(key) => delimited(&mut hash, format!(".{key}")),
                Step::Index(index) if self.is_ordered_at(position) => delimited(&mut hash, index.to_string()),
                Step::Index(_) => delimited(&mut hash, "*"),
            }
        }
        hash.chain_update(self.meaning(is_volatile)).finalize().into()
    }

    fn meaning(&self, is_volatile: &dyn Fn(&AttrPath) -> bool) -> [u8; 32] {
        if let Some(json) = self.embedded() {
            return self.planned().inside(&json).meaning(is_volatile);
        }
        let mut hash = Sha256::new_with_prefix(if self.json_from.is_some() { "j" } else { "v" });
        match self.after.kind() {
            Kind::Null => hash.update("-"),
            _ if self.is_blank() => hash.update("-"),
            Kind::Unknown => hash.update("?"),
            Kind::Bool(flag) => hash.update(if *flag { "t" } else { "f" }),
            Kind::Number(digits) => hash = hash.chain_update("n").chain_update(&**digits),
            Kind::String(text) => hash = hash.chain_update("s").chain_update(&**text),
            Kind::List(_) => {
                let mut members: Vec<_> = self.planned().items().iter().map(|item| item.meaning(is_volatile)).collect();
                if !self.is_ordered() {
                    members.sort_unstable();
                }
                hash = members.iter().fold(hash.chain_update("["), Sha256::chain_update);
            }
            Kind::Map(_) => {
                hash.update("{");
                for (key, entry) in self.planned().entries().filter(|(_, entry)| !entry.is_blank()) {
                    delimited(&mut hash, key);
                    hash.update(if is_volatile(&entry.path) { [0; 32] } else { entry.meaning(is_volatile) });
                }
            }
        }
        hash.finalize().into()
    }

    /// The planned side alone.
    pub fn planned(&self) -> Self {
        Self { before: None, ..self.clone() }
    }
}

pub fn is_blank(value: &Value<'_>) -> bool {
    match value.kind() {
        Kind::Null => true,
        Kind::List(items) => items.is_empty(),
        Kind::Map(_) => value.children().all(is_blank),
        _ => false,
    }
}
