//! The inside of a collection, with what is true of all of it, so that nobody walks it twice to ask.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::{Data, Entries, Mark, Number, Type, Value};

#[derive(Debug)]
pub struct Nested<T> {
    members: T,
    /// The type of every member of a list, a set or a map.
    pub member: Type,
    summary: Summary,
    pub(super) own_type: OnceLock<Type>,
    pub(super) digest: OnceLock<u64>,
}

impl<T> Nested<T> {
    fn new(member: Type, members: T, summary: Summary) -> Arc<Self> {
        Arc::new(Self { members, member, summary, own_type: OnceLock::new(), digest: OnceLock::new() })
    }
}

impl Nested<Vec<Value>> {
    pub(super) fn of_items(member: Type, items: Vec<Value>) -> Arc<Self> {
        let summary = Summary::around(items.iter().map(|item| (0, item)));
        Self::new(member, items, summary)
    }
}

impl Nested<Entries> {
    pub(super) fn of_entries(member: Type, entries: Entries) -> Arc<Self> {
        let summary = Summary::around(entries.iter().map(|(key, entry)| (key.len(), entry)));
        Self::new(member, entries, summary)
    }
}

impl<T> Deref for Nested<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.members
    }
}

impl<T: PartialEq> PartialEq for Nested<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.member == other.member && self.members == other.members)
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Summary {
    pub unknown: bool,
    pub terraform_only: bool,
    pub mark: Mark,
    pub depth: u8,
    pub bytes: u64,
}

impl Summary {
    pub fn of(value: &Value) -> Self {
        let leaf = Self { bytes: 4, ..Self::default() };
        let inside = match &value.data {
            Data::Tuple(items) => items.summary,
            Data::Object(entries) => entries.summary,
            Data::List(items) => Self { terraform_only: true, ..items.summary },
            Data::Map(entries) => Self { terraform_only: true, ..entries.summary },
            Data::Set(items) => {
                Self { terraform_only: items.summary.terraform_only || items.member != Type::Any, ..items.summary }
            }
            Data::String(text) => Self { bytes: text.len() as u64, ..leaf },
            Data::Null(kind) => Self { terraform_only: *kind != Type::Any, ..leaf },
            Data::Unknown(unknown) => Self { unknown: true, terraform_only: unknown.kind != Type::Any, ..leaf },
            Data::Number(number) => Self { terraform_only: matches!(number, Number::Wide(_)), ..leaf },
            Data::Bool(_) => leaf,
        };
        Self { mark: inside.mark.max(value.mark), ..inside }
    }

    /// Each member comes with the length of its key.
    fn around<'a>(members: impl Iterator<Item = (usize, &'a Value)>) -> Self {
        members.fold(Self { depth: 1, ..Self::default() }, |all, (key_bytes, member)| {
            let one = Self::of(member);
            Self {
                unknown: all.unknown || one.unknown,
                terraform_only: all.terraform_only || one.terraform_only,
                mark: all.mark.max(one.mark),
                depth: all.depth.max(one.depth.saturating_add(1)),
                bytes: all.bytes.saturating_add(one.bytes).saturating_add(key_bytes as u64 + 4),
            }
        })
    }
}
