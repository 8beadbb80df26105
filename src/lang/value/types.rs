//! Types and type constraints, and the one type that several others convert to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Data, Value};
use crate::lang::Edition;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Type {
    /// Not decided: `any` in a constraint, and the type of a bare `null`.
    #[default]
    Any,
    String,
    Number,
    Bool,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<Vec<Type>>),
    Object(Arc<BTreeMap<String, Attribute>>),
}

/// One attribute of an object type.
#[derive(Debug, Clone, PartialEq)]
pub struct Attribute {
    pub kind: Type,
    /// `Some` for `optional(...)`, which only a constraint has.
    pub default: Option<Value>,
}

impl Type {
    pub fn list(member: Self) -> Self {
        Self::List(Arc::new(member))
    }

    pub fn set(member: Self) -> Self {
        Self::Set(Arc::new(member))
    }

    pub fn map(member: Self) -> Self {
        Self::Map(Arc::new(member))
    }

    pub fn object<'a>(attributes: impl IntoIterator<Item = (&'a String, Self)>) -> Self {
        let required = attributes.into_iter().map(|(name, kind)| (name.clone(), Attribute { kind, default: None }));
        Self::Object(Arc::new(required.collect()))
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool)
    }

    /// The types directly inside this one.
    pub fn members(&self) -> Vec<&Self> {
        match self {
            Self::List(member) | Self::Set(member) | Self::Map(member) => vec![member],
            Self::Tuple(members) => members.iter().collect(),
            Self::Object(attributes) => attributes.values().map(|attribute| &attribute.kind).collect(),
            _ => Vec::new(),
        }
    }

    pub fn has_any(&self) -> bool {
        *self == Self::Any || self.members().into_iter().any(Self::has_any)
    }

    /// The type of the values that meet this constraint.
    pub fn without_optional(&self) -> Self {
        match self {
            Self::List(member) => Self::list(member.without_optional()),
            Self::Set(member) => Self::set(member.without_optional()),
            Self::Map(member) => Self::map(member.without_optional()),
            Self::Tuple(members) => Self::Tuple(Arc::new(members.iter().map(Self::without_optional).collect())),
            Self::Object(attributes) => {
                Self::object(attributes.iter().map(|(name, attribute)| (name, attribute.kind.without_optional())))
            }
            _ => self.clone(),
        }
    }

    /// The type of a collection's `members`. Where this declared one leaves it open, they decide it.
    pub fn decided_by(&self, members: &[Value]) -> Self {
        if members.is_empty() || !self.has_any() {
            return self.without_optional();
        }
        Edition::Terraform.common_type(members).unwrap_or_else(|_| self.without_optional())
    }

    /// The type that all of `kinds` convert to, if there is one.
    pub fn unify(kinds: &[&Self]) -> Option<Self> {
        let mut kinds: Vec<&Self> = kinds.iter().copied().filter(|kind| **kind != Self::Any).collect();
        kinds.dedup();
        let first = match kinds.as_slice() {
            [] => return Some(Self::Any),
            [only] => return Some((*only).clone()),
            [first, ..] => first,
        };
        if kinds.iter().all(|kind| kind.is_primitive()) {
            return kinds.contains(&&Self::String).then_some(Self::String);
        }
        if kinds.iter().all(|kind| kind.has_shape_of(first)) {
            return first.unify_by_position(&kinds);
        }
        let collection_of = Self::common_collection(&kinds)?;
        let members: Vec<_> = kinds.iter().flat_map(|kind| kind.members()).collect();
        Self::unify(&members).map(collection_of)
    }

    /// What makes the kind of collection that all of `kinds` convert to, from the type of its members.
    fn common_collection(kinds: &[&Self]) -> Option<fn(Self) -> Self> {
        if kinds.iter().all(|kind| matches!(kind, Self::Map(_) | Self::Object(_))) {
            return Some(Self::map);
        }
        if !kinds.iter().all(|kind| matches!(kind, Self::List(_) | Self::Set(_) | Self::Tuple(_))) {
            return None;
        }
        let has_set = kinds.iter().any(|kind| matches!(kind, Self::Set(_)));
        let has_list = kinds.iter().any(|kind| matches!(kind, Self::List(_)));
        Some(if has_set && !has_list { Self::set } else { Self::list })
    }

    /// Whether both are tuples of one length, or objects with the same names.
    fn has_shape_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tuple(ours), Self::Tuple(theirs)) => ours.len() == theirs.len(),
            (Self::Object(ours), Self::Object(theirs)) => ours.keys().eq(theirs.keys()),
            _ => false,
        }
    }

    /// All of `kinds` have this one's shape.
    fn unify_by_position(&self, kinds: &[&Self]) -> Option<Self> {
        let rows: Vec<Vec<&Self>> = kinds.iter().map(|kind| kind.members()).collect();
        let column = |at: usize| Self::unify(&rows.iter().map(|row| row[at]).collect::<Vec<_>>());
        let unified: Vec<Self> = (0..self.members().len()).map(column).collect::<Option<_>>()?;
        Some(match self {
            Self::Object(attributes) => Self::object(attributes.keys().zip(unified)),
            _ => Self::Tuple(Arc::new(unified)),
        })
    }
}

impl Value {
    pub fn type_of(&self) -> Type {
        match &self.data {
            Data::Null(kind) => kind.clone(),
            Data::Unknown(unknown) => unknown.kind.clone(),
            Data::Bool(_) => Type::Bool,
            Data::Number(_) => Type::Number,
            Data::String(_) => Type::String,
            Data::List(items) => Type::list(items.member.clone()),
            Data::Set(items) => Type::set(items.member.clone()),
            Data::Map(entries) => Type::map(entries.member.clone()),
            Data::Tuple(items) => {
                items.own_type.get_or_init(|| Type::Tuple(Arc::new(items.iter().map(Self::type_of).collect()))).clone()
            }
            Data::Object(entries) => {
                let attributes = entries.iter().map(|(name, entry)| (name, entry.type_of()));
                entries.own_type.get_or_init(|| Type::object(attributes)).clone()
            }
        }
    }
}
