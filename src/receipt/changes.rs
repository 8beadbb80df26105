//! Everything that applying a plan does, in one form: resources, moves, imports, outputs and provider actions.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::attr_value::AttrValue;
use crate::address::{Address, Key};
use crate::plan::{Action, Change, Invocation, OutputChange, ReplaceOrder};
use crate::policy::catalogue::{Rebuild, is_routine_rebuild};
use crate::rules::Context;
use crate::rules::analysis::identity::{IDS, identity};
use crate::value::{AttrPath, Kind, Redactor, Text, Value, inert};

/// Stands for each key of an address in which one holds a secret.
pub const MASKED_KEY: &str = "(sensitive)";

/// One thing that the apply does. Unlike the record made from it, it holds values.
#[derive(Default)]
pub struct Planned<'p> {
    /// With its keys, which may be secret.
    pub address: String,
    /// The address without its string keys, which is the same whichever of them count as secret.
    pub masked_address: Text,
    pub has_secret_address: bool,
    pub deposed: Option<Text>,
    pub type_name: &'p str,
    pub action: Text,
    pub context: BTreeMap<&'p str, Value<'p>>,
    pub references: BTreeMap<&'p str, Value<'p>>,
    pub identity: Value<'p>,
    /// Set for an object that a fresh checkout is known to make again.
    pub rebuild: Option<&'static Rebuild>,
    /// Whether the change does no more than that.
    pub is_routine: bool,
    /// The new values, with the old ones if they matter.
    pub values: Option<AttrValue<'p>>,
}

impl<'p> Planned<'p> {
    pub fn shown_address(&self) -> Text {
        if self.has_secret_address { self.masked_address.clone() } else { Redactor::without_plan(&self.address) }
    }

    fn named(address: impl std::fmt::Display, type_name: &'p str, action: &str) -> Self {
        Self {
            masked_address: Redactor::without_plan(&address),
            address: inert(address),
            type_name,
            action: Redactor::without_plan(action),
            ..Self::default()
        }
    }

    fn of_object(change: &'p Change<'_>, action: &str, redactor: &Redactor) -> Self {
        Self {
            masked_address: masked(&change.address),
            has_secret_address: has_secret_key(&change.address, redactor),
            deposed: change.deposed.as_ref().map(Redactor::without_plan),
            ..Self::named(&change.address, change.type_name(), action)
        }
    }
}

pub fn planned<'p, 'a: 'p>(cx: &'p Context<'_, 'a>) -> impl Iterator<Item = Planned<'p>> {
    let Context { plan, redactor, .. } = cx;
    let acted_on = plan.changes.iter().filter(|change| change.does_something());
    let resources = acted_on.map(|change| resource(cx, change));
    let deferred = plan.deferred.iter().map(|deferred| {
        Planned::of_object(&deferred.change, &format!("deferred {}", deferred.change.action.name()), redactor)
    });
    // Applying a refresh-only plan drops what has vanished from the state. Its other entries are refresh noise.
    let drift = if plan.is_refresh_only() { plan.drift.as_slice() } else { &[] };
    let vanished = drift.iter().filter(|drifted| drifted.action == Action::Delete);
    let dropped = vanished.map(|drifted| Planned::of_object(drifted, "drop from the state", redactor));
    let outputs = plan.outputs.iter().filter(|output| output.action != Action::NoOp).map(output);
    let invocations = plan.invocations.iter().map(|found| invocation(found, redactor));
    resources.chain(deferred).chain(dropped).chain(outputs).chain(invocations)
}

fn resource<'p>(cx: &'p Context<'_, '_>, change: &'p Change<'_>) -> Planned<'p> {
    let mut planned = Planned::of_object(change, &action_words(change), &cx.redactor);
    if change.action != Action::NoOp && !change.after().is_null() {
        let before = (change.action == Action::Update).then(|| change.before());
        planned.values = Some(AttrValue::new(AttrPath::default(), before, change.after()));
    }
    planned.identity = identity(change, cx.policy);
    planned.rebuild = Rebuild::of(&change.address, change.after());
    planned.is_routine = is_routine_rebuild(cx.plan, change);
    planned.context = context_of(change, &cx.redactor);

    let Some(block) = cx.plan.configuration.resource(&change.address) else { return planned };
    if change.action.creates() || change.action.destroys() {
        let provisioners = block.meta_arguments().provisioners.open();
        if !provisioners.is_empty() {
            planned.context.insert("provisioners", provisioners);
        }
    }
    if change.after().has_unknown() {
        planned.references = references_of(change.after(), &block.expressions.open());
    }
    planned
}

/// Which object it is, and where it comes from.
fn context_of<'p>(change: &'p Change<'_>, redactor: &Redactor) -> BTreeMap<&'p str, Value<'p>> {
    let mut context = BTreeMap::new();
    for name in IDS {
        context.insert(name, change.before().get(name).clone());
    }
    if let Some(previous) = &change.previous_address {
        context.insert("moved_from", text(previous.to_string(), has_secret_key(previous, redactor)));
    }
    if let Some(source) = import_source(change) {
        context.insert("import", source);
    }
    context.retain(|_, value| !value.is_empty());
    context
}

/// Two unknown values look alike, but not if one will be the id of another security group.
fn references_of<'p>(after: &'p Value<'_>, expressions: &Value<'_>) -> BTreeMap<&'p str, Value<'p>> {
    let mut references = BTreeMap::new();
    for (name, _) in after.entries().filter(|(_, value)| value.has_unknown()) {
        let mut found = BTreeSet::new();
        gather_references(expressions.get(name), &mut found);
        let lines = if found.is_empty() { Value::default() } else { text(Vec::from_iter(found).join("\n"), false) };
        references.insert(name, lines);
    }
    references
}

fn action_words(change: &Change<'_>) -> String {
    let own = match change.action {
        Action::NoOp => None,
        Action::Replace(ReplaceOrder::CreateThenDelete) => Some("replace (create first)"),
        Action::Replace(_) if change.action.forgets() => Some("replace (forget the old object)"),
        action => Some(action.name()),
    };
    let words = [change.is_import().then_some("import"), change.previous_address.as_ref().map(|_| "move"), own];
    words.into_iter().flatten().collect::<Vec<_>>().join(" and ")
}

/// An import id has no mask. Where the object holds secrets it may be one, unless it is the object's plain id.
fn import_source<'p>(change: &Change<'p>) -> Option<Value<'p>> {
    let mut source = change.import_source()?;
    let before = change.before();
    if before.has_sensitive() && (source.get("id").is_null() || source.get("id") != before.get("id")) {
        source.mark_sensitive();
    }
    Some(source)
}

fn gather_references<'v>(expression: &'v Value<'_>, found: &mut BTreeSet<&'v str>) {
    found.extend(expression.get("references").items().iter().filter_map(Value::as_str));
    if expression.entry("constant_value").is_none() {
        expression.children().for_each(|nested| gather_references(nested, found));
    }
}

fn output<'p>(output: &'p OutputChange<'p>) -> Planned<'p> {
    // Under its name, so that an output called `password` is hidden like an attribute of that name.
    let path = AttrPath::attribute(&output.name);
    let values = (output.action != Action::Delete).then(|| AttrValue::new(path, None, &output.after));
    Planned { values, ..Planned::named(format!("output.{}", output.name), "output", output.action.name()) }
}

fn invocation<'p>(invocation: &'p Invocation<'p>, redactor: &Redactor) -> Planned<'p> {
    let action = if invocation.deferred { "deferred invoke" } else { "invoke" };
    let mut planned = Planned::named(&invocation.address, "action", action);
    // An action's address is not a resource's, so its keys are masked as text: from the first quote to the last.
    if let Some((start, rest)) = invocation.address.split_once('"')
        && let Some((keys, end)) = rest.rsplit_once('"')
    {
        planned.masked_address = Redactor::without_plan(format_args!("{start}\"{MASKED_KEY}\"{end}"));
        planned.has_secret_address = redactor.holds_secret(keys);
    }
    for (name, part) in [("triggered_by", &invocation.triggered_by), ("event", &invocation.event)] {
        planned.context.extend(part.as_deref().map(|part| (name, text(part, false))));
    }
    Planned { values: Some(AttrValue::new(AttrPath::default(), None, &invocation.arguments)), ..planned }
}

fn text<'t>(text: impl Into<Cow<'t, str>>, is_secret: bool) -> Value<'t> {
    let mut value = Value::from(Kind::String(text.into()));
    if is_secret {
        value.mark_sensitive();
    }
    value
}

pub fn has_secret_key(address: &Address, redactor: &Redactor) -> bool {
    string_keys(address).any(|key| redactor.holds_secret(key))
}

pub fn string_keys(address: &Address) -> impl Iterator<Item = &str> {
    let keys = address.module.0.iter().map(|step| &step.key).chain([&address.key]);
    keys.filter_map(|key| if let Some(Key::Name(name)) = key { Some(name.as_str()) } else { None })
}

pub fn masked(address: &Address) -> Text {
    let mut address = address.clone();
    for key in address.module.0.iter_mut().map(|step| &mut step.key).chain([&mut address.key]) {
        if let Some(Key::Name(name)) = key {
            *name = MASKED_KEY.into();
        }
    }
    Redactor::without_plan(address)
}
