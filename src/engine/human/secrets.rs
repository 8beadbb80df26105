//! A real provider copies secrets to attributes that carry no mark. They are found as the gate finds them.

use crate::address::Address;
use crate::engine::plan::Plan;
use crate::engine::state::Object;
use crate::formats::saved_plan::declared_sensitive;
use crate::lang::value::PathStep;
use crate::lang::{Data, Edition, Mark, Value};
use crate::value::{self, AttrPath, Kind, Redactor, Secrets, Step};

/// `None` for a `main.json`, whose types mark their own copies.
pub fn of_plan(plan: &Plan) -> Option<Redactor> {
    if plan.config.edition() == Edition::MainJson {
        return None;
    }
    let mut secrets = Secrets::default();
    let stored = plan.prior.objects.values().map(|object| &object.attrs);
    let planned = plan.changes.iter().map(|change| &change.planned);
    let planned = planned.chain(plan.invocations.iter().map(|invocation| &invocation.arguments));
    for attrs in stored.chain(planned).chain(plan.drift.iter().map(|drift| &drift.stored)) {
        secrets.add_resource(&as_in_a_plan(attrs));
    }
    for variable in &plan.config.root().variables {
        let mark = if variable.sensitive { Mark::Sensitive } else { Mark::Plain };
        secrets.add_named(&variable.name, &as_in_a_plan(&plan.variables.get(&variable.name).clone().marked(mark)));
    }
    for (name, output) in &plan.outputs {
        secrets.add_named(name, &as_in_a_plan(&output.after));
        secrets.add_named(name, &as_in_a_plan(plan.output_before(name)));
    }
    Some(Redactor::new(secrets))
}

pub fn of_objects<'a>(objects: impl Iterator<Item = &'a Object>) -> Option<Redactor> {
    let mut secrets = None;
    for object in objects.filter(|object| object.terraform.is_some()) {
        secrets.get_or_insert_with(Secrets::default).add_resource(&as_in_a_plan(&object.attrs));
    }
    secrets.map(Redactor::new)
}

/// Older engines leave out of the state which attributes the provider calls sensitive.
pub fn with_declared_marks(address: &Address, object: &Object) -> Object {
    let Some(provider) = object.provider() else { return object.clone() };
    let step = |step: Step| match step {
        Step::Key(name) => PathStep::Name(name),
        Step::Index(index) => PathStep::Index(index),
    };
    let declared = declared_sensitive(provider.source.type_name(), address, &as_in_a_plan(&object.attrs));
    let paths: Vec<Vec<_>> = declared.into_iter().map(|path| path.0.into_iter().map(step).collect()).collect();
    Object { attrs: object.attrs.sensitive_at(&paths), ..object.clone() }
}

fn as_in_a_plan(typed: &Value) -> value::Value<'_> {
    let mut plain: value::Value<'_> = match &typed.data {
        Data::Null(_) => Kind::Null.into(),
        Data::Unknown(_) => Kind::Unknown.into(),
        Data::Bool(flag) => Kind::Bool(*flag).into(),
        Data::Number(number) => Kind::Number(number.to_string().into()).into(),
        Data::String(text) => Kind::String(text.as_ref().into()).into(),
        Data::List(_) | Data::Set(_) | Data::Tuple(_) => Kind::List(typed.members().map(as_in_a_plan).collect()).into(),
        Data::Map(entries) | Data::Object(entries) => {
            value::Value::object(entries.iter().map(|(key, entry)| (key.as_str(), as_in_a_plan(entry))))
        }
    };
    if typed.mark != Mark::Plain {
        plain.mark_sensitive();
    }
    plain
}

/// The value at `path` with a mark on all that the gate would hide. A set, which can hold no marks, becomes a list.
pub fn with_copies_marked(redactor: &Redactor, path: &mut AttrPath, value: &Value) -> Value {
    let marked = match &value.data {
        Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
            value.sequence_like(items.iter().map(|item| with_copies_marked(redactor, path, item)).collect())
        }
        Data::Map(entries) | Data::Object(entries) => {
            // The names of attributes are the schema's, and equal a secret only by chance.
            let has_own_keys = !path.0.is_empty() && (path.0.len() == 1 || matches!(value.data, Data::Map(_)));
            if has_own_keys && entries.keys().any(|key| redactor.holds_secret(key)) {
                return value.clone().marked(Mark::Derived);
            }
            let entry = |(key, entry): (&String, &Value)| {
                path.0.push(Step::Key(key.clone()));
                let marked = with_copies_marked(redactor, path, entry);
                path.0.pop();
                (key.clone(), marked)
            };
            value.mapping_like(entries.iter().map(entry).collect())
        }
        _ if redactor.hides(path, &as_in_a_plan(value)) => value.clone().marked(Mark::Derived),
        _ => value.clone(),
    };
    marked.marked(value.mark)
}
