//! The catalogue's facts about harm that depends on values, and on what else the plan does.
//!
//! Paths are dotted and look through lists. `docs/catalogue.md` describes each table.

pub(super) mod facts;

use std::collections::BTreeMap;

use serde::Deserialize;

pub use facts::Facts;

use super::{Class, Conditions, Patterns};
use crate::value::Value;

/// How a resource names the object that it configures.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parent {
    /// The first of these attributes that the resource has holds the name.
    pub by: Vec<String>,
    /// Globs over the parent's type. `{}` is the resource's own type up to `_iam_`.
    pub of: Vec<String>,
    /// Types whose create takes over a parent that exists.
    pub adopted_by: Vec<String>,
    /// Attributes that tell apart resources of one type on one parent.
    pub per: Vec<String>,
    /// The resource configures one part: its own attribute that names it, and the parent's path that lists the parts.
    pub part: Option<(String, String)>,
}

/// An attribute whose change in one direction is for the worse.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setting {
    /// Only for types that hold data, and for those of providers that the catalogue does not know.
    pub stateful: bool,
    /// A path may end in a map key, as in `config["retention.ms"]`.
    pub paths: Vec<String>,
    pub worse: Worse,
    /// Pairs the members of the path's first list. Without it the best value on each side counts.
    pub key: Option<String>,
    /// For `dropped`: the attribute in which a member lists members of its own.
    pub nested: Option<String>,
    /// For `lower`: the words that it takes, weakest first, with wildcards. For `added`: the words to look for.
    pub words: Vec<Vec<String>>,
    /// For `lower`: the values that mean no limit.
    pub forever: Vec<String>,
    /// What a value that is not set stands for.
    pub unset: Option<String>,
    /// What the old value (for `dropped`, the member that leaves) must fit, and what the new one must.
    pub from: Option<Patterns>,
    pub to: Option<Patterns>,
    /// For `lost`, `fewer` and `gained`: the members that count meet all of `member` and none of `member_unless`.
    pub member: Conditions,
    pub member_unless: Conditions,
    /// Must hold before and after.
    pub when: Conditions,
    /// Must hold after.
    pub after: Conditions,
    /// None may hold after.
    pub unless: Conditions,
    /// Judges a create as well, against this path of the parent.
    pub was: Option<String>,
    /// Judges a create as well, against nothing, and even on a new parent.
    pub even_if_new: bool,
    /// Worth a notice and no more.
    pub notice: bool,
    /// A sentence without its full stop.
    pub says: String,
}

#[derive(Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Worse {
    /// A switch is turned off.
    #[default]
    Off,
    /// A switch is turned on.
    On,
    /// A key, a block or a reference is taken away.
    Unset,
    /// A number, a duration or a level goes down.
    Lower,
    /// A number, a duration or a level goes up.
    Higher,
    /// A count falls to zero, or to a quarter or less.
    Slashed,
    /// One value gives way to another.
    Changed,
    /// The value is another one, or is set or taken away.
    Edited,
    /// The first number of a version is another one.
    Major,
    /// One of the first two numbers of a version is another one.
    Minor,
    /// The last member that counts goes.
    Lost,
    /// Fewer members count.
    Fewer,
    /// A member counts where none did.
    Gained,
    /// A member leaves a list.
    Dropped,
    /// One of the `words` appears, or appears once more.
    Added,
}

/// A resource whose removal does harm, unless what it serves goes too or another takes over.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Removal {
    pub types: Vec<String>,
    /// It matters only while all of these hold, and none of `unless`.
    pub when: Conditions,
    pub unless: Conditions,
    /// Paths that name objects, each with a glob over their type. It may go with those of any one path.
    pub owners: BTreeMap<String, String>,
    /// The paths in which a successor must agree. Without them it must have the same parent.
    pub same: Vec<String>,
    /// What can take over. Without them, any of `types` that matters itself.
    pub successors: Vec<Rival>,
    /// One that exists already serves as well as a new one.
    pub one_suffices: bool,
    /// A replacement must create before it deletes.
    pub needs_overlap: bool,
    /// The delete undoes what a successor or a replacement does, so neither helps.
    pub undoes_successors: bool,
    /// What may depend on it, with the `entries` in which they name it. It may go when all of them let go of it.
    pub users: Vec<Rival>,
    /// It matters only if the plan shows one of its `users`.
    pub only_if_used: bool,
    /// What removing it does; finishes "That ...".
    pub says: String,
}

impl Removal {
    pub fn applies_to(&self, object: &Value<'_>) -> bool {
        self.when.all_hold(object) && !self.unless.any_holds(object)
    }
}

/// Values with which destroying an object costs something else than its type's class says.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exception {
    when: Conditions,
    unless: Conditions,
    /// The words of the class that it has instead. With neither it is harmless.
    stateful: Option<String>,
    disruptive: Option<String>,
}

impl Exception {
    pub fn class_of(&'static self, object: &Value<'_>) -> Option<Class> {
        let class = match (&self.stateful, &self.disruptive) {
            (Some(lost), _) => Class::Stateful(lost),
            (None, Some(effect)) => Class::Disruptive(effect),
            (None, None) => Class::Harmless,
        };
        (self.when.all_hold(object) && !self.unless.any_holds(object)).then_some(class)
    }
}

/// An object that stores what other resources set on it, so that a new one starts without that.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Carrier {
    /// Each with the attribute `by` which it names the object. `{}` is the object's own type.
    pub carries: Vec<Rival>,
}

/// An object that sends its traffic to whatever has certain labels.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selector {
    /// Where it lists the labels.
    pub path: String,
    /// The path in which it and its targets must agree.
    pub same: String,
    /// Its possible targets, each with the `entries` that hold its labels.
    pub selects: Vec<Rival>,
}

/// Rules that delete data once it is old enough. Each list of paths holds the spellings of one condition.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expiry {
    /// Where the rules are; the empty path is the resource itself.
    pub rules: Vec<String>,
    /// Paths that say "intersection" when data goes only if every rule would delete it.
    pub mode: Vec<String>,
    /// No rule runs while one of these holds for the resource.
    pub paused: Conditions,
    pub name: Option<String>,
    pub when: Conditions,
    pub unless: Conditions,
    pub deletes: Vec<Deletes>,
    /// The age that stands for "not set".
    pub unset: Option<i64>,
    /// Ages, counts and sizes: a lower one deletes more.
    pub at_least: Vec<Vec<String>>,
    /// Sizes and dates: a higher one deletes more.
    pub at_most: Vec<Vec<String>>,
    pub prefixes: Vec<Vec<String>>,
    pub suffixes: Vec<Vec<String>>,
    /// Data must be one of the values listed.
    pub any_of: Vec<Vec<String>>,
    /// Data must have all the values listed, as with tags.
    pub all_of: Vec<Vec<String>>,
}

/// One thing that an expiry rule can delete.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Deletes {
    pub what: String,
    /// The age at which it goes. Without it, every rule deletes it.
    pub after: Vec<String>,
    /// The same age, where it is given in days and `after` is a duration.
    pub after_days: Vec<String>,
    /// How many are spared.
    pub keeping: Vec<String>,
}

/// A resource that replaces a whole list on its parent.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Authority {
    pub when: Conditions,
    /// Where it lists the entries that stay.
    pub keeps: Vec<String>,
    /// Where the parent shows the entries that it has.
    pub shown: Vec<String>,
    pub rivals: Vec<Rival>,
    /// Most parents have no such list, so the plan must show one.
    pub only_if_shown: bool,
    /// A parent that this root only looks up counts as one that shows a list.
    pub or_looked_up: bool,
    /// Any edit to its list wipes again.
    pub every_edit: bool,
    /// Deleting it empties the list.
    pub on_delete: bool,
    /// The same, but it is a finding only if one of the `rivals` has entries on the list.
    pub on_delete_if_shared: bool,
    /// A sentence without its full stop.
    pub says: String,
    /// What to do, as a sentence.
    pub instead: Option<String>,
}

/// Another resource that has to do with the same object, for example by putting entries on the same list.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rival {
    /// A glob, with `{}` as in [`Parent::of`].
    #[serde(rename = "type")]
    pub type_name: String,
    /// The attribute that names the parent, if it is not the one that the other resource uses.
    pub by: Option<String>,
    pub when: Conditions,
    pub unless: Conditions,
    /// Where its entries are. Without it the resource is itself the entry.
    pub entries: Vec<String>,
}

impl Rival {
    pub fn applies_to(&self, object: &Value<'_>) -> bool {
        self.when.all_hold(object) && !self.unless.any_holds(object)
    }
}

/// A list that can be written inside its owner or as separate resources, but not both ways.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Inline {
    pub types: Vec<String>,
    pub attribute: String,
    pub separate: Vec<Rival>,
}
