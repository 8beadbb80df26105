//! The changes of a saved plan as the JSON plan lists them, with every mark that the engine would add from the schema.
//!
//! Where the file may lack such marks, every string that no table lists is marked instead.

use prost::Message;
use prost::bytes::Bytes;
use serde::Serialize;

use super::codes::{self, Action, Stored};
use super::engine::Engine;
use super::error::Unknown;
use super::json::{Known, Mask, Part, part};
use super::providers::{Providers, source_address};
use super::schema::Shape;
use super::{Gaps, SavedPlanError, msgpack, wire};
use crate::address::{Address, Mode, ModulePath};
use crate::config::Dialect;
use crate::value::{AttrPath, Kind, Value};

const NO_CHANGE: SavedPlanError = SavedPlanError::Damaged("an entry has no change");

#[derive(Serialize)]
struct Entry<'a> {
    address: &'a str,
    previous_address: Option<&'a str>,
    provider_name: Option<&'a str>,
    deposed: Option<&'a str>,
    action_reason: Option<&'a str>,
    change: Transition<'a>,
}

#[derive(Serialize)]
struct Transition<'a> {
    actions: &'a [&'a str],
    before: Known<'a>,
    after: Known<'a>,
    after_unknown: Mask,
    before_sensitive: Mask,
    after_sensitive: Mask,
    replace_paths: Vec<Known<'a>>,
    importing: Option<Part>,
}

#[derive(Serialize)]
struct Import<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    id: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unknown: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<Known<'a>>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    address: &'a str,
    config_values: Known<'a>,
    config_unknown: Mask,
    config_sensitive: Mask,
    lifecycle_action_trigger: Option<Trigger<'a>>,
}

#[derive(Serialize)]
struct Trigger<'a> {
    triggering_resource_address: &'a str,
    action_trigger_event: Option<&'a str>,
}

/// Writes the entries of one plan.
pub struct Changes<'p> {
    engine: &'p Engine,
    providers: &'p Providers,
    pub gaps: Gaps,
}

impl<'p> Changes<'p> {
    pub fn new(engine: &'p Engine, providers: &'p Providers) -> Self {
        Self { engine, providers, gaps: Gaps::default() }
    }

    /// The entries for which `is_listed` holds.
    pub fn entries(
        &mut self,
        encoded: Vec<Bytes>,
        is_listed: impl Fn(&Address, Action) -> bool,
    ) -> Result<Vec<Part>, SavedPlanError> {
        let mut listed = Vec::new();
        for bytes in encoded {
            let entry = wire::Entry::decode(bytes)?;
            let change = entry.change.as_ref().ok_or(NO_CHANGE)?;
            let address: Address = entry.address.parse()?;
            let action = codes::action(change.action, self.engine.dialect)?;
            // The number that opens an ephemeral resource for one engine replaces an object for the other.
            if action.stored == Stored::Neither && address.mode != Mode::Ephemeral {
                return Err(Unknown::Action(change.action).into());
            }
            if is_listed(&address, action) {
                listed.push(self.entry(&entry, change, &address, action)?);
            }
        }
        Ok(listed)
    }

    fn entry(
        &mut self,
        entry: &wire::Entry,
        change: &wire::Change,
        address: &Address,
        action: Action,
    ) -> Result<Part, SavedPlanError> {
        let shape = self.providers.resource(&entry.provider, address);
        let sides = Sides::decode(change, action, shape)?;
        let mut before_sensitive = self.sensitive(&sides.before, &change.before_sensitive, shape)?;
        let mut after_sensitive = self.sensitive(&sides.after, &change.after_sensitive, shape)?;
        if !self.stores_all_marks(address, action, &sides) {
            self.withhold(&address.type_name, &sides.before, shape, &mut before_sensitive);
            self.withhold(&address.type_name, &sides.after, shape, &mut after_sensitive);
        }
        if action.stored != Stored::OneForBoth {
            self.note_untyped_numbers(&sides.before, shape);
            self.note_untyped_numbers(&sides.after, shape);
        }
        let replace_paths = entry.replace_paths.iter().map(steps).collect::<Result<Vec<_>, _>>()?;
        part(&Entry {
            address: &entry.address,
            previous_address: unless_empty(&entry.previous_address),
            provider_name: source_address(&entry.provider),
            deposed: unless_empty(&entry.deposed),
            action_reason: codes::reason(entry.reason, self.engine.dialect),
            change: Transition {
                before_sensitive,
                after_sensitive,
                replace_paths: replace_paths.iter().map(Known).collect(),
                importing: change.importing.clone().map(|encoded| self.import(encoded)).transpose()?,
                ..sides.transition(action)
            },
        })
    }

    /// The engines store the schema's marks for what a create, an update or a no-op leaves, but not after a replacement.
    ///
    /// Those of the old object are missing under `-refresh=false`, which the file does not record. So the old object is
    /// safe only as far as the marks of the new one reach.
    fn stores_all_marks(&self, address: &Address, action: Action, sides: &Sides<'_>) -> bool {
        match action.words {
            _ if address.mode == Mode::Ephemeral => true,
            _ if !self.engine.stores_schema_marks() => false,
            ["create" | "no-op"] => true,
            ["update"] => !loses_blocks(&sides.before, &sides.after),
            ["read"] => self.engine.dialect == Dialect::Terraform,
            _ => false,
        }
    }

    fn sensitive(&self, value: &Value<'_>, stored: &[wire::Path], shape: Shape) -> Result<Mask, SavedPlanError> {
        let mut paths = shape.sensitive_paths(value, self.engine.dialect);
        for path in stored {
            paths.push(AttrPath::from_value(&steps(path)?));
        }
        Ok(Mask::of_paths(value, paths))
    }

    /// Marks the strings of `value` that may be secrets, for all that the tables say.
    fn withhold(&mut self, type_name: &str, value: &Value<'_>, shape: Shape, sensitive: &mut Mask) {
        let mut unlisted = shape.unlisted_strings(value, |text| !text.is_empty());
        unlisted.retain(|path| !sensitive.covers(&path.0));
        if !unlisted.is_empty() {
            self.gaps.withheld_types.insert(type_name.to_owned());
        }
        unlisted.iter().for_each(|path| sensitive.flag(&path.0));
    }

    fn note_untyped_numbers(&mut self, value: &Value<'_>, shape: Shape) {
        self.gaps.has_untyped_numbers |= !shape.unlisted_strings(value, msgpack::may_be_number).is_empty();
    }

    fn import(&self, encoded: Bytes) -> Result<Part, SavedPlanError> {
        let wire::TerraformImport { id, unknown, identity } = match self.engine.dialect {
            Dialect::Terraform => wire::TerraformImport::decode(encoded)?,
            Dialect::OpenTofu => {
                let wire::OpenTofuImport { id, identity } = wire::OpenTofuImport::decode(encoded)?;
                wire::TerraformImport { id, unknown: false, identity }
            }
        };
        let identity = unpack(identity.as_ref(), Shape::default())?;
        part(&Import { id: &id, unknown, identity: (!identity.is_null()).then_some(Known(&identity)) })
    }

    /// The output's name and its change.
    pub fn output(&self, encoded: Bytes) -> Result<(String, Part), SavedPlanError> {
        let output = wire::Output::decode(encoded)?;
        let change = output.change.as_ref().ok_or(NO_CHANGE)?;
        let action = codes::action(change.action, self.engine.dialect)?;
        let sides = Sides::decode(change, action, Shape::default())?;
        let transition = Transition {
            before_sensitive: Mask::Whole(output.sensitive),
            after_sensitive: Mask::Whole(output.sensitive),
            ..sides.transition(action)
        };
        Ok((output.name.clone(), part(&transition)?))
    }

    pub fn invocation(&mut self, encoded: Bytes) -> Result<Part, SavedPlanError> {
        let invocation = wire::Invocation::decode(encoded)?;
        let type_name =
            action_type(&invocation.address).ok_or(SavedPlanError::Damaged("an action has no valid address"))?;
        let shape = self.providers.action(&invocation.provider, type_name);
        let arguments = unpack(invocation.arguments.as_ref(), shape)?;
        let mut config_sensitive = self.sensitive(&arguments, &invocation.sensitive, shape)?;
        self.withhold(type_name, &arguments, shape, &mut config_sensitive);
        part(&Invocation {
            address: &invocation.address,
            config_values: Known(&arguments),
            config_unknown: Mask::of_parts(&arguments, |part| part.is_unknown()),
            config_sensitive,
            lifecycle_action_trigger: invocation.trigger.as_ref().map(|trigger| Trigger {
                triggering_resource_address: &trigger.resource,
                action_trigger_event: codes::trigger_event(trigger.event),
            }),
        })
    }
}

struct Sides<'a> {
    before: Value<'a>,
    after: Value<'a>,
}

impl<'a> Sides<'a> {
    fn decode(change: &'a wire::Change, action: Action, shape: Shape) -> Result<Self, SavedPlanError> {
        let (before, after) = match (action.stored, change.values.as_slice()) {
            (Stored::Neither, _) => (None, None),
            (Stored::OneForBoth, [only]) => (Some(only), Some(only)),
            (Stored::Before, [before]) => (Some(before), None),
            (Stored::After, [after]) => (None, Some(after)),
            (Stored::BeforeAndAfter, [before, after]) => (Some(before), Some(after)),
            _ => return Err(SavedPlanError::Damaged("a change has the wrong number of values for its action")),
        };
        Ok(Self { before: unpack(before, shape)?, after: unpack(after, shape)? })
    }

    /// Without sensitive marks.
    fn transition(&self, action: Action) -> Transition<'_> {
        Transition {
            actions: action.words,
            before: Known(&self.before),
            after: Known(&self.after),
            after_unknown: Mask::of_parts(&self.after, |part| part.is_unknown()),
            before_sensitive: Mask::Whole(false),
            after_sensitive: Mask::Whole(false),
            replace_paths: Vec::new(),
            importing: None,
        }
    }
}

fn unpack(packed: Option<&wire::Packed>, shape: Shape) -> Result<Value<'_>, SavedPlanError> {
    match packed {
        Some(packed) if !packed.msgpack.is_empty() => msgpack::decode(&packed.msgpack, shape),
        _ => Ok(Value::default()),
    }
}

/// A path as the JSON plan has it: a list of names and keys.
fn steps(path: &wire::Path) -> Result<Value<'_>, SavedPlanError> {
    let steps = path.steps.iter().map(|step| match &step.key {
        Some(key) => msgpack::decode(&key.msgpack, Shape::default()),
        None => Ok(Kind::String(step.attribute.as_str().into()).into()),
    });
    Ok(Kind::List(steps.collect::<Result<_, _>>()?).into())
}

/// Whether `before` has a nested object in a place where `after` has none.
fn loses_blocks(before: &Value<'_>, after: &Value<'_>) -> bool {
    let missing = Value::default();
    let is_object = |value: &Value<'_>| matches!(value.kind(), Kind::Map(_));
    let mut items = before.items().iter().enumerate();
    (is_object(before) && !before.is_empty() && !is_object(after))
        || items.any(|(position, item)| loses_blocks(item, after.items().get(position).unwrap_or(&missing)))
        || before.entries().any(|(key, entry)| loses_blocks(entry, after.get(key)))
}

/// The address is `action.TYPE.NAME` after a module path, in which the word `action` may stand too.
fn action_type(address: &str) -> Option<&str> {
    const MOST_TRIES: usize = 100;
    let after_module = |(start, word): (usize, &str)| {
        let module = if start == 0 { "" } else { address[..start].strip_suffix('.')? };
        module.parse::<ModulePath>().ok()?;
        address[start + word.len()..].split('.').next()
    };
    address.match_indices("action.").take(MOST_TRIES).find_map(after_module)
}

fn unless_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}
