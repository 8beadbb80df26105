//! The actions that a saved plan invokes.

use serde::{Deserialize, Serialize};

use super::tables::{Reader, Writer, entry};
use super::value::StoredValue;
use crate::address::Address;
use crate::engine::config::{ActionAddress, Event};
use crate::engine::plan::Invocation;
use crate::engine::target::AsText;
use crate::lang::error::{Result, error};

#[derive(Serialize, Deserialize)]
pub struct StoredInvocation {
    /// Without `action.` before its type.
    action: AsText<Address>,
    provider: Option<usize>,
    arguments: StoredValue,
    resource: AsText<Address>,
    /// Such as `after_create`.
    event: String,
    trigger: usize,
    position: usize,
}

impl<'a> Writer<'a> {
    pub fn invocation(&mut self, invocation: &'a Invocation) -> Result<StoredInvocation> {
        Ok(StoredInvocation {
            action: AsText(invocation.action.0.clone()),
            provider: invocation.provider.as_deref().map(|provider| self.providers.position(provider)),
            arguments: self.value(&invocation.arguments)?,
            resource: AsText(invocation.resource.clone()),
            event: invocation.event.keyword().to_owned(),
            trigger: invocation.trigger,
            position: invocation.position,
        })
    }
}

impl Reader {
    pub fn invocation(&self, stored: StoredInvocation) -> Result<Invocation> {
        Ok(Invocation {
            action: ActionAddress(stored.action.0),
            provider: stored.provider.map(|position| entry(&self.providers, position).cloned()).transpose()?,
            arguments: self.value(stored.arguments)?,
            resource: stored.resource.0,
            event: Event::from_keyword(&stored.event).ok_or_else(|| error!("it has an event that is not known"))?,
            trigger: stored.trigger,
            position: stored.position,
        })
    }
}
