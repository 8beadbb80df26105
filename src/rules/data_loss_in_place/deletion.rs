//! What one expiry rule deletes, in a form that is the same for every provider and can be compared.

use std::collections::BTreeSet;
use std::iter::zip;

use crate::policy::catalogue::losses::{Deletes, Expiry};
use crate::rules::analysis::settings::{amount, leaves};
use crate::value::{Kind, Order, Value};

/// Data goes when it meets every condition. Each list has one item for each of the dialect's conditions.
pub struct Deletion<'v> {
    pub rule: &'v Value<'static>,
    pub deletes: &'static Deletes,
    /// Unknown, or a number, duration or date; null if the rule has no such limit.
    pub age: Value<'static>,
    at_least: Vec<f64>,
    at_most: Vec<f64>,
    pub prefixes: Vec<Vec<Value<'static>>>,
    suffixes: Vec<Vec<Value<'static>>>,
    any_of: Vec<BTreeSet<String>>,
    all_of: Vec<BTreeSet<u64>>,
}

impl<'v> Deletion<'v> {
    /// Nothing for a rule that is disabled, or only moves data or clears aborted uploads.
    pub fn all_in(rule: &'v Value<'static>, dialect: &'static Expiry) -> Vec<Self> {
        if !dialect.when.all_hold(rule) || dialect.unless.any_holds(rule) {
            return Vec::new();
        }
        dialect.deletes.iter().filter_map(|deletes| Self::new(rule, dialect, deletes)).collect()
    }

    fn new(rule: &'v Value<'static>, dialect: &Expiry, deletes: &'static Deletes) -> Option<Self> {
        let age = age_in(rule, dialect, deletes)?;
        let mut at_least = vec![
            age.as_text().and_then(amount).unwrap_or_default(),
            limit_at(rule, &deletes.keeping).unwrap_or_default(),
        ];
        at_least.extend(dialect.at_least.iter().map(|paths| limit_at(rule, paths).unwrap_or_default()));
        Some(Self {
            rule,
            deletes,
            age,
            at_least,
            at_most: dialect.at_most.iter().map(|paths| limit_at(rule, paths).unwrap_or(f64::INFINITY)).collect(),
            prefixes: dialect.prefixes.iter().map(|paths| known_at(rule, paths)).collect(),
            suffixes: dialect.suffixes.iter().map(|paths| known_at(rule, paths)).collect(),
            any_of: dialect.any_of.iter().map(|paths| words_at(rule, paths)).collect(),
            all_of: dialect.all_of.iter().map(|paths| tags_at(rule, paths)).collect(),
        })
    }

    /// Whether `earlier` deletions already take all that this one does. Several may share its first prefixes.
    pub fn is_covered_by(&self, earlier: &[Deletion<'_>]) -> bool {
        let takers: Vec<_> =
            earlier.iter().filter(|old| self.is_as_late_as(old) && self.has_filters_within(old)).collect();
        let Some(own) = self.prefixes.first() else { return !takers.is_empty() };
        let theirs = || takers.iter().filter_map(|old| old.prefixes.first());
        let one_takes_every_prefix = theirs().any(Vec::is_empty);
        one_takes_every_prefix || !own.is_empty() && each_extends(own, theirs().flatten(), Affix::Prefix)
    }

    /// Whether it deletes the same kind of data no sooner than `old`.
    pub fn is_as_late_as(&self, old: &Deletion<'_>) -> bool {
        std::ptr::eq(self.deletes, old.deletes) && self.at_least.iter().zip(&old.at_least).all(|(new, old)| new >= old)
    }

    /// The first prefixes are left to [`Self::is_covered_by`].
    fn has_filters_within(&self, old: &Deletion<'_>) -> bool {
        let mut upper_limits = zip(&self.at_most, &old.at_most);
        let mut prefixes = zip(&self.prefixes, &old.prefixes).skip(1);
        let mut suffixes = zip(&self.suffixes, &old.suffixes);
        let mut alternatives = zip(&self.any_of, &old.any_of);
        let mut required_tags = zip(&self.all_of, &old.all_of);
        upper_limits.all(|(new, old)| new <= old)
            && prefixes.all(|(new, old)| is_as_narrow(new, old, Affix::Prefix))
            && suffixes.all(|(new, old)| is_as_narrow(new, old, Affix::Suffix))
            && alternatives.all(|(new, old)| old.is_empty() || !new.is_empty() && new.is_subset(old))
            && required_tags.all(|(new, old)| new.is_superset(old))
    }
}

/// `None` if the rule does not set the age that this kind of deletion needs.
fn age_in(rule: &Value<'static>, dialect: &Expiry, deletes: &Deletes) -> Option<Value<'static>> {
    let is_set = |age: &Value<'_>| dialect.unset.is_none() || age.as_i64() != dialect.unset;
    let durations = leaves(rule, &deletes.after).into_iter().filter(is_set);
    let days = leaves(rule, &deletes.after_days).into_iter().filter(is_set).map(as_duration);
    let known_first = durations.chain(days).min_by_key(Value::is_unknown);
    known_first.or_else(|| deletes.after.is_empty().then(Value::default))
}

/// Providers leave the conditions that are not written unknown, zero or "ANY".
fn known_at(rule: &Value<'static>, paths: &[String]) -> Vec<Value<'static>> {
    let mut values = leaves(rule, paths);
    values.retain(|value| !value.is_unknown());
    values
}

fn limit_at(rule: &Value<'static>, paths: &[String]) -> Option<f64> {
    let values = known_at(rule, paths);
    let mut amounts = values.iter().filter_map(Value::as_text).filter_map(amount);
    amounts.find(|limit| *limit > 0.0)
}

fn words_at(rule: &Value<'static>, paths: &[String]) -> BTreeSet<String> {
    let values = known_at(rule, paths);
    let words = values.iter().filter_map(Value::as_text).map(str::to_lowercase);
    words.filter(|word| word != "any").collect()
}

fn tags_at(rule: &Value<'static>, paths: &[String]) -> BTreeSet<u64> {
    known_at(rule, paths).iter().flat_map(tags).collect()
}

/// `30` days as `"30d"`.
fn as_duration(days: Value<'static>) -> Value<'static> {
    match days.as_text().filter(|_| !days.is_sensitive()) {
        Some(digits) => Kind::String(format!("{digits}d").into()).into(),
        None => days,
    }
}

/// The services allow no more prefixes than this, and it bounds the comparison.
const MOST_AFFIXES: usize = 1000;

#[derive(Clone, Copy)]
enum Affix {
    Prefix,
    Suffix,
}

/// A filter with no affixes takes every name.
fn is_as_narrow(new: &[Value<'_>], old: &[Value<'static>], affix: Affix) -> bool {
    old.is_empty() || !new.is_empty() && each_extends(new, old.iter(), affix)
}

/// Whether each new affix is one of the old ones, or a longer form of it.
fn each_extends<'v>(new: &[Value<'_>], old: impl Iterator<Item = &'v Value<'static>>, affix: Affix) -> bool {
    let old: Vec<_> = old.take(MOST_AFFIXES).filter_map(Value::as_text).collect();
    new.iter().filter_map(Value::as_text).all(|new| match affix {
        Affix::Prefix => old.iter().any(|old| new.starts_with(old)),
        Affix::Suffix => old.iter().any(|old| new.ends_with(old)),
    })
}

/// A digest of each tag, whether written as a map, as a `{key, value}` block or in some other way.
fn tags(value: &Value<'_>) -> Vec<u64> {
    match (value.get("key").as_str(), value.entry("value"), value.kind()) {
        (Some(key), Some(tagged), _) => vec![tag_digest(key, tagged)],
        (_, None, Kind::Map(_)) => value.entries().map(|(key, tagged)| tag_digest(key, tagged)).collect(),
        _ => vec![value.meaning(Order::Ignored)],
    }
}

fn tag_digest(key: &str, value: &Value<'_>) -> u64 {
    Value::object([(key, value.clone())]).meaning(Order::Ignored)
}
