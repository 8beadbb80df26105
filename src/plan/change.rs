//! One object's planned change.

use std::sync::OnceLock;

use super::sides::Sides;
use super::wrapped::{Wrapped, Wrapper};
use super::{Action, PlanError, Reason, wire};
use crate::address::{Address, Mode};
use crate::value::{AttrPath, Difference, Kind, Order, RawJson, Redactor, Value};

/// A position in [`super::Plan::changes`], or in the list that the entry came from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ChangeId(pub usize);

pub struct Change<'a> {
    pub id: ChangeId,
    /// Not unique: a deposed object shares it with the live one.
    pub address: Address,
    pub previous_address: Option<Box<Address>>,
    pub deposed: Option<Box<str>>,
    pub action: Action,
    pub reason: Option<Reason>,
    /// The attributes that force a replacement, sorted; empty after a taint, `-replace` or a trigger.
    pub forced_by: Vec<AttrPath>,
    pub(super) raw: Sides<'a>,
    importing: Option<RawJson<'a>>,
    sides: OnceLock<Box<[Value<'a>; 2]>>,
    /// Of a change that has been closed, the attributes in which its sides differ.
    differing: Option<Box<[Value<'a>; 2]>>,
    /// Set on the entry that stands for what a wrapper holds.
    wrapped: Option<Box<Wrapped>>,
    unwrapped: OnceLock<Option<Box<Self>>>,
}

impl<'a> Change<'a> {
    /// Opens what changes, so that a value past the limits fails the run instead of escaping the rules.
    pub(super) fn new(id: ChangeId, entry: wire::Entry<'a>) -> Result<Self, PlanError> {
        let address: Address = entry.address.parse()?;
        if entry.type_name.is_some_and(|name| name.0 != address.type_name) {
            return Err(PlanError::Damaged("an entry's address and type disagree".into()));
        }
        let previous_address = entry.previous_address.map(|text| text.0.parse::<Address>()).transpose()?;
        let replace_paths = entry.change.replace_paths.map(Value::open).transpose()?.unwrap_or_default();
        let mut forced_by: Vec<_> = replace_paths.items().iter().map(AttrPath::from_value).collect();
        forced_by.retain(|path| !path.0.is_empty());
        forced_by.sort();
        forced_by.dedup();
        let action = Action::from_json(entry.change.actions)?;
        let raw = entry.change.sides();
        let sides = if action == Action::NoOp { OnceLock::new() } else { Box::new(raw.open()?).into() };
        Ok(Self {
            id,
            previous_address: previous_address.filter(|previous| *previous != address).map(Box::new),
            address,
            deposed: entry.deposed.map(|key| key.0.into()),
            action,
            reason: entry.action_reason.map(|word| Reason::from_word(&word.0)),
            forced_by,
            raw,
            importing: entry.change.importing,
            sides,
            differing: None,
            wrapped: None,
            unwrapped: OnceLock::new(),
        })
    }

    /// The type that the object is judged as. Its address has the type that it is written as.
    pub fn type_name(&self) -> &str {
        self.wrapped.as_ref().map_or(&self.address.type_name, |wrapped| &wrapped.type_name)
    }

    /// For a wrapper such as `azapi_resource`, the same change to the object that it holds. Otherwise this one.
    pub fn unwrapped(&self) -> &Self {
        self.unwrapped.get_or_init(|| self.unwrap_contents().map(Box::new)).as_deref().unwrap_or(self)
    }

    fn unwrap_contents(&self) -> Option<Self> {
        let wrapper = Wrapper::of(&self.address.type_name).filter(|_| self.wrapped.is_none())?;
        let action = match (wrapper, self.action) {
            // Removing a patch leaves its object as it is.
            (Wrapper::AzurePatch, Action::Delete) => return None,
            (Wrapper::AzurePatch, Action::Create | Action::Replace(_)) => Action::Update,
            (_, action) => action,
        };
        let wrapped = self.glance(|[before, after]| {
            wrapper.look_inside(&self.address.type_name, if before.is_null() { after } else { before })
        })?;
        Some(Self {
            address: self.address.clone(),
            previous_address: self.previous_address.clone(),
            deposed: self.deposed.clone(),
            action,
            forced_by: self.forced_by.clone(),
            sides: OnceLock::new(),
            differing: None,
            wrapped: Some(Box::new(wrapped)),
            unwrapped: OnceLock::new(),
            ..*self
        })
    }

    /// If this entry stands for what a wrapper holds, the wrapper's attribute in which `attribute` is written.
    pub fn wrapping_attribute<'n>(&self, attribute: &'n str) -> Option<&'n str> {
        self.wrapped.as_ref().map(|wrapped| wrapped.written_as(attribute))
    }

    /// Whether its provider leaves unknown every attribute that is not set, as `awscc` does.
    pub fn computes_all_unset(&self) -> bool {
        self.wrapped.as_ref().is_some_and(|wrapped| wrapped.wrapper == Wrapper::CloudControl)
    }

    /// The refreshed object; null for a create.
    pub fn before(&self) -> &Value<'a> {
        &self.sides()[0]
    }

    /// The planned object, with its unknown values in place; null for a delete or a forget.
    pub fn after(&self) -> &Value<'a> {
        &self.sides()[1]
    }

    /// A no-op is opened on first use and then stays in memory, so ask only for those that matter.
    fn sides(&self) -> &[Value<'a>; 2] {
        self.sides.get_or_init(|| Box::new(self.open()))
    }

    fn open(&self) -> [Value<'a>; 2] {
        let sides = self.raw.open().unwrap_or([Kind::Unknown.into(), Kind::Unknown.into()]);
        match &self.wrapped {
            Some(wrapped) => wrapped.sides(sides),
            None => sides,
        }
    }

    /// Frees the values, which are opened again if they are asked for. What [`Self::diff`] needs stays.
    pub(super) fn close(&mut self) {
        self.differing = self.sides.take().map(|sides| Box::new(Value::without_equal_entries(*sides)));
    }

    /// What differs between before and after.
    pub fn diff(&self, redactor: &Redactor) -> Vec<Difference<'a>> {
        let compare = |[before, after]: &[Value<'a>; 2]| redactor.diff(before, after);
        self.differing.as_deref().map_or_else(|| self.glance(compare), compare)
    }

    /// Looks at before and after without keeping them open.
    pub fn glance<T>(&self, look: impl FnOnce(&[Value<'a>; 2]) -> T) -> T {
        match self.sides.get() {
            Some(sides) => look(sides),
            None => look(&self.open()),
        }
    }

    /// Whether anything in this top-level attribute forces the replacement.
    pub fn is_forced_by(&self, attribute: Option<&str>) -> bool {
        self.forced_by.binary_search_by(|path| path.root().cmp(&attribute)).is_ok()
    }

    pub fn is_import(&self) -> bool {
        self.importing.is_some()
    }

    /// The id or identity that the object is imported by. It carries no mask and may be a secret.
    pub fn import_source(&self) -> Option<Value<'a>> {
        Value::open(self.importing?).ok()
    }

    /// False for a no-op that is neither a move nor an import.
    pub fn does_something(&self) -> bool {
        match (self.address.mode, self.action) {
            (Mode::Managed, Action::NoOp) => self.previous_address.is_some() || self.is_import(),
            // Old engines list the removal of a data source.
            (Mode::Data | Mode::Ephemeral, Action::NoOp | Action::Delete) => false,
            _ => true,
        }
    }

    /// The top-level attributes that really change or become unknown, each with its two sides.
    pub fn changed_attributes(&self) -> impl Iterator<Item = (&str, &Value<'a>, &Value<'a>)> {
        self.before().paired_entries(self.after()).filter(|(_, old, new)| !old.means_same(new, Order::Matters))
    }

    /// The text of a plan that consists of these entries, with which the rules can judge drift as they do changes.
    pub fn plan_of<'c>(entries: impl Iterator<Item = &'c Self>) -> String
    where
        'a: 'c,
    {
        let entry = |change: &Self| {
            let Sides { before, after, before_sensitive, after_sensitive, .. } = change.raw;
            let [before, after, before_sensitive, after_sensitive] =
                [before, after, before_sensitive, after_sensitive].map(|part| part.map_or("null", |raw| raw.get()));
            let (address, action) = (serde_json::Value::from(change.address.to_string()), change.action.name());
            let values = format!(r#""before":{before},"after":{after}"#);
            let masks = format!(r#""before_sensitive":{before_sensitive},"after_sensitive":{after_sensitive}"#);
            format!(r#"{{"address":{address},"change":{{"actions":["{action}"],{values},{masks}}}}}"#)
        };
        format!(
            r#"{{"format_version":"1.2","resource_changes":[{}]}}"#,
            entries.map(entry).collect::<Vec<_>>().join(",")
        )
    }

    /// The current address, and the previous one after a move.
    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        std::iter::once(&self.address).chain(self.previous_address.as_deref())
    }
}
