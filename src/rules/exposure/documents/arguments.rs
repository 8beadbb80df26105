//! Writes the blocks of a document's data source as the JSON that it will give, with their unknown parts in place.

use std::collections::BTreeMap;

use crate::plan::Change;
use crate::rules::exposure::identities::Identities;
use crate::rules::exposure::known::NEW_NAME;
use crate::value::{Kind, Value};

const LISTS: [(&str, &str); 4] =
    [("sid", "Sid"), ("actions", "Action"), ("not_actions", "NotAction"), ("not_resources", "NotResource")];

/// Which unknown parts of a document can only be the names of pending things.
#[derive(Clone, Copy, Default)]
pub struct Names {
    principals: bool,
    resources: bool,
    condition_values: bool,
}

impl Names {
    pub fn of(document: &Change<'_>, identities: &Identities<'_, '_, '_>) -> Self {
        let is_open = |dotted: &str| document.after().select(dotted).into_iter().any(Value::has_unknown);
        let are_identities = |dotted: &str| is_open(dotted) && identities.are_named_at(document, dotted);
        let are_things = |dotted: &str| is_open(dotted) && identities.are_things_at(document, dotted);
        Self {
            principals: are_identities("statement.principals.identifiers") || are_identities("binding.members"),
            resources: are_things("statement.resources"),
            condition_values: are_things("statement.condition.values"),
        }
    }
}

/// The statements of one of AWS's documents, or the bindings of one of Google's.
pub fn statements(document: &Value<'_>, new: Names) -> Vec<Value<'static>> {
    let statements = document.get("statement").one_or_many().iter().map(|block| statement(block, new));
    let bindings = document.get("binding").one_or_many().iter().map(|block| binding(block, new));
    statements.chain(bindings).collect()
}

fn binding(block: &Value<'_>, new: Names) -> Value<'static> {
    let members = Kind::List(identities(block.get("members"), new.principals)).into();
    Value::object([("role", owned(block.get("role"))), ("members", members)])
}

fn owned(value: &Value<'_>) -> Value<'static> {
    value.clone().into_owned()
}

fn statement(block: &Value<'_>, new: Names) -> Value<'static> {
    let effect = block.get("effect");
    // With principals, a resource has to be compared with those that were open before.
    let names_resources = new.resources && block.get("principals").is_empty() && block.get("not_principals").is_empty();
    let mut fields = vec![
        ("Effect", if effect.is_empty() { Kind::String("Allow".into()).into() } else { owned(effect) }),
        ("Principal", principals(block.get("principals"), new.principals)),
        ("NotPrincipal", principals(block.get("not_principals"), false)),
        ("Resource", Kind::List(names(block.get("resources"), names_resources)).into()),
        ("Condition", conditions(block.get("condition"), new.condition_values)),
    ];
    fields.extend(LISTS.map(|(argument, field)| (field, owned(block.get(argument)))));
    Value::object(fields)
}

fn principals(blocks: &Value<'_>, are_new: bool) -> Value<'static> {
    let mut by_kind: BTreeMap<String, Vec<Value<'static>>> = BTreeMap::new();
    for block in blocks.one_or_many() {
        let kind = block.get("type").as_str().unwrap_or_default();
        by_kind.entry(kind.to_owned()).or_default().extend(identities(block.get("identifiers"), are_new));
    }
    object_of_lists(by_kind)
}

/// A list that is unknown as a whole stays so: functions such as `compact` hide its known members too.
fn identities(list: &Value<'_>, are_new: bool) -> Vec<Value<'static>> {
    names(list, are_new && !list.is_unknown())
}

fn names(list: &Value<'_>, are_new: bool) -> Vec<Value<'static>> {
    let members = list.one_or_many().iter();
    members.map(|name| if name.is_unknown() && are_new { new_name() } else { owned(name) }).collect()
}

fn new_name() -> Value<'static> {
    Kind::String(NEW_NAME.into()).into()
}

fn object_of_lists(lists: BTreeMap<String, Vec<Value<'static>>>) -> Value<'static> {
    Value::object(lists.into_iter().map(|(key, members)| (key, Kind::List(members).into())))
}

fn conditions(blocks: &Value<'_>, are_new: bool) -> Value<'static> {
    let mut by_operator: BTreeMap<String, BTreeMap<String, Vec<Value<'static>>>> = BTreeMap::new();
    for block in blocks.one_or_many() {
        let [operator, key] = ["test", "variable"].map(|name| block.get(name).as_str().unwrap_or_default().to_owned());
        let values = names(block.get("values"), are_new && !operator.to_ascii_lowercase().contains("ipaddress"));
        by_operator.entry(operator).or_default().entry(key).or_default().extend(values);
    }
    Value::object(by_operator.into_iter().map(|(operator, by_key)| (operator, object_of_lists(by_key))))
}
