//! The `action_trigger` blocks, by which a change to a resource invokes actions.

use std::fmt;

use crate::address::Address;
use crate::engine::graph::qualified;
use crate::lang::Expr;
use crate::plan::Action;

#[derive(Debug)]
pub struct Trigger {
    pub events: Vec<Event>,
    pub condition: Option<Expr>,
    /// In the order in which they are invoked.
    pub actions: Vec<ActionReference>,
}

impl Trigger {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.condition.iter().chain(self.actions.iter().filter_map(|action| action.key.as_ref()))
    }
}

#[derive(Debug)]
pub struct ActionReference {
    /// That of the block in [`super::Module::actions`].
    pub position: usize,
    pub key: Option<Expr>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    BeforeCreate,
    AfterCreate,
    BeforeUpdate,
    AfterUpdate,
}

impl Event {
    const ALL: [Self; 4] = [Self::BeforeCreate, Self::AfterCreate, Self::BeforeUpdate, Self::AfterUpdate];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::BeforeCreate => "before_create",
            Self::AfterCreate => "after_create",
            Self::BeforeUpdate => "before_update",
            Self::AfterUpdate => "after_update",
        }
    }

    pub fn from_keyword(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|event| event.keyword() == word)
    }

    pub fn is_before(self) -> bool {
        matches!(self, Self::BeforeCreate | Self::BeforeUpdate)
    }

    /// A replace counts as a create.
    pub fn happens_in(self, change: Action) -> bool {
        match self {
            Self::BeforeCreate | Self::AfterCreate => change.creates(),
            Self::BeforeUpdate | Self::AfterUpdate => change == Action::Update,
        }
    }
}

/// An action's address, which is that of a resource with `action.` before its type.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ActionAddress(pub Address);

impl fmt::Display for ActionAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Address { module, type_name, name, key, .. } = &self.0;
        f.write_str(&qualified(module, &format!("action.{type_name}.{name}")))?;
        key.iter().try_for_each(|key| key.fmt(f))
    }
}
