//! Which parts of a value are secret.

use super::{Data, NULL, PathStep, Summary, Value};
use crate::lang::Edition;

/// How secret a value is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Mark {
    #[default]
    Plain,
    /// A provider's copy or digest of a sensitive value. Terraform would print it; we hide it, and change nothing else.
    Derived,
    Sensitive,
    /// Lives only for one run. It is hidden as a sensitive value is, and is never stored.
    Ephemeral,
}

impl Mark {
    /// The highest mark anywhere in `values`.
    pub fn within<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        values.into_iter().map(Value::deep_mark).max().unwrap_or_default()
    }
}

impl Value {
    /// The highest mark on this value or anything in it.
    pub fn deep_mark(&self) -> Mark {
        Summary::of(self).mark
    }

    /// Raises the mark to at least `mark`.
    pub fn marked(mut self, mark: Mark) -> Self {
        self.mark = self.mark.max(mark);
        self
    }

    /// Marks what is at each of `paths` as sensitive. A path into a set marks the whole set.
    pub fn sensitive_at(&self, paths: &[Vec<PathStep>]) -> Self {
        let mut sorted: Vec<&[PathStep]> = paths.iter().map(Vec::as_slice).collect();
        sorted.sort_unstable();
        self.sensitive_below(&sorted, 0)
    }

    /// `paths` are sorted, and their first `depth` steps lead to this value.
    fn sensitive_below(&self, paths: &[&[PathStep]], depth: usize) -> Self {
        let (own, inner) = paths.split_at(paths.partition_point(|path| path.len() == depth));
        let member = |step: PathStep, member: &Self| {
            let from = inner.partition_point(|path| path[depth] < step);
            let to = inner.partition_point(|path| path[depth] <= step);
            member.sensitive_below(&inner[from..to], depth + 1)
        };
        let inside = match &self.data {
            _ if inner.is_empty() => self.clone(),
            Data::Set(_) => self.clone().marked(Mark::Sensitive),
            // Read without its type, a set is a tuple that the path does not fit.
            Data::Tuple(_) if inner.iter().any(|path| self.child(&path[depth]).is_none()) => {
                self.clone().marked(Mark::Sensitive)
            }
            Data::List(items) | Data::Tuple(items) => {
                let marked = items.iter().enumerate().map(|(index, item)| member(PathStep::Index(index), item));
                self.sequence_like(marked.collect())
            }
            Data::Map(entries) | Data::Object(entries) => {
                let marked = entries.iter().map(|(key, it)| (key.clone(), member(PathStep::Name(key.clone()), it)));
                self.mapping_like(marked.collect())
            }
            _ => self.clone(),
        };
        inside.marked(self.mark).marked(if own.is_empty() { Mark::Plain } else { Mark::Sensitive })
    }

    /// This value with null in the place of each part for which `is_dropped` holds.
    pub fn with_null_for(&self, is_dropped: fn(&Self) -> bool) -> Self {
        let inside = |member: &Self| member.with_null_for(is_dropped);
        let kept = match &self.data {
            _ if is_dropped(self) => return Data::Null(self.type_of()).into(),
            Data::Set(items) => Edition::Terraform.set(items.member.clone(), items.iter().map(inside).collect()),
            Data::List(items) | Data::Tuple(items) => self.sequence_like(items.iter().map(inside).collect()),
            Data::Map(entries) | Data::Object(entries) => {
                self.mapping_like(entries.iter().map(|(key, entry)| (key.clone(), inside(entry))).collect())
            }
            _ => return self.clone(),
        };
        kept.marked(self.mark)
    }

    pub fn unmarked(&self) -> Self {
        self.marked_like(&NULL, Mark::Plain)
    }

    /// Takes the marks of `model` in place of its own, none higher than `ceiling`.
    pub fn marked_like(&self, model: &Self, ceiling: Mark) -> Self {
        if self.deep_mark() == Mark::Plain && model.deep_mark() == Mark::Plain {
            return self.clone();
        }
        let like = |member: &Self, model: Option<&Self>| member.marked_like(model.unwrap_or(&NULL), ceiling);
        let (shaped, alike) = match &self.data {
            Data::List(items) | Data::Tuple(items) => {
                let members = items.iter().enumerate().map(|(at, item)| like(item, model.child(&PathStep::Index(at))));
                (self.sequence_like(members.collect()), model.items().is_some())
            }
            Data::Map(entries) | Data::Object(entries) => {
                let members = entries.iter().map(|(key, entry)| (key.clone(), like(entry, Some(model.get(key)))));
                (self.mapping_like(members.collect()), model.entries().is_some())
            }
            other => (other.clone().into(), false),
        };
        let mark = if alike { model.mark } else { model.deep_mark() };
        shaped.marked(mark.min(ceiling))
    }

    /// Whether the same parts of both are sensitive in Terraform's sense.
    pub fn is_as_sensitive_as(&self, other: &Self) -> bool {
        let sensitive = |value: &Self| value.mark == Mark::Sensitive;
        if sensitive(self) || sensitive(other) || self.deep_mark().max(other.deep_mark()) < Mark::Sensitive {
            return sensitive(self) == sensitive(other);
        }
        self.kind() == other.kind()
            && self.members().zip(other.members()).all(|(ours, theirs)| ours.is_as_sensitive_as(theirs))
    }
}
