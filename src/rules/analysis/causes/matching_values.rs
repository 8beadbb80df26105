//! Evidence from values, for where the references do not say which attribute of which instance is read.
//!
//! If an attribute held what a dependency's attribute held and both are now unknown, or if both take the same new
//! value, then the one follows the other.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::selection::Selector;
use crate::address::{Address, Key};
use crate::plan::{Change, ChangeId};
use crate::value::{Kind, Value};

/// Tags are shared by being copied from one local, so equal tags are no sign that one resource reads another's.
const COPIED_EVERYWHERE: [&str; 5] = ["tags", "tags_all", "labels", "effective_labels", "terraform_labels"];
/// With more values than this, a dependency's are looked for whole rather than inside longer strings.
const MOST_SEARCHED: usize = 64;
const SHORTEST_SEARCHED: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sign<'p> {
    /// It held this, and is now unknown.
    Lost(&'p str),
    Gained(&'p str),
}

impl Sign<'_> {
    fn is_part_of(self, whole: Self) -> bool {
        match (self, whole) {
            (Self::Lost(part), Self::Lost(whole)) | (Self::Gained(part), Self::Gained(whole)) => {
                part.len() >= SHORTEST_SEARCHED && whole.contains(part)
            }
            _ => false,
        }
    }
}

/// The signs of one resource's changed instances.
#[derive(Default)]
struct Signs<'p> {
    in_order: Vec<(Sign<'p>, ChangeId)>,
    /// Under `None`, the first instance with the sign.
    by_key: HashMap<(Sign<'p>, Option<&'p Key>), ChangeId>,
}

impl<'p> Signs<'p> {
    fn new<'a: 'p>(changes: impl Iterator<Item = (ChangeId, &'p Change<'a>)>) -> Self {
        let mut signs = Self::default();
        for (id, change) in changes {
            let attributes = change.changed_attributes().filter(|(name, ..)| !COPIED_EVERYWHERE.contains(name));
            for sign in attributes.flat_map(|(_, old, new)| signs_of(old, new)) {
                signs.in_order.push((sign, id));
                for key in [None, distinguishing_key(&change.address)] {
                    signs.by_key.entry((sign, key)).or_insert(id);
                }
            }
        }
        signs
    }

    fn find(&self, sign: Sign<'p>, key: Option<&'p Key>) -> Option<ChangeId> {
        let whole = self.by_key.get(&(sign, key)).or_else(|| self.by_key.get(&(sign, None))).copied();
        let searched = if self.in_order.len() <= MOST_SEARCHED { self.in_order.as_slice() } else { &[] };
        let by_word = || words(sign).find_map(|word| self.by_key.get(&(word, None))).copied();
        let by_part = || searched.iter().find(|(part, _)| part.is_part_of(sign)).map(|(_, id)| *id);
        whole.or_else(by_part).or_else(by_word)
    }
}

#[derive(Default)]
pub struct MatchingValues<'p> {
    by_resource: HashMap<Address, Arc<Signs<'p>>>,
}

impl<'p> MatchingValues<'p> {
    /// The dependencies of `change` whose values show up in the change from `old` to `new`.
    pub fn find<'a>(
        &mut self,
        selector: &mut Selector<'p, 'a>,
        change: &'p Change<'a>,
        dependencies: &[Address],
        [old, new]: [&'p Value<'p>; 2],
    ) -> Vec<ChangeId> {
        let signs = |resource: &Address| {
            let instances = selector.instances(resource);
            let build =
                || Arc::new(Signs::new(instances.iter().filter_map(|id| Some((*id, selector.seen.difference(*id)?)))));
            (!instances.is_empty()).then(|| Arc::clone(self.by_resource.entry(resource.clone()).or_insert_with(build)))
        };
        let candidates: Vec<_> = dependencies.iter().filter_map(signs).collect();
        let key = distinguishing_key(&change.address);
        let nearest = |sign| {
            let holders: Vec<_> = candidates.iter().filter_map(|signs| signs.find(sign, key)).collect();
            match holders.as_slice() {
                [only] => Some(*only),
                _ => holders.into_iter().max_by_key(|id| selector.depth(*id)),
            }
        };
        signs_of(old, new).into_iter().filter_map(nearest).collect()
    }
}

/// The instance's own key, or else its nearest module's.
fn distinguishing_key(address: &Address) -> Option<&Key> {
    address.key.as_ref().or_else(|| address.module.0.iter().rev().find_map(|step| step.key.as_ref()))
}

fn words(sign: Sign<'_>) -> impl Iterator<Item = Sign<'_>> {
    let (Sign::Lost(text) | Sign::Gained(text)) = sign;
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_'));
    let long = words.filter(|word| word.len() >= SHORTEST_SEARCHED);
    long.map(move |word| if matches!(sign, Sign::Lost(_)) { Sign::Lost(word) } else { Sign::Gained(word) })
}

/// Compares the two as sets of scalars, since a list may be a set whose members have shifted.
fn signs_of<'p>(old: &'p Value<'p>, new: &'p Value<'p>) -> Vec<Sign<'p>> {
    let [held, holds] = [old, new].map(scalars);
    let only_in = |these: &[&'p str], those: &[&'p str]| {
        let those: HashSet<_> = those.iter().collect();
        these.iter().filter(|text| !those.contains(text)).copied().collect::<Vec<_>>()
    };
    let lost = if new.has_unknown() { only_in(&held, &holds) } else { Vec::new() };
    lost.into_iter().map(Sign::Lost).chain(only_in(&holds, &held).into_iter().map(Sign::Gained)).collect()
}

fn scalars<'p>(value: &'p Value<'p>) -> Vec<&'p str> {
    let (mut waiting, mut found) = (vec![value], Vec::new());
    while let Some(next) = waiting.pop() {
        match next.kind() {
            Kind::String(text) | Kind::Number(text) if !text.is_empty() => found.push(text.as_ref()),
            _ => waiting.extend(next.children()),
        }
    }
    found
}
