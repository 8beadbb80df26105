//! The JSON plan's `checks`: one entry for each block with conditions, and in it one for each instance.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::configuration::object;
use super::values::{key_json, mode_name};
use crate::address::{Address, ModulePath};
use crate::engine::evaluate::{Check, Status};

pub fn checks(all: &[Check]) -> Vec<Json> {
    let mut blocks: BTreeMap<Address, BTreeMap<Address, Vec<&Check>>> = BTreeMap::new();
    for check in all {
        // `var.NAME`, `output.NAME` and `check.NAME` have the shape of a resource's address.
        let Ok(subject) = check.subject.parse::<Address>() else { continue };
        let address = Address { module: check.module.clone(), ..subject };
        blocks.entry(address.block()).or_default().entry(address).or_default().push(check);
    }
    blocks.iter().map(|(block, instances)| block_entry(block, instances)).collect()
}

fn module_json(module: &ModulePath) -> Json {
    json!((!module.is_root()).then(|| module.to_string()))
}

fn worst<'a>(checks: impl Iterator<Item = &'a &'a Check>) -> Option<&'static str> {
    Some(match checks.map(|check| check.status).max()? {
        Status::Pass => "pass",
        Status::Unknown => "unknown",
        Status::Fail => "fail",
    })
}

fn block_entry(block: &Address, instances: &BTreeMap<Address, Vec<&Check>>) -> Json {
    let (kind, resource) = match block.type_name.as_str() {
        "var" => ("var", None),
        "check" => ("check", None),
        "output" => ("output_value", None),
        _ => ("resource", Some(block)),
    };
    let address = object([
        ("kind", json!(kind)),
        ("to_display", json!(block.to_string())),
        ("name", json!(block.name)),
        ("mode", json!(resource.map(|it| mode_name(it.mode)))),
        ("type", json!(resource.map(|it| &it.type_name))),
        ("module", module_json(&block.module)),
    ]);
    let instance = |(address, checks): (&Address, &Vec<&Check>)| {
        let problems = checks.iter().flat_map(|check| &check.problems).map(|message| json!({"message": message}));
        let place = object([
            ("to_display", json!(address.to_string())),
            ("module", module_json(&address.module)),
            ("instance_key", json!(address.key.as_ref().map(key_json))),
        ]);
        object([("address", place), ("status", json!(worst(checks.iter()))), ("problems", problems.collect())])
    };
    let status = worst(instances.values().flatten());
    json!({"address": address, "status": status, "instances": instances.iter().map(instance).collect::<Json>()})
}
