//! The `action` blocks, and the `action_trigger` blocks that name them.

use super::fields::{Fields, check_name, keyword};
use super::module::{Reader, refuse_in_override_file};
use crate::address::Mode;
use crate::config::Block;
use crate::engine::config::{ActionReference, Body, Event, Lifecycle, Resource, Trigger};
use crate::lang::error::{Result, error, fail};
use crate::lang::{Access, Expr, Symbol};

pub fn is_action(block: &Block) -> bool {
    block.kind == "action" && block.labels.len() == 2
}

impl Reader {
    /// Must come before the resources, whose triggers name them.
    pub fn actions<'a>(&mut self, blocks: impl Iterator<Item = &'a Block>) -> Result<Vec<Resource>> {
        let mut actions = Vec::new();
        for block in blocks {
            let [type_name, name] = block.labels.as_slice() else { continue };
            refuse_in_override_file(block)?;
            block.labels.iter().try_for_each(|label| check_name(label, &block.span))?;
            if self.action_positions.insert((type_name.clone(), name.clone()), actions.len()).is_some() {
                fail!("{}: action.{type_name}.{name} is declared already", block.span);
            }
            actions.push(self.action(type_name.clone(), name.clone(), Fields::of(block))?);
        }
        Ok(actions)
    }

    fn action(&mut self, type_name: String, name: String, mut fields: Fields<'_>) -> Result<Resource> {
        let action = Resource {
            mode: Mode::Managed,
            location: fields.location(),
            provider: Some(self.provider_of(&type_name, &mut fields)?),
            repetition: self.repetition(&mut fields)?,
            body: match fields.single_block("config", 0)? {
                Some(config) => self.body(Fields::of(config))?,
                None => Body::default(),
            },
            depends_on: Vec::new(),
            lifecycle: Lifecycle::default(),
            provisioners: Vec::new(),
            in_check: None,
            type_name,
            name,
        };
        fields.finish().map(|()| action)
    }

    pub fn action_triggers(&self, lifecycle: &mut Fields<'_>) -> Result<Vec<Trigger>> {
        lifecycle.blocks("action_trigger", 0)?.iter().map(|block| self.action_trigger(block)).collect()
    }

    fn action_trigger(&self, block: &Block) -> Result<Trigger> {
        let mut fields = Fields::of(block);
        let events = fields.names("events", event)?;
        let condition = fields.optional("condition", |condition| self.expr(condition))?;
        let actions = fields.names("actions", |action| self.action_reference(&action))?;
        fields.finish()?;
        if events.is_empty() || actions.is_empty() {
            fail!("{}: an `action_trigger` needs both `events` and `actions`", block.span);
        }
        if events.iter().enumerate().any(|(position, event)| events[..position].contains(event)) {
            fail!("{}: an event is listed twice", block.span);
        }
        Ok(Trigger { events, condition, actions })
    }

    fn action_reference(&self, written: &Expr) -> Result<ActionReference> {
        let malformed = || error!("name an action of this module, such as action.TYPE.NAME");
        let reference = written.as_reference().ok_or_else(malformed)?;
        // The parser took `action.TYPE` for a resource.
        let type_name = match reference.symbol {
            Symbol::Resource(Mode::Managed, prefix, type_name) if prefix == "action" => type_name,
            _ => return Err(malformed()),
        };
        let (name, key) = match reference.accesses {
            [Access::Name(name)] => (name, None),
            [Access::Name(name), Access::Member(key)] => (name, Some(self.expr(key)?)),
            _ => return Err(malformed()),
        };
        match self.action_positions.get(&(type_name.clone(), name.clone())) {
            Some(position) => Ok(ActionReference { position: *position, key }),
            None => fail!("action.{type_name}.{name} is not declared"),
        }
    }
}

fn event(written: Expr) -> Result<Event> {
    let event = keyword(&written).and_then(|word| Event::from_keyword(&word));
    event.ok_or_else(|| {
        error!("the built-in engine supports before_create, after_create, before_update and after_update")
    })
}
