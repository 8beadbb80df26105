//! Everything that applying a plan does, in one form: resources, moves, imports, outputs and provider actions.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::spot::Spot;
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
    /// Where the values stand, the old ones if they matter, and the new ones.
    values: Option<(AttrPath, Option<&'p Value<'p>>, &'p Value<'p>)>,
}

impl<'p> Planned<'p> {
    pub fn shown_address(&self) -> Text {
        if self.has_secret_address { self.masked_address.clone() } else { Redactor::without_plan(&self.address) }
    }

    pub fn values(&self) -> Option<Spot<'p>> {
        self.values.clone().map(|(path, before, after)| Spot::new(path, before, after))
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
    let (plan, redactor) = (cx.plan, &cx.redactor);
    let resources = plan.changes.iter().filter(|change| change.does_something());
    let deferred = plan.deferred.iter().map(|deferred| {
        Planned::of_object(&deferred.change, &format!("deferred {}", deferred.change.action.name()), redactor)
    });
    // Applying a refresh-only plan drops what has vanished from the state. Its other entries are refresh noise.
    let drift = if plan.is_refresh_only() { plan.drift.as_slice() } else { &[] };
    let vanished = drift.iter().filter(|drifted| drifted.action == Action::Delete);
    (resources.map(|change| resource(cx, change)))
        .chain(deferred)
        .chain(vanished.map(|drifted| Planned::of_object(drifted, "drop from the state", redactor)))
        .chain(plan.outputs.iter().filter(|output| output.action != Action::NoOp).map(output))
        .chain(plan.invocations.iter().map(|found| invocation(found, redactor)))
}

fn resource<'p>(cx: &'p Context<'_, '_>, change: &'p Change<'_>) -> Planned<'p> {
    let (plan, redactor) = (cx.plan, &cx.redactor);
    let mut planned = Planned::of_object(change, &action_words(change), redactor);
    let (before, after) = (change.before(), change.after());
    if change.action != Action::NoOp && !after.is_null() {
        planned.values = Some((AttrPath::default(), (change.action == Action::Update).then_some(before), after));
    }
    planned.identity = identity(change, cx.policy);
    planned.rebuild = Rebuild::of(&change.address, after);
    planned.is_routine = is_routine_rebuild(plan, change);
    let configured = plan.configuration.resource(&change.address);
    let runs_provisioners = change.action.creates() || change.action.destroys();
    let previous = |address: &Address| text(address.to_string(), has_secret_key(address, redactor));
    let ids = IDS.map(|name| (name, Some(before.get(name).clone())));
    let context = [
        ("moved_from", change.previous_address.as_deref().map(previous)),
        ("import", import_source(change)),
        ("provisioners", configured.filter(|_| runs_provisioners).map(|block| block.provisioners.open())),
    ];
    let context = ids.into_iter().chain(context);
    planned.context = context.filter_map(|(name, value)| Some((name, value.filter(|v| !v.is_empty())?))).collect();

    // Two unknown values look alike, but not if one will be the id of another security group.
    if let Some(block) = configured.filter(|_| after.has_unknown()) {
        let expressions = block.expressions.open();
        for (name, _) in after.entries().filter(|(_, value)| value.has_unknown()) {
            let mut found = BTreeSet::new();
            gather_references(expressions.get(name), &mut found);
            planned.references.insert(
                name,
                if found.is_empty() { Value::default() } else { text(Vec::from_iter(found).join("\n"), false) },
            );
        }
    }
    planned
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
    let values =
        Some((AttrPath::attribute(&output.name), None, &output.after)).filter(|_| output.action != Action::Delete);
    Planned { values, ..Planned::named(format!("output.{}", output.name), "output", output.action.name()) }
}

fn invocation<'p>(invocation: &'p Invocation<'p>, redactor: &Redactor) -> Planned<'p> {
    let action = if invocation.deferred { "deferred invoke" } else { "invoke" };
    // An action's address is not a resource's, so its keys are masked as text: from the first quote to the last.
    let keys = invocation.address.split_once('"').and_then(|(start, rest)| Some((start, rest.rsplit_once('"')?)));
    let mut planned = Planned::named(&invocation.address, "action", action);
    if let Some((start, (keys, end))) = keys {
        planned.masked_address = Redactor::without_plan(format_args!("{start}\"{MASKED_KEY}\"{end}"));
        planned.has_secret_address = redactor.holds_secret(keys);
    }
    for (name, part) in [("triggered_by", &invocation.triggered_by), ("event", &invocation.event)] {
        planned.context.extend(part.as_deref().map(|part| (name, text(part, false))));
    }
    Planned { values: Some((AttrPath::default(), None, &invocation.arguments)), ..planned }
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
