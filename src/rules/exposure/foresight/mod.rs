//! Sees through "known after apply", by evaluating an attribute's sources with holes for what the plan leaves unknown.
//!
//! The tracer gives the holes, [`reading`] makes a [`sketch`] of them, [`settle`] keeps what holds for every outcome,
//! and [`fill`] puts that into the planned value.

mod fill;
mod functions;
mod objects;
mod reading;
mod settle;
mod sketch;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::documents::{self, INPUTS};
use super::firewall::denies;
use crate::address::Address;
use crate::lang::Hole;
use crate::plan::{Change, ChangeId};
use crate::policy::catalogue::exposure::FIREWALLS;
use crate::source::Tracer;
use crate::value::{AttrPath, Value};
pub use fill::Gaps;
pub use objects::PlannedObjects;
use reading::{ReadHole, Reading};
use settle::ValueSite;

pub struct Foresight<'s, 'a> {
    tracer: Tracer<'s>,
    objects: &'s PlannedObjects<'s, 'a>,
    holes: RefCell<HashMap<Hole, ReadHole>>,
    /// `None` while a document is being worked out.
    documents: RefCell<HashMap<ChangeId, Option<Rc<Value<'static>>>>>,
}

impl<'s, 'a> Foresight<'s, 'a> {
    pub fn new(tracer: Tracer<'s>, objects: &'s PlannedObjects<'s, 'a>) -> Self {
        Self { tracer: tracer.with_objects(objects), objects, holes: RefCell::default(), documents: RefCell::default() }
    }

    /// The planned value of a top-level attribute with all that the sources add, and what they leave open.
    pub fn attribute(&self, change: &Change<'a>, attribute: &str) -> Option<(Value<'a>, Gaps)> {
        self.filled(change, attribute, 0)
    }

    /// Whether the object, with these attributes, has a range from one pending address to another.
    pub fn has_open_range(change: &Change<'_>, object: &Value<'_>) -> bool {
        ValueSite::new(&FIREWALLS.about(change.type_name()), "", false).has_open_range(object)
    }

    fn filled(&self, change: &Change<'a>, attribute: &str, depth: usize) -> Option<(Value<'a>, Gaps)> {
        if !self.tracer.has_source(&change.address) {
            return None;
        }
        let written_as = change.wrapping_attribute(attribute).unwrap_or(attribute);
        let traced = self.tracer.attribute(&change.address, &AttrPath::attribute(written_as))?;
        let mut reading = Reading::new(self, depth);
        let sketch = reading.sketch(&traced);

        let firewalls = FIREWALLS.about(change.type_name());
        let is_denial = firewalls.iter().any(|firewall| firewall.within.is_none() && denies(firewall, change.after()));
        let mut written = ValueSite::new(&firewalls, attribute, is_denial).settle(&sketch);
        if reading.is_sensitive {
            written.mark_sensitive();
        }
        let mut gaps = Gaps::default();
        Some((gaps.fill(attribute, change.after().get(attribute), &written), gaps))
    }

    /// The policy that a pending data source will write.
    fn document(&self, address: &Address, depth: usize) -> Option<Rc<Value<'static>>> {
        let change = self.objects.plan.find(address)?;
        if let Some(known) = self.documents.borrow().get(&change.id) {
            return known.clone();
        }
        self.documents.borrow_mut().insert(change.id, None);
        let argument = |name: &'static str| {
            let planned = change.after().get(name);
            if planned.has_unknown()
                && let Some((filled, _)) = self.filled(change, name, depth)
            {
                return (name, filled);
            }
            (name, planned.clone())
        };
        let mut document = documents::written_by(change, &Value::object(INPUTS.map(argument)));
        if document.has_sensitive() || change.after().has_sensitive() {
            document.mark_sensitive();
        }
        let document = Rc::new(document);
        self.documents.borrow_mut().insert(change.id, Some(Rc::clone(&document)));
        Some(document)
    }
}
