//! Equality, order and digests of values, and the sets that rest on them.

use std::cmp::Ordering;
use std::fmt::Write;

use super::{Data, Mark, Nested, Type, Value};
use crate::lang::Edition;
use crate::value::hash_of;

impl Value {
    /// Whether both are wholly known and hold the same, marks and types aside.
    pub fn same(&self, other: &Self) -> bool {
        !self.has_unknown() && !other.has_unknown() && self.order(other) == Ordering::Equal
    }

    /// The language's `==`, by which a list never equals a tuple.
    pub fn equals(&self, other: &Self) -> bool {
        self.same(other) && (self.is_null() || self.type_of() == other.type_of())
    }

    /// Whether `outcome` is one of the things that this value may turn out to be.
    pub fn allows(&self, outcome: &Self) -> bool {
        let members_allow = || self.members().zip(outcome.members()).all(|(ours, theirs)| ours.allows(theirs));
        match (&self.data, &outcome.data) {
            (Data::Unknown(_), _) => true,
            (Data::List(ours) | Data::Tuple(ours), Data::List(theirs) | Data::Tuple(theirs)) => {
                ours.len() == theirs.len() && members_allow()
            }
            (Data::Map(ours) | Data::Object(ours), Data::Map(theirs) | Data::Object(theirs)) => {
                ours.keys().eq(theirs.keys()) && members_allow()
            }
            (Data::Set(ours), Data::Set(theirs)) if self.has_unknown() => {
                let is_there = |member: &Self| theirs.iter().any(|found| member.allows(found));
                theirs.len() <= ours.len() && ours.iter().all(is_there)
            }
            _ => self.same(outcome),
        }
    }

    /// A total order that ignores marks and types.
    pub fn order(&self, other: &Self) -> Ordering {
        match (&self.data, &other.data) {
            (Data::Bool(ours), Data::Bool(theirs)) => ours.cmp(theirs),
            (Data::Number(ours), Data::Number(theirs)) => ours.order(theirs),
            (Data::String(ours), Data::String(theirs)) => ours.cmp(theirs),
            (Data::Unknown(ours), Data::Unknown(theirs)) => ours.hole.cmp(&theirs.hole),
            (Data::List(ours) | Data::Tuple(ours), Data::List(theirs) | Data::Tuple(theirs))
            | (Data::Set(ours), Data::Set(theirs)) => {
                let pairs = ours.iter().zip(theirs.iter()).map(|(ours, theirs)| ours.order(theirs));
                first_difference(pairs).then(ours.len().cmp(&theirs.len()))
            }
            (Data::Map(ours) | Data::Object(ours), Data::Map(theirs) | Data::Object(theirs)) => {
                let pairs = ours.iter().zip(theirs.iter()).map(|((our_key, ours), (their_key, theirs))| {
                    our_key.cmp(their_key).then_with(|| ours.order(theirs))
                });
                first_difference(pairs).then(ours.len().cmp(&theirs.len()))
            }
            _ => self.kind().cmp(other.kind()),
        }
    }

    /// Equal for values that hold the same, with the same marks and holes. For use within one run only.
    pub fn digest(&self) -> u64 {
        let digests = || self.members().map(Self::digest).collect::<Vec<_>>();
        let content = match &self.data {
            Data::Null(_) => 0,
            Data::Unknown(unknown) => hash_of(unknown.hole),
            Data::Bool(flag) => u64::from(*flag),
            Data::Number(number) => hash_of(number.to_string()),
            Data::String(text) => hash_of(text),
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
                *items.digest.get_or_init(|| hash_of(digests()))
            }
            Data::Map(entries) | Data::Object(entries) => {
                *entries.digest.get_or_init(|| hash_of((entries.keys().collect::<Vec<_>>(), digests())))
            }
        };
        hash_of((self.kind(), self.mark, content))
    }
}

fn first_difference(mut orders: impl Iterator<Item = Ordering>) -> Ordering {
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

impl Edition {
    /// The items are already of the type `member`. In `main.json` an unknown one makes the whole set unknown.
    pub fn set(self, member: Type, items: Vec<Value>) -> Value {
        let mark = Mark::within(&items);
        if self == Self::MainJson && items.iter().any(Value::has_unknown) {
            return Value::unknown().marked(mark);
        }
        let mut items: Vec<Value> = items.iter().map(Value::unmarked).collect();
        items.sort_by(Value::order);
        items.dedup_by(|later, first| later.same(first));
        if self == Self::Terraform && !member.is_primitive() && member != Type::Any {
            items.sort_by_cached_key(|item| (item.is_null(), item.is_unknown(), sort_text(item)));
        }
        Value { data: Data::Set(Nested::of_items(member, items)), mark }
    }
}

/// Terraform orders a set of collections by this spelling of them, so port 443 comes before port 80.
fn sort_text(value: &Value) -> String {
    let mut text = String::new();
    let (opening, closing) = match &value.data {
        Data::Null(_) => return "~".to_owned(),
        Data::Unknown(_) => return "?".to_owned(),
        Data::Bool(flag) => return if *flag { "T" } else { "F" }.to_owned(),
        Data::Number(number) => return number.to_string(),
        Data::String(content) => return format!("{content:?}"),
        Data::List(_) | Data::Set(_) => ('[', ']'),
        Data::Tuple(_) | Data::Object(_) => ('<', '>'),
        Data::Map(entries) => {
            for (key, entry) in entries.iter() {
                let _ = write!(text, "{key:?}:{};", sort_text(entry));
            }
            return format!("{{{text}}}");
        }
    };
    for member in value.members() {
        text.push_str(&sort_text(member));
        text.push(';');
    }
    format!("{opening}{text}{closing}")
}
