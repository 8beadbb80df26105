//! What one expiry rule deletes, in a form that is the same for every provider and can be compared.

use std::collections::BTreeSet;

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
        let is_set = |age: &Value<'_>| dialect.unset.is_none() || age.as_i64() != dialect.unset;
        let durations = leaves(rule, &deletes.after).into_iter().filter(is_set);
        let days = leaves(rule, &deletes.after_days).into_iter().filter(is_set).map(as_duration);
        let age = durations.chain(days).min_by_key(Value::is_unknown);
        let age = age.or_else(|| deletes.after.is_empty().then(Value::default))?;
        // Providers leave the conditions that are not written unknown, zero or "ANY".
        let known = |paths: &Vec<String>| {
            let mut values = leaves(rule, paths);
            values.retain(|value| !value.is_unknown());
            values
        };
        let limit = |paths| known(paths).iter().filter_map(|value| amount(value.as_text()?)).find(|limit| *limit > 0.0);
        let words = |paths| {
            let words = known(paths).iter().filter_map(Value::as_text).map(str::to_lowercase).collect::<Vec<_>>();
            words.into_iter().filter(|word| word != "any").collect()
        };
        let own_limits = [age.as_text().and_then(amount), limit(&deletes.keeping)];
        let limits = own_limits.into_iter().chain(dialect.at_least.iter().map(limit));
        Some(Self {
            rule,
            deletes,
            at_least: limits.map(Option::unwrap_or_default).collect(),
            at_most: dialect.at_most.iter().map(|paths| limit(paths).unwrap_or(f64::INFINITY)).collect(),
            prefixes: dialect.prefixes.iter().map(known).collect(),
            suffixes: dialect.suffixes.iter().map(known).collect(),
            any_of: dialect.any_of.iter().map(words).collect(),
            all_of: dialect.all_of.iter().map(|paths| known(paths).iter().flat_map(tags).collect()).collect(),
            age,
        })
    }

    /// Whether `earlier` deletions already take all that this one does. Several may share its first prefixes.
    pub fn is_covered_by(&self, earlier: &[Deletion<'_>]) -> bool {
        let takers: Vec<_> =
            earlier.iter().filter(|old| self.is_as_late_as(old) && self.has_filters_within(old)).collect();
        let Some(own) = self.prefixes.first() else { return !takers.is_empty() };
        let theirs = || takers.iter().filter_map(|old| old.prefixes.first());
        theirs().any(Vec::is_empty) || !own.is_empty() && starts_within(own, &theirs().flatten().collect::<Vec<_>>())
    }

    /// Whether it deletes the same kind of data no sooner than `old`.
    pub fn is_as_late_as(&self, old: &Deletion<'_>) -> bool {
        std::ptr::eq(self.deletes, old.deletes) && self.at_least.iter().zip(&old.at_least).all(|(new, old)| new >= old)
    }

    fn has_filters_within(&self, old: &Deletion<'_>) -> bool {
        let narrows = |new: &[Value<'_>], old: &[Value<'_>], within: fn(&[Value<'_>], &[&Value<'_>]) -> bool| {
            old.is_empty() || !new.is_empty() && within(new, &old.iter().collect::<Vec<_>>())
        };
        self.at_most.iter().zip(&old.at_most).all(|(new, old)| new <= old)
            && self.prefixes.iter().zip(&old.prefixes).skip(1).all(|(new, old)| narrows(new, old, starts_within))
            && self.suffixes.iter().zip(&old.suffixes).all(|(new, old)| narrows(new, old, ends_within))
            && (self.any_of.iter().zip(&old.any_of))
                .all(|(new, old)| old.is_empty() || !new.is_empty() && new.is_subset(old))
            && self.all_of.iter().zip(&old.all_of).all(|(new, old)| new.is_superset(old))
    }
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

fn starts_within(new: &[Value<'_>], old: &[&Value<'_>]) -> bool {
    within(new, old, |new, old| new.starts_with(old))
}

fn ends_within(new: &[Value<'_>], old: &[&Value<'_>]) -> bool {
    within(new, old, |new, old| new.ends_with(old))
}

fn within(new: &[Value<'_>], old: &[&Value<'_>], extends: fn(&str, &str) -> bool) -> bool {
    let old = || old.iter().take(MOST_AFFIXES).filter_map(|old| old.as_text());
    new.iter().filter_map(Value::as_text).all(|new| old().any(|old| extends(new, old)))
}

/// A digest of each tag, whether written as a map, as a `{key, value}` block or in some other way.
fn tags(value: &Value<'_>) -> Vec<u64> {
    let tag = |key: &str, value: &Value<'_>| {
        Value::from(Kind::Map(vec![(key.into(), value.clone())])).meaning(Order::Ignored)
    };
    match (value.get("key").as_str(), value.entry("value"), value.kind()) {
        (Some(key), Some(tagged), _) => vec![tag(key, tagged)],
        (_, None, Kind::Map(_)) => value.entries().map(|(key, tagged)| tag(key, tagged)).collect(),
        _ => vec![value.meaning(Order::Ignored)],
    }
}
