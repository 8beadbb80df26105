//! Comparing values by what they mean rather than by how they are written.

use std::cmp::Ordering;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher, RandomState};

use super::parse::may_embed_json;
use super::{Kind, Value};

/// The plan does not say which arrays are sets, so the caller chooses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Matters,
    Ignored,
}

impl Value<'_> {
    /// Equal apart from marks, null against empty, and the formatting of JSON inside strings.
    pub fn means_same(&self, other: &Value<'_>, order: Order) -> bool {
        if self.kind == other.kind {
            return true;
        }
        if self.is_plain_scalar() || other.is_plain_scalar() {
            return false;
        }
        // With keys that anyone can know, an author could search for two values with one hash.
        let keys = RandomState::new();
        self.meaning_within(order, true, &keys) == other.meaning_within(order, true, &keys)
    }

    /// Whether there is only one way to write it.
    fn is_plain_scalar(&self) -> bool {
        match &self.kind {
            Kind::Unknown | Kind::Bool(_) | Kind::Number(_) => true,
            Kind::String(text) => !text.is_empty() && !may_embed_json(text),
            Kind::Null | Kind::List(_) | Kind::Map(_) => false,
        }
    }

    /// A hash that is equal for values that mean the same. For use within one run only.
    pub fn meaning(&self, order: Order) -> u64 {
        self.meaning_within(order, true, &BuildHasherDefault::<DefaultHasher>::default())
    }

    /// JSON is opened one string deep, which bounds the recursion.
    fn meaning_within(&self, order: Order, open_strings: bool, keys: &impl BuildHasher) -> u64 {
        if self.is_empty() {
            return 0;
        }
        if open_strings && let Some(inner) = self.embedded_json() {
            return inner.meaning_within(order, false, keys);
        }
        let mut hasher = keys.build_hasher();
        std::mem::discriminant(&self.kind).hash(&mut hasher);
        match &self.kind {
            Kind::Null | Kind::Unknown => {}
            Kind::Bool(flag) => flag.hash(&mut hasher),
            Kind::Number(text) | Kind::String(text) => text.hash(&mut hasher),
            Kind::List(items) => {
                let mut members: Vec<_> =
                    items.iter().map(|item| item.meaning_within(order, open_strings, keys)).collect();
                if order == Order::Ignored {
                    members.sort_unstable();
                }
                members.hash(&mut hasher);
            }
            Kind::Map(entries) => {
                let members = entries.iter().map(|(key, value)| (key, value.meaning_within(order, open_strings, keys)));
                let filled = members.filter(|(_, meaning)| *meaning != 0).map(|entry| entry.hash(&mut hasher)).count();
                if filled == 0 {
                    return 0;
                }
            }
        }
        hasher.finish()
    }

    /// Two maps without the entries that are the same in both. Other values, and marked ones, stay whole.
    pub fn without_equal_entries(sides: [Self; 2]) -> [Self; 2] {
        if sides.iter().any(|side| side.sensitive || !matches!(side.kind, Kind::Map(_))) {
            return sides;
        }
        let [before, after] = &sides;
        let differing: Vec<_> = before.paired_entries(after).filter(|(_, old, new)| old != new).collect();
        [
            Self::object(differing.iter().map(|&(key, old, _)| (key.to_owned(), old.clone()))),
            Self::object(differing.iter().map(|&(key, _, new)| (key.to_owned(), new.clone()))),
        ]
    }

    /// Both sides of every key that either map has, in key order.
    pub fn paired_entries<'v>(&'v self, other: &'v Self) -> impl Iterator<Item = (&'v str, &'v Self, &'v Self)> {
        let (mut left, mut right) = (self.entries().peekable(), other.entries().peekable());
        std::iter::from_fn(move || {
            let order = match (left.peek(), right.peek()) {
                (Some((left_key, _)), Some((right_key, _))) => left_key.cmp(right_key),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            match order {
                Ordering::Less => left.next().map(|(key, value)| (key, value, other.absent_entry())),
                Ordering::Greater => right.next().map(|(key, value)| (key, self.absent_entry(), value)),
                Ordering::Equal => left.next().zip(right.next()).map(|((key, own), (_, others))| (key, own, others)),
            }
        })
    }
}

/// A hash for use within one run only.
pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_mean_the_same_within_a_group_and_not_across() {
        let groups: [&[&str]; 8] = [
            &["null", r#""""#, "[]", "{}", r#"{"a": null}"#, r#"" {}""#],
            &["false"],
            &["0"],
            &[r#""0""#],
            &[r#"" ""#],
            &[r#""[1""#],
            &["[1, 2]", r#"" [1,2]""#, r#""[1, 2]""#],
            &["[2, 1]"],
        ];
        let numbered = || groups.iter().enumerate().flat_map(|(group, texts)| texts.iter().map(move |it| (group, it)));
        for (group, text) in numbered() {
            for (other_group, other_text) in numbered() {
                let [value, other] = [text, other_text].map(|json| Value::from_json(json).unwrap());
                assert_eq!(value.means_same(&other, Order::Matters), group == other_group, "{text} {other_text}");
                assert_eq!(value.meaning(Order::Matters) == other.meaning(Order::Matters), group == other_group);
            }
        }
    }
}
