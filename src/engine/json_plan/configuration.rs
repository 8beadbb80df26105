//! The JSON plan's `configuration` for a `main.json`: each expression as its constant value or its references.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::values::mode_name;
use crate::address::ModulePath;
use crate::engine::config::{Config, ModuleId, ROOT, Repetition, Resource, Variable};
use crate::engine::provider::{built_in_source, schema_of};
use crate::lang::value::Mark;
use crate::lang::{Constants, Edition, Expr};

/// An object without the fields that are null, false or empty, as Terraform leaves them out.
pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Json)>) -> Json {
    let says_something = |value: &Json| match value {
        Json::Null | Json::Bool(false) => false,
        Json::Array(items) => !items.is_empty(),
        Json::Object(entries) => !entries.is_empty(),
        _ => true,
    };
    fields.into_iter().filter(|(_, value)| says_something(value)).collect()
}

pub fn configuration(config: &Config) -> Json {
    let resources =
        config.modules.iter().flat_map(|module| module.body.resources.iter().map(|it| module.address_of(it)));
    let providers: BTreeMap<_, _> =
        resources.filter_map(|it| built_in_source(&it)).map(|source| (provider_key(source), source)).collect();
    let providers = providers.into_iter().map(|(key, name)| (key, json!({"name": key, "full_name": name})));
    let mut configuration = object([("provider_config", providers.collect())]);
    configuration["root_module"] = module(config, ROOT);
    configuration
}

fn provider_key(source: &str) -> &str {
    source.rsplit('/').next().unwrap_or(source)
}

fn module(config: &Config, id: ModuleId) -> Json {
    let called = &config.modules[id];
    let outputs = called.body.outputs.iter().map(|output| {
        let mut entry = object([
            ("sensitive", output.sensitive.into()),
            ("description", json!(output.description)),
            ("depends_on", depends_on(&output.depends_on)),
        ]);
        entry["expression"] = expression(&output.value);
        (&output.name, entry)
    });
    let calls = called.body.calls.iter().map(|call| {
        let inputs = call.inputs.iter().map(|(name, input)| (name, expression(input)));
        let fields = [
            ("source", json!(call.source)),
            ("expressions", inputs.collect()),
            ("depends_on", depends_on(&call.depends_on)),
        ];
        let mut entry = object(fields.into_iter().chain(repetition(&call.repetition)));
        entry["module"] = module(config, called.children[&call.name]);
        (&call.name, entry)
    });
    object([
        ("outputs", outputs.collect()),
        ("resources", called.body.resources.iter().map(resource).collect()),
        ("module_calls", calls.collect()),
        ("variables", called.body.variables.iter().map(|it| (&it.name, variable(it))).collect()),
    ])
}

fn variable(variable: &Variable) -> Json {
    let mut entry = object([("description", json!(variable.description)), ("sensitive", variable.sensitive.into())]);
    if let Some(default) = &variable.default {
        entry["default"] = json!(default);
    }
    entry
}

fn resource(resource: &Resource) -> Json {
    let address = resource.address(ModulePath::default(), None);
    let schema = schema_of(&address);
    let fields = [
        ("address", json!(address.to_string())),
        ("mode", json!(mode_name(resource.mode))),
        ("type", json!(resource.type_name)),
        ("name", json!(resource.name)),
        ("provider_config_key", json!(built_in_source(&address).map(provider_key))),
        ("expressions", resource.body.arguments.iter().map(|(name, expr)| (name, expression(expr))).collect()),
        ("schema_version", json!(schema.map(|it| it.version))),
        ("depends_on", depends_on(&resource.depends_on)),
    ];
    object(fields.into_iter().chain(repetition(&resource.repetition)))
}

fn repetition(repetition: &Repetition) -> Option<(&'static str, Json)> {
    let name = if matches!(repetition, Repetition::Count(_)) { "count_expression" } else { "for_each_expression" };
    Some((name, expression(repetition.expr()?)))
}

fn depends_on(all: &[Expr]) -> Json {
    all.iter().filter_map(|expr| expr.as_reference()?.spellings().pop()).collect()
}

fn expression(expr: &Expr) -> Json {
    let references: Vec<String> =
        expr.references().into_iter().flat_map(|it| it.spellings().into_iter().rev()).collect();
    match references.is_empty().then(|| expr.evaluate(&Constants(Edition::MainJson))) {
        None => json!({"references": references}),
        // A value that sensitive() marks is left out, since no mask covers this part of the plan.
        Some(Ok(constant)) if constant.deep_mark() == Mark::Plain && !constant.has_unknown() => {
            json!({"constant_value": constant})
        }
        Some(_) => json!({}),
    }
}
