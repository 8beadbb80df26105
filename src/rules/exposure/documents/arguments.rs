//! Writes the blocks of a document's data source as the JSON that it will give, with their unknown parts in place.

use std::collections::BTreeMap;

use crate::rules::exposure::known::NEW_IDENTITY;
use crate::value::{Kind, Value};

/// Tells whether the unknown names at a dotted path of the data source are those of new identities.
type AreIdentities<'f> = &'f dyn Fn(&str) -> bool;

const LISTS: [(&str, &str); 5] = [
    ("sid", "Sid"),
    ("actions", "Action"),
    ("not_actions", "NotAction"),
    ("resources", "Resource"),
    ("not_resources", "NotResource"),
];

pub fn statements(document: &Value<'_>, are_identities: AreIdentities<'_>) -> Vec<Value<'static>> {
    let has_new_identities = names_new_identities(document, "statement.principals.identifiers", are_identities);
    document.get("statement").one_or_many().iter().map(|block| statement(block, has_new_identities)).collect()
}

pub fn bindings(document: &Value<'_>, are_identities: AreIdentities<'_>) -> Vec<Value<'static>> {
    let has_new_identities = names_new_identities(document, "binding.members", are_identities);
    let binding = |block: &Value<'_>| {
        let members = Kind::List(names(block.get("members"), has_new_identities)).into();
        Value::object([("role", owned(block.get("role"))), ("members", members)])
    };
    document.get("binding").one_or_many().iter().map(binding).collect()
}

fn names_new_identities(document: &Value<'_>, dotted: &str, are_identities: AreIdentities<'_>) -> bool {
    document.select(dotted).into_iter().any(Value::has_unknown) && are_identities(dotted)
}

fn owned(value: &Value<'_>) -> Value<'static> {
    value.clone().into_owned()
}

fn statement(block: &Value<'_>, has_new_identities: bool) -> Value<'static> {
    let effect = block.get("effect");
    let mut fields = vec![
        ("Effect", if effect.is_empty() { Kind::String("Allow".into()).into() } else { owned(effect) }),
        ("Principal", principals(block.get("principals"), has_new_identities)),
        ("NotPrincipal", principals(block.get("not_principals"), false)),
        ("Condition", conditions(block.get("condition"))),
    ];
    fields.extend(LISTS.map(|(argument, field)| (field, owned(block.get(argument)))));
    Value::object(fields)
}

fn principals(blocks: &Value<'_>, has_new_identities: bool) -> Value<'static> {
    let mut by_kind: BTreeMap<String, Vec<Value<'static>>> = BTreeMap::new();
    for block in blocks.one_or_many() {
        let kind = block.get("type").as_str().unwrap_or_default();
        by_kind.entry(kind.to_owned()).or_default().extend(names(block.get("identifiers"), has_new_identities));
    }
    Value::object(by_kind.into_iter().map(|(kind, names)| (kind, Kind::List(names).into())))
}

/// A list that is unknown as a whole stays so: functions such as `compact` hide its known members too.
fn names(list: &Value<'_>, has_new_identities: bool) -> Vec<Value<'static>> {
    let is_new_identity = |name: &Value<'_>| name.is_unknown() && has_new_identities && !list.is_unknown();
    let name =
        |name: &Value<'_>| if is_new_identity(name) { Kind::String(NEW_IDENTITY.into()).into() } else { owned(name) };
    list.one_or_many().iter().map(name).collect()
}

fn conditions(blocks: &Value<'_>) -> Value<'static> {
    let mut by_operator: BTreeMap<String, BTreeMap<String, Vec<Value<'static>>>> = BTreeMap::new();
    for block in blocks.one_or_many() {
        let [operator, key] = ["test", "variable"].map(|name| block.get(name).as_str().unwrap_or_default().to_owned());
        let values = block.get("values").one_or_many().iter().map(owned);
        by_operator.entry(operator).or_default().entry(key).or_default().extend(values);
    }
    let keys = |keys: BTreeMap<String, Vec<Value<'static>>>| {
        Value::object(keys.into_iter().map(|(key, values)| (key, Kind::List(values).into())))
    };
    Value::object(by_operator.into_iter().map(|(operator, by_key)| (operator, keys(by_key))))
}
