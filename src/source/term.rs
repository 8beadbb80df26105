//! What an expression comes to once variables, locals and module outputs are filled in.
//!
//! Terms are interned: two are equal exactly when their ids are, and a term's parts have lower ids than it has.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::expr::Scalar;
use crate::address::Address;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(usize);

#[derive(PartialEq, Eq, Hash)]
pub enum Term {
    Null,
    Scalar(Scalar),
    List(Vec<TermId>),
    Map(BTreeMap<String, TermId>),
    /// The members of another term, each its own key.
    Set(TermId),
    /// A collection whose keys are not known, and what any member of it is.
    Each {
        keys: TermId,
        member: TermId,
    },
    Read(Read),
    /// The result of a function that is not evaluated.
    Derived(String, Vec<TermId>),
    /// A value whose expression is not at hand, with all that it could be made from.
    Hidden(Vec<TermId>),
}

/// A reference to a resource or a data source.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Read {
    /// Has no instance key; a module key that is not known is `[*]`.
    pub resource: Arc<Address>,
    /// The instance key, if the resource has keys, and then the attribute path. `None` is a step that is not known.
    pub steps: Vec<Option<String>>,
    /// The keys that are not known.
    pub computed_keys: Vec<TermId>,
    /// The arguments of a data source, which decide what it returns.
    pub query: Option<TermId>,
}

pub struct Terms {
    all: Vec<Arc<Term>>,
    ids: HashMap<Arc<Term>, TermId>,
    /// The results of the functions applied so far, by the unevaluated call.
    pub(super) results: HashMap<TermId, TermId>,
}

impl Default for Terms {
    fn default() -> Self {
        let mut terms = Self { all: Vec::new(), ids: HashMap::new(), results: HashMap::new() };
        terms.add(Term::Null);
        terms.add(Term::Hidden(Vec::new()));
        terms
    }
}

impl Terms {
    pub const NULL: TermId = TermId(0);
    pub const HIDDEN: TermId = TermId(1);

    pub fn get(&self, id: TermId) -> &Term {
        self.all.get(id.0).map_or(&Term::Null, |term| term)
    }

    /// The term, held apart from the store so that more can be added while it is read.
    pub(super) fn share(&self, id: TermId) -> Arc<Term> {
        self.all.get(id.0).map_or_else(|| Arc::new(Term::Null), Arc::clone)
    }

    pub(super) fn add(&mut self, term: Term) -> TermId {
        let fresh = TermId(self.all.len());
        *self.ids.entry(Arc::new(term)).or_insert_with_key(|term| {
            self.all.push(Arc::clone(term));
            fresh
        })
    }

    pub(super) fn string(&mut self, text: impl Into<String>) -> TermId {
        self.add(Term::Scalar(Scalar::string(text)))
    }

    pub(super) fn bare(&mut self, value: impl ToString) -> TermId {
        self.add(Term::Scalar(Scalar::bare(value)))
    }

    pub(super) fn derived(&mut self, function: &str, inputs: Vec<TermId>) -> TermId {
        self.add(Term::Derived(function.to_owned(), inputs))
    }

    /// A key that is not known.
    pub(super) fn any_key(&mut self) -> TermId {
        self.derived("key", Vec::new())
    }

    pub(super) fn text(&self, id: TermId) -> Option<&str> {
        if let Term::Scalar(scalar) = self.get(id) { Some(&scalar.text) } else { None }
    }

    pub(super) fn parsed<T: std::str::FromStr>(&self, id: TermId) -> Option<T> {
        self.text(id)?.parse().ok()
    }

    /// The terms that `id` is visibly made from.
    pub fn parts(&self, id: TermId) -> Vec<TermId> {
        match self.get(id) {
            Term::Null | Term::Scalar(_) | Term::Hidden(_) => Vec::new(),
            Term::List(parts) | Term::Derived(_, parts) => parts.clone(),
            Term::Map(entries) => entries.values().copied().collect(),
            Term::Set(members) => vec![*members],
            Term::Each { member, .. } => vec![*member],
            Term::Read(read) => read.computed_keys.iter().copied().chain(read.query).collect(),
        }
    }

    /// `collection[key]`.
    pub(super) fn index(&mut self, collection: TermId, key: TermId) -> TermId {
        let member = match (self.get(collection), self.text(key)) {
            (Term::Map(entries), Some(name)) => entries.get(name).copied(),
            (Term::List(items), Some(_)) => self.parsed(key).and_then(|index: usize| items.get(index).copied()),
            (Term::Each { member, .. }, _) => Some(*member),
            (Term::Set(_), _) => Some(key),
            (Term::Null, _) => None,
            (Term::Derived(function, inner), _)
                if function == "sensitive"
                    && let [inner] = inner[..] =>
            {
                let is_marked_again = matches!(self.get(inner), Term::Derived(..));
                let member =
                    if is_marked_again { self.derived("[]", vec![inner, key]) } else { self.index(inner, key) };
                Some(self.derived("sensitive", vec![member]))
            }
            (Term::Read(read), step) => {
                let mut read = read.clone();
                read.steps.push(step.map(str::to_owned));
                read.computed_keys.extend(step.is_none().then_some(key));
                Some(self.add(Term::Read(read)))
            }
            _ => Some(self.derived("[]", vec![collection, key])),
        };
        member.unwrap_or_else(|| self.derived(ABSENT, Vec::new()))
    }

    pub(super) fn is_absent(&self, id: TermId) -> bool {
        matches!(self.get(id), Term::Derived(function, _) if function == ABSENT)
    }

    /// The keys and members of a collection, if they can be counted.
    pub(super) fn members(&mut self, collection: TermId) -> Option<Vec<(TermId, TermId)>> {
        match &*self.share(collection) {
            Term::List(items) => {
                Some(items.iter().enumerate().map(|(index, item)| (self.bare(index), *item)).collect())
            }
            Term::Map(entries) => Some(entries.iter().map(|(key, value)| (self.string(key), *value)).collect()),
            Term::Set(inner) => match self.get(*inner) {
                Term::Map(entries) => Some(entries.values().map(|member| (*member, *member)).collect()),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether a `count` or `for_each` yields `key`, if that is known.
    pub(super) fn yields(&self, repetition: TermId, key: &Scalar) -> Option<bool> {
        let collection = if let Term::Set(inner) = self.get(repetition) { *inner } else { repetition };
        match self.get(collection) {
            Term::Map(entries) => Some(key.is_string && entries.contains_key(&key.text)),
            Term::Scalar(count) => Some(!key.is_string && key.text.parse::<u64>().ok()? < count.text.parse().ok()?),
            _ => None,
        }
    }
}

const ABSENT: &str = "absent";
