//! Adds to a saved plan's JSON what `show -json` prints and only Rego reads, such as `planned_values`.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json, json};

use super::json::part;
use super::{SavedPlanError, configuration};
use crate::address::{Address, Key, Mode, ModulePath, ModuleStep};
use crate::config::{BlockId, Dialect, Module, Tree};
use crate::lang::Expr;

/// The members of a resource in `planned_values` that its change has too.
const IDENTITY: [&str; 6] = ["address", "mode", "type", "name", "index", "provider_name"];

pub fn complete(json: &str, sources: &Tree) -> Result<String, SavedPlanError> {
    let mut plan = parse(json)?;
    for list in ["resource_changes", "resource_drift"] {
        items(&mut plan[list]).try_for_each(complete_entry)?;
    }
    for deferred in items(&mut plan["deferred_changes"]) {
        complete_entry(&mut deferred["resource_change"])?;
    }
    for (_, change) in members(&mut plan["output_changes"]) {
        drop_absent(change, &["replace_paths", "importing"]);
        if change["after_unknown"] == true {
            drop_absent(change, &["after"]);
        }
    }
    plan["planned_values"] = planned_values(&plan)?;
    plan["prior_state"] = prior_state(plan["prior_state"]["values"].take(), &plan["terraform_version"])?;
    complete_configuration(&mut plan["configuration"], sources);
    items(&mut plan["checks"]).for_each(complete_check);
    drop_empty(&mut plan);
    Ok(plan.to_string())
}

/// The JSON plan's whole `configuration`.
pub fn configuration_json(sources: &Tree) -> Result<Json, SavedPlanError> {
    let mut configuration = parse(part(&configuration::build(sources)?)?.get())?;
    complete_configuration(&mut configuration, sources);
    Ok(configuration)
}

fn parse(json: &str) -> Result<Json, SavedPlanError> {
    serde_json::from_str(json).map_err(|_| SavedPlanError::PastLimit("values nested deeper than 128 levels"))
}

fn complete_configuration(configuration: &mut Json, sources: &Tree) {
    let mut providers = configuration["provider_config"].take();
    complete_module(&mut configuration["root_module"], &ModulePath::default(), sources, &mut providers);
    configuration["provider_config"] = providers;
    drop_empty(configuration);
}

fn items(list: &mut Json) -> impl Iterator<Item = &mut Json> {
    list.as_array_mut().into_iter().flatten()
}

fn members(object: &mut Json) -> impl Iterator<Item = (&String, &mut Json)> {
    object.as_object_mut().into_iter().flatten()
}

fn is_empty(value: &Json) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty)
}

/// To Rego, `null` and `[]` are true, and a member that is left out is not.
fn drop_empty(object: &mut Json) {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, member| !is_empty(member));
    }
}

/// Drops those of these members that are empty or false.
fn drop_absent(object: &mut Json, names: &[&str]) {
    if let Some(members) = object.as_object_mut() {
        members.retain(|name, member| !names.contains(&name.as_str()) || !is_empty(member) && *member != false);
    }
}

/// Spells out the parts of the object's address.
fn identify(object: &mut Json) -> Result<Address, SavedPlanError> {
    let address: Address = object["address"].as_str().unwrap_or_default().parse()?;
    object["mode"] = match address.mode {
        Mode::Managed => "managed".into(),
        Mode::Data => "data".into(),
        Mode::Ephemeral => "ephemeral".into(),
    };
    object["type"] = address.type_name.as_str().into();
    object["name"] = address.name.as_str().into();
    match &address.key {
        Some(Key::Index(index)) => object["index"] = (*index).into(),
        Some(Key::Name(name)) => object["index"] = name.as_str().into(),
        Some(Key::Any) | None => {}
    }
    Ok(address)
}

fn complete_entry(entry: &mut Json) -> Result<(), SavedPlanError> {
    let address = identify(entry)?;
    if !address.module.is_root() {
        entry["module_address"] = address.module.to_string().into();
    }
    if entry["previous_address"] == entry["address"] {
        entry["previous_address"] = Json::Null;
    }
    let change = &mut entry["change"];
    let is_untouched = change["actions"] == json!(["no-op"]) || change["after_unknown"] == false;
    change["after_unknown"] = if is_untouched { json!({}) } else { spread(&change["after_unknown"], &change["after"]) };
    change["before_sensitive"] = spread(&change["before_sensitive"], &change["before"]);
    change["after_sensitive"] = spread(&change["after_sensitive"], &change["after"]);
    drop_absent(change, &["replace_paths"]);
    if let Some(members) = change.as_object_mut().filter(|members| members["importing"].is_null()) {
        members.remove("importing");
    }
    drop_empty(entry);
    Ok(())
}

/// The engine's masks follow the shape of the value also where nothing is flagged.
fn spread(mask: &Json, value: &Json) -> Json {
    match value {
        _ if *mask == true => true.into(),
        Json::Array(items) => items.iter().enumerate().map(|(index, item)| spread(&mask[index], item)).collect(),
        Json::Object(members) => {
            let mut masks = mask.as_object().cloned().unwrap_or_default();
            masks.extend(members.iter().map(|(name, member)| (name.clone(), spread(&mask[name], member))));
            masks.retain(|_, mask| *mask != false);
            masks.into()
        }
        _ => false.into(),
    }
}

fn planned_values(plan: &Json) -> Result<Json, SavedPlanError> {
    let mut root = Nested::default();
    for entry in plan["resource_changes"].as_array().into_iter().flatten() {
        let change = &entry["change"];
        if change["after"].is_null() || !entry["deposed"].is_null() {
            continue;
        }
        let mut object: Json = IDENTITY.iter().filter_map(|&name| Some((name, entry.get(name)?.clone()))).collect();
        object["values"] = change["after"].clone();
        object["sensitive_values"] = change["after_sensitive"].clone();
        root.add(object)?;
    }
    let outputs = plan["output_changes"].as_object().into_iter().flatten();
    let kept = outputs.filter(|(_, change)| change["actions"] != json!(["delete"]));
    let outputs: Json = kept.map(|(name, change)| (name.as_str(), planned_output(change))).collect();
    let mut values = json!({"outputs": outputs, "root_module": root.into_json(ModulePath::default())});
    drop_absent(&mut values, &["outputs"]);
    Ok(values)
}

fn planned_output(change: &Json) -> Json {
    let mut output = json!({"sensitive": change["after_sensitive"]});
    if change["after_unknown"] == false {
        output["value"] = change["after"].clone();
    }
    output
}

fn prior_state(mut values: Json, engine_version: &Json) -> Result<Json, SavedPlanError> {
    let mut root = Nested::default();
    for mut object in items(&mut values["root_module"]["resources"]).map(Json::take) {
        object["sensitive_values"] = spread(&object["sensitive_values"], &object["values"]);
        drop_absent(&mut object, &["deposed_key", "tainted", "depends_on"]);
        root.add(object)?;
    }
    values["root_module"] = root.into_json(ModulePath::default());
    for (_, output) in members(&mut values["outputs"]).filter(|(_, output)| output.is_object()) {
        output["sensitive"] = (output["sensitive"] == true).into();
    }
    drop_absent(&mut values, &["outputs"]);
    if is_empty(&values["root_module"]) && values.get("outputs").is_none() {
        return Ok(Json::Null);
    }
    Ok(json!({"format_version": "1.0", "terraform_version": engine_version, "values": values}))
}

/// The objects of a module instance, and of those below it.
#[derive(Default)]
struct Nested {
    resources: Vec<Json>,
    children: BTreeMap<ModuleStep, Nested>,
}

impl Nested {
    fn add(&mut self, mut object: Json) -> Result<(), SavedPlanError> {
        let address = identify(&mut object)?;
        let mut module = self;
        for step in address.module.0 {
            module = module.children.entry(step).or_default();
        }
        module.resources.push(object);
        Ok(())
    }

    fn into_json(mut self, path: ModulePath) -> Json {
        self.resources.sort_by(|a, b| a["address"].as_str().cmp(&b["address"].as_str()));
        let child = |(step, child): (ModuleStep, Self)| child.into_json(below(&path, step));
        let mut module = json!({});
        module["child_modules"] = self.children.into_iter().map(child).collect();
        module["resources"] = self.resources.into();
        module["address"] = (!path.is_root()).then(|| path.to_string()).into();
        drop_empty(&mut module);
        module
    }
}

fn below(path: &ModulePath, step: ModuleStep) -> ModulePath {
    ModulePath(path.0.iter().cloned().chain([step]).collect())
}

fn complete_module(blocks: &mut Json, path: &ModulePath, sources: &Tree, providers: &mut Json) {
    let Some(module) = sources.module(&path.0) else { return };
    let text = |id: BlockId, name: &str| Json::from(module.argument(&id, name).and_then(Expr::as_str));
    for resource in items(&mut blocks["resources"]) {
        let [mode, type_name, name, key] =
            ["mode", "type", "name", "provider_config_key"].map(|part| resource[part].as_str().unwrap_or_default());
        let address = format!("{}{type_name}.{name}", if mode == "data" { "data." } else { "" });
        providers[key] = providers[key].as_object().cloned().unwrap_or_default().into();
        resource["address"] = address.into();
    }
    for (name, variable) in members(&mut blocks["variables"]) {
        variable["description"] = text(BlockId::Variable(name.clone()), "description");
        drop_absent(variable, &["description", "sensitive"]);
    }
    for (name, output) in members(&mut blocks["outputs"]) {
        let flag = module.argument(&BlockId::Output(name.clone()), "sensitive").and_then(Expr::as_literal);
        output["sensitive"] = flag.is_some_and(|flag| flag.to_bool() == Ok(true)).into();
        output["description"] = text(BlockId::Output(name.clone()), "description");
        drop_absent(output, &["description", "sensitive", "expression"]);
    }
    for (name, call) in members(&mut blocks["module_calls"]) {
        call["version_constraint"] = text(BlockId::Call(name.clone()), "version");
        drop_absent(call, &["version_constraint"]);
        let called = below(path, ModuleStep::new(name, None));
        complete_module(&mut call["module"], &called, sources, providers);
    }
    name_providers(providers, path, module, sources.dialect);
    drop_empty(blocks);
}

/// Describes the provider configurations that belong to this module. A key is `module.NAME:PROVIDER.ALIAS`.
fn name_providers(providers: &mut Json, path: &ModulePath, module: &Module, dialect: Dialect) {
    let registry = dialect.registry();
    let module_address = path.to_string();
    if path.is_root() {
        for name in module.requirements.keys() {
            providers[name] = providers[name].as_object().cloned().unwrap_or_default().into();
        }
    }
    for (key, provider) in members(providers) {
        let (owner, whole_name) = key.split_once(':').unwrap_or(("", key));
        if owner != module_address {
            continue;
        }
        let (name, alias) = whole_name.split_once('.').map_or((whole_name, None), |(name, alias)| (name, Some(alias)));
        let requirement = module.requirements.get(name);
        provider["name"] = name.into();
        provider["alias"] = alias.into();
        provider["module_address"] = (!path.is_root()).then_some(owner).into();
        let version = requirement.and_then(|wanted| wanted.as_str().or_else(|| setting(wanted, "version")));
        provider["version_constraint"] = version.into();
        let source = requirement.and_then(|wanted| setting(wanted, "source"));
        provider["full_name"] = full_name(source, name, registry).into();
        drop_empty(provider);
    }
}

fn setting<'e>(requirement: &'e Expr, name: &str) -> Option<&'e str> {
    requirement.entry(name)?.as_str()
}

fn full_name(source: Option<&str>, name: &str, registry: &str) -> String {
    match source.map(str::to_lowercase) {
        Some(source) if source.matches('/').count() >= 2 => source,
        Some(source) if source.contains('/') => format!("{registry}/{source}"),
        None if name == "terraform" => "terraform.io/builtin/terraform".to_owned(),
        source => format!("{registry}/hashicorp/{}", source.as_deref().unwrap_or(name)),
    }
}

fn complete_check(check: &mut Json) {
    items(&mut check["instances"]).for_each(drop_empty);
    drop_empty(check);
}
