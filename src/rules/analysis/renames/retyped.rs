//! Pairs an object with the same one under the type that succeeds its own, as the catalogue maps their attributes.

use std::collections::HashMap;

use super::Pair;
use crate::plan::Change;
use crate::policy::catalogue::renames::{Successor, successors_of};
use crate::value::Value;

/// The members of each identifying attribute.
type Identity<'v> = Vec<Vec<&'v str>>;

pub fn pair<'a>(deletes: &[&Change<'a>], creates: &[&Change<'a>]) -> Vec<Pair> {
    let mut successors: HashMap<&str, &Successor> = HashMap::new();
    let mut leaving: HashMap<(&str, Identity<'_>), &Change<'_>> = HashMap::new();
    for deleted in deletes {
        let Some(successor) = successor_of(deleted) else { continue };
        let Some(identity) = identity(deleted.before(), successor.same.keys()) else { continue };
        successors.insert(&successor.becomes, successor);
        leaving.insert((&successor.becomes, identity), deleted);
    }

    let mut pairs = Vec::new();
    for created in creates {
        let Some(successor) = successors.get(created.type_name()) else { continue };
        let Some(identity) = identity(created.after(), successor.same.values()) else { continue };
        if let Some(deleted) = leaving.remove(&(&successor.becomes, identity)) {
            pairs.push(Pair { deleted: deleted.id, created: created.id, differing: Vec::new(), ambiguous: false });
        }
    }
    pairs
}

/// The attribute of a deleted object that its `import` block needs.
pub fn import_attribute(deleted: &Change<'_>) -> &'static str {
    successor_of(deleted).map_or("id", |successor| &successor.import_id)
}

fn successor_of(deleted: &Change<'_>) -> Option<&'static Successor> {
    successors_of(deleted.type_name()).find(|successor| successor.when.all_hold(deleted.before()))
}

/// `None` if a part is unknown, as when the rule is for a group that is itself new.
fn identity<'v, 'n>(object: &'v Value<'_>, attributes: impl Iterator<Item = &'n String>) -> Option<Identity<'v>> {
    attributes.map(|name| members(object.get(name))).collect()
}

fn members<'v>(value: &'v Value<'_>) -> Option<Vec<&'v str>> {
    // Each type has its own way to write "any port" and "any protocol".
    let is_specific = |text: &&str| !matches!(*text, "" | "0" | "-1" | "all");
    let texts = value.one_or_many().iter().filter_map(Value::as_text);
    (!value.has_unknown()).then(|| texts.filter(is_specific).collect())
}
