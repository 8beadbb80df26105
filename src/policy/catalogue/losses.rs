//! The catalogue's facts about creates and updates that weaken, lose or overwrite something.
//!
//! Paths are dotted and look through lists. `docs/catalogue.md` describes each table.

use serde::Deserialize;

use super::{Conditions, providers_of};
use crate::address::NameGlob;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Losses {
    parent: Vec<Parent>,
    protection: Vec<Setting>,
    guard: Vec<Guard>,
    data: Vec<Setting>,
    expiry: Vec<Expiry>,
    authority: Vec<Authority>,
    inline: Vec<Inline>,
}

/// The entries that concern one type.
pub struct Facts {
    /// The first says which objects are settings of one and the same thing.
    pub parents: Vec<&'static Parent>,
    pub protections: Vec<&'static Setting>,
    pub guard: Option<&'static Guard>,
    pub data: Vec<&'static Setting>,
    pub expiry: Option<&'static Expiry>,
    pub authority: Option<&'static Authority>,
    /// The lists that the type holds inline.
    pub inline: Vec<&'static Inline>,
    /// The inline lists that the type adds to from outside.
    pub separate: Vec<(&'static Inline, &'static Rival)>,
}

impl Facts {
    pub fn of(type_name: &str) -> Self {
        let files = || providers_of(type_name).map(|provider| &provider.losses);
        let covers = |types: &[NameGlob]| types.is_empty() || NameGlob::any_matches(types, type_name);
        let inline = || files().flat_map(|file| &file.inline);
        let separate = inline().flat_map(|list| list.separate.iter().map(move |rival| (list, rival)));
        Self {
            parents: files().flat_map(|file| &file.parent).filter(|entry| covers(&entry.types)).collect(),
            protections: files().flat_map(|file| &file.protection).filter(|entry| covers(&entry.types)).collect(),
            guard: files().flat_map(|file| &file.guard).find(|entry| entry.types.iter().any(|name| name == type_name)),
            data: files().flat_map(|file| &file.data).filter(|entry| covers(&entry.types)).collect(),
            expiry: files().flat_map(|file| &file.expiry).find(|entry| covers(&entry.types)),
            authority: files().flat_map(|file| &file.authority).find(|entry| covers(&entry.types)),
            inline: inline().filter(|list| list.types.iter().any(|name| name == type_name)).collect(),
            separate: separate.filter(|(_, rival)| rival.type_name == type_name).collect(),
        }
    }
}

/// How a resource names the object that it configures.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parent {
    types: Vec<NameGlob>,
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
    /// Every type when empty.
    types: Vec<NameGlob>,
    /// Only for types that hold data, and for those of providers that the catalogue does not know.
    pub stateful: bool,
    /// A path may end in a map key, as in `config["retention.ms"]`.
    pub paths: Vec<String>,
    pub worse: Worse,
    /// Pairs the members of the path's first list. Without it the best value on each side counts.
    pub key: Option<String>,
    /// For `lower`: the words that it takes, weakest first. For `added`: the words to look for.
    pub words: Vec<Vec<String>>,
    /// For `lower`: the values that mean no limit.
    pub forever: Vec<String>,
    /// What a value that is not set stands for.
    pub unset: Option<String>,
    /// Must hold before and after.
    pub when: Conditions,
    /// None may hold after.
    pub unless: Conditions,
    /// Judges a create as well, against this path of the parent.
    pub was: Option<String>,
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
    /// A member leaves a list.
    Dropped,
    /// One of the `words` appears, or appears once more.
    Added,
}

/// A resource that is itself a protection: a lock, a backup schedule, a bucket's versioning.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Guard {
    /// Any of them can take over from another.
    pub types: Vec<String>,
    /// It protects only while all of these hold, and none of `unless`.
    pub when: Conditions,
    pub unless: Conditions,
    /// A second one on the same parent protects as well as both.
    pub one_suffices: bool,
    /// What deleting it does; finishes "That ...".
    pub says: String,
}

/// Rules that delete data once it is old enough. Each list of paths holds the spellings of one condition.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expiry {
    types: Vec<NameGlob>,
    /// Where the rules are; the empty path is the resource itself.
    pub rules: Vec<String>,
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
    /// How many are spared.
    pub keeping: Vec<String>,
}

/// A resource that replaces a whole list on its parent.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Authority {
    types: Vec<NameGlob>,
    pub when: Conditions,
    /// Where it lists the entries that stay.
    pub keeps: Vec<String>,
    /// Where the parent shows the entries that it has.
    pub shown: Vec<String>,
    pub rivals: Vec<Rival>,
    /// Most parents have no such list, so the plan must show one.
    pub only_if_shown: bool,
    /// Any edit to its list wipes again.
    pub every_edit: bool,
    /// Deleting it empties the list.
    pub on_delete: bool,
    /// A sentence without its full stop.
    pub says: String,
    /// What to do, as a sentence.
    pub instead: Option<String>,
}

/// Another resource that puts entries on the same list.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rival {
    /// A glob, with `{}` as in [`Parent::of`].
    #[serde(rename = "type")]
    pub type_name: String,
    /// The attribute that names the parent, if it is not the one that the other resource uses.
    pub by: Option<String>,
    pub when: Conditions,
    /// Where its entries are. Without it the resource is itself the entry.
    pub entries: Vec<String>,
}

/// A list that can be written inside its owner or as separate resources, but not both ways.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Inline {
    pub types: Vec<String>,
    pub attribute: String,
    pub separate: Vec<Rival>,
}
