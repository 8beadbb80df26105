//! The managed types. A `fake_object` is a file, and its `fault` says what goes wrong. The others are only in the state.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use serde_json::{Value, json};

use crate::calls::{IS_STOPPED, crash, deferral};
use crate::log;
use crate::values::{UNKNOWN, error, identity, pack, path, text, unpack};
use crate::wire::*;

const OBJECT: &str = "fake_object";
/// The private bytes of a plan and of an object, which the engine must hand back.
const PLANNED: &[u8] = b"planned";
const APPLIED: &[u8] = b"applied";

fn file(name: &Value) -> PathBuf {
    format!(".fake/{}.json", text(name)).into()
}

/// Null if there is no such object.
pub fn stored(name: &Value) -> Value {
    fs::read(file(name)).map_or(Value::Null, |json| serde_json::from_slice(&json).unwrap())
}

fn object_named(name: &Value) -> Value {
    json!({
        "id": format!("id-{}", text(name)), "name": name, "value": null, "secret": null, "password": null,
        "password_length": 0, "fault": null,
    })
}

fn parse(raw: Option<RawState>) -> Value {
    let raw = raw.unwrap();
    if raw.json.is_empty() { json!(raw.flatmap) } else { serde_json::from_slice(&raw.json).unwrap() }
}

pub fn upgrade(request: UpgradeRequest) -> UpgradeResponse {
    let mut state = parse(request.stored);
    if request.type_name == OBJECT && request.version == 0 {
        state = object_named(&state["title"]);
    }
    UpgradeResponse { state: pack(&state), diagnostics: Vec::new() }
}

pub fn upgrade_identity(request: UpgradeRequest) -> UpgradeIdentityResponse {
    let name = parse(request.stored)["title"].take();
    log(&format!("upgrade the identity of {}", text(&name)));
    UpgradeIdentityResponse { identity: identity(&object_named(&name)), diagnostics: Vec::new() }
}

pub fn move_state(request: MoveRequest) -> MoveResponse {
    if request.source_type_name != "fake_old" || request.type_name != OBJECT {
        return MoveResponse { diagnostics: vec![error("Cannot move that", "")], ..Default::default() };
    }
    let object = object_named(&parse(request.source_state)["title"]);
    MoveResponse { state: pack(&object), private: APPLIED.into(), identity: identity(&object), diagnostics: Vec::new() }
}

pub fn import(request: ImportRequest) -> ImportResponse {
    let name = request.identity.map_or(request.id.into(), |identity| unpack(&identity.value)["name"].take());
    let stub = object_named(&name);
    let found = ImportedObject {
        type_name: OBJECT.into(),
        state: pack(&stub),
        private: APPLIED.into(),
        identity: identity(&stub),
    };
    ImportResponse { objects: vec![found], deferred: deferral(request.capabilities, &name), diagnostics: Vec::new() }
}

pub fn read(request: ReadRequest) -> ReadResponse {
    let mut state = unpack(&request.state);
    let deferred = deferral(request.capabilities, &Value::Null);
    if request.type_name == OBJECT && deferred.is_none() {
        state = stored(&state["name"]);
    }
    let identity = identity(&state);
    ReadResponse { state: pack(&state), private: request.private, identity, deferred, diagnostics: Vec::new() }
}

pub fn plan(request: PlanRequest) -> PlanResponse {
    let prior = unpack(&request.prior);
    let mut planned = unpack(&request.proposed);
    let deferred = deferral(request.capabilities, &planned["fault"]);
    let mut response = PlanResponse { private: PLANNED.into(), deferred, ..Default::default() };
    if let Some(label) = unpack(&request.provider_meta)["label"].as_str() {
        log(&format!("meta {label}"));
    }
    if request.type_name != OBJECT {
        for_each_member(&mut planned, plan_member);
    } else if planned.is_null() {
        log(&format!("plan to delete {}", text(&prior["name"])));
    } else {
        plan_object(&prior, &mut planned, &mut response);
    }
    PlanResponse { planned: pack(&planned), ..response }
}

fn plan_object(prior: &Value, planned: &mut Value, response: &mut PlanResponse) {
    planned["password"] = Value::Null;
    if prior.is_null() {
        planned["id"] = UNKNOWN.into();
    }
    if planned != prior {
        planned["password_length"] = UNKNOWN.into();
    }
    match text(&planned["fault"]) {
        "inconsistent_plan" => planned["value"] = "invented".into(),
        "legacy" => {
            planned["value"] = "invented".into();
            response.legacy_type_system = true;
        }
        "returns_password" => planned["password"] = "kept".into(),
        "quote_in_plan" => response.diagnostics.push(error("Rejected", text(&planned["secret"]))),
        _ => {}
    }
    response.requires_replace = vec![path("name")];
    response.identity = identity(if prior.is_null() { planned } else { prior }).filter(|_| planned["name"] != UNKNOWN);
}

/// Changes each nested object of a `fake_shapes` that has a key.
fn for_each_member(value: &mut Value, change: fn(&mut Value)) {
    match value {
        Value::Object(object) if object.get("key").is_some_and(Value::is_string) => change(value),
        Value::Object(object) => object.values_mut().for_each(|member| for_each_member(member, change)),
        Value::Array(items) => items.iter_mut().for_each(|member| for_each_member(member, change)),
        _ => {}
    }
}

fn plan_member(member: &mut Value) {
    if member["id"].is_null() {
        member["id"] = UNKNOWN.into();
    }
    if member["size"].is_null() {
        member["size"] = 1.into();
    }
}

fn apply_member(member: &mut Value) {
    if member["id"] == UNKNOWN {
        member["id"] = format!("id-{}", text(&member["key"])).into();
    }
}

pub fn apply(request: ApplyRequest) -> ApplyResponse {
    let prior = unpack(&request.prior);
    let mut object = unpack(&request.planned);
    let mut response = ApplyResponse { private: APPLIED.into(), ..Default::default() };
    if !object.is_null() && request.private != PLANNED {
        crash("the plan's private bytes were lost");
    }
    if request.type_name != OBJECT {
        for_each_member(&mut object, apply_member);
    } else if object.is_null() {
        log(&format!("delete {}", text(&prior["name"])));
        drop(fs::remove_file(file(&prior["name"])));
    } else {
        log(&format!("{} {}", if prior.is_null() { "create" } else { "update" }, text(&object["name"])));
        write_object(&mut object, &unpack(&request.config), &mut response);
    }
    ApplyResponse { state: pack(&object), identity: identity(&object), ..response }
}

fn write_object(object: &mut Value, config: &Value, response: &mut ApplyResponse) {
    object["id"] = format!("id-{}", text(&object["name"])).into();
    object["password_length"] = text(&config["password"]).len().into();
    match text(&config["fault"]) {
        "crash" => crash(&format!("cannot handle {}", text(&config["secret"]))),
        "quote" => {
            let quoted = format!("{} or {:?}", text(&config["secret"]), text(&config["password"]));
            response.diagnostics.push(error("Rejected", &quoted));
            *object = Value::Null;
            return;
        }
        "partial" => response.diagnostics.push(error("Half made", "It exists, but does not work.")),
        "slow" => wait(response),
        "stuck" => std::thread::sleep(Duration::from_secs(600)),
        "inconsistent_result" => object["value"] = "invented".into(),
        "legacy" => response.legacy_type_system = true,
        _ => {}
    }
    fs::write(file(&object["name"]), object.to_string()).unwrap();
    match text(&config["fault"]) {
        "unknown_result" => object["id"] = UNKNOWN.into(),
        "applies_password" => object["password"] = config["password"].clone(),
        _ => {}
    }
}

/// Until the file `.fake/go` exists, or the engine says to stop.
fn wait(response: &mut ApplyResponse) {
    while !fs::exists(".fake/go").unwrap() {
        if IS_STOPPED.load(SeqCst) {
            return response.diagnostics.push(error("Stopped", "It was not ready yet."));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}
