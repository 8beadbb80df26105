//! What the holes in traced values stand for.
//!
//! A hole is a digest of its term, so the same term is the same hole in every tracer.

use std::collections::HashMap;
use std::sync::Arc;

use crate::address::{Address, ModuleStep};
use crate::lang::{Hole, Operation, Value};
use crate::value::hash_of;

pub enum Term {
    Read(Read),
    /// A collection whose keys are not known, and what any member of it is.
    Each {
        keys: Value,
        member: Value,
    },
    /// The instances of a module call whose keys are not known, with one output or all.
    Instances {
        caller: Vec<ModuleStep>,
        call: String,
        output: Option<String>,
        keys: Value,
        member: Value,
    },
    /// Stands for a value without reading it, as the keys of a resource read none of its attributes.
    Digest(u64),
    /// The parts of a string.
    Template(Vec<Value>),
    /// The result of a function.
    Call(String, Vec<Value>),
    /// The result of any other operation, of which this is the hole without operands.
    Derived(Hole, Vec<Value>),
    /// A value whose expression is not at hand, with a digest of all that it could be made from.
    Hidden(u64),
}

/// A reference to a resource or a data source.
#[derive(Clone)]
pub struct Read {
    /// Has no instance key, unless the tracer has the plan's objects; a module key that is not known is `[*]`.
    pub resource: Arc<Address>,
    /// The instance key, if the resource has keys, and then the attribute path. `None` is a step that is not known.
    pub steps: Vec<Option<String>>,
    /// The keys that are not known.
    pub computed_keys: Vec<Value>,
    /// The arguments of a data source, which decide what it returns.
    pub query: Value,
}

impl Term {
    pub(super) fn of(operation: Operation<'_>, operands: &[Value]) -> Self {
        match operation {
            Operation::Template => Self::Template(operands.to_vec()),
            Operation::Call(name) => Self::Call(name.to_owned(), operands.to_vec()),
            _ => Self::Derived(operation.hole(&[]), operands.to_vec()),
        }
    }

    /// The values that it is visibly made from.
    fn parts(&self) -> Vec<&Value> {
        match self {
            Self::Read(read) => read.computed_keys.iter().chain([&read.query]).collect(),
            Self::Each { member, .. } | Self::Instances { member, .. } => vec![member],
            Self::Template(parts) | Self::Call(_, parts) | Self::Derived(_, parts) => parts.iter().collect(),
            Self::Digest(_) | Self::Hidden(_) => Vec::new(),
        }
    }

    fn hole(&self) -> Hole {
        let own = match self {
            Self::Read(read) => hash_of((&read.resource, &read.steps)),
            Self::Each { keys, .. } => keys.digest(),
            Self::Instances { caller, call, output, keys, .. } => hash_of((caller, call, output, keys.digest())),
            Self::Digest(digest) | Self::Hidden(digest) | Self::Derived(Hole(digest), _) => *digest,
            Self::Call(name, _) => hash_of(name),
            Self::Template(_) => 0,
        };
        let parts: Vec<u64> = self.parts().into_iter().map(Value::digest).collect();
        Hole(hash_of((std::mem::discriminant(self), own, parts)))
    }
}

#[derive(Default)]
pub struct Terms(HashMap<Hole, Arc<Term>>);

impl Terms {
    pub(super) fn add(&mut self, term: Term) -> Value {
        let hole = term.hole();
        self.0.entry(hole).or_insert_with(|| Arc::new(term));
        hole.into()
    }

    /// What `value` stands for, if it is a hole.
    pub fn get(&self, value: &Value) -> Option<&Arc<Term>> {
        self.0.get(&value.hole()?)
    }

    /// The values with holes that `value` is visibly made from.
    pub fn parts<'v>(&'v self, value: &'v Value) -> Vec<&'v Value> {
        let mut parts = self.get(value).map(|term| term.parts()).unwrap_or_default();
        if value.has_unknown() {
            parts.extend(value.members());
        }
        parts.retain(|part| part.has_unknown());
        parts
    }
}
