//! Answers each call, and has those that are not about a managed object.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, SystemTime};

use prost::Message;
use prost::bytes::Bytes;
use serde_json::{Value, json};

use crate::values::{UNKNOWN, error, pack, path, text, unpack};
use crate::wire::*;
use crate::{log, objects, schemas};

const LEASE_TIME: Duration = Duration::from_millis(100);
const PROVIDER_CONFIG_UNKNOWN: i32 = 2;
const ABSENT_PREREQUISITE: i32 = 3;

static CONFIG: OnceLock<Value> = OnceLock::new();
static WAS_ASKED: AtomicBool = AtomicBool::new(false);
pub static IS_STOPPED: AtomicBool = AtomicBool::new(false);

/// The encoded answers, or `None` for a method that it does not have.
pub fn answer(method: &str, request: Bytes) -> Option<Vec<Vec<u8>>> {
    if method == "GetProviderSchema" {
        log(method);
        WAS_ASKED.store(true, SeqCst);
    } else if schemas::must_be_asked() && !WAS_ASKED.load(SeqCst) {
        crash("nobody asked for the schemas");
    }
    Some(vec![match method {
        "GetProviderSchema" => schemas::all().encode_to_vec(),
        "GetResourceIdentitySchemas" => schemas::identities().encode_to_vec(),
        "ValidateProviderConfig" | "ValidateDataResourceConfig" => Vec::new(),
        "ValidateEphemeralResourceConfig" | "ValidateActionConfig" => Vec::new(),
        "ValidateResourceConfig" => with(request, validate),
        "ConfigureProvider" => with(request, configure),
        "StopProvider" => with(request, stop),
        "UpgradeResourceState" => with(request, objects::upgrade),
        "UpgradeResourceIdentity" => with(request, objects::upgrade_identity),
        "MoveResourceState" => with(request, objects::move_state),
        "ReadResource" => with(request, objects::read),
        "PlanResourceChange" => with(request, objects::plan),
        "ApplyResourceChange" => with(request, objects::apply),
        "ImportResourceState" => with(request, objects::import),
        "ReadDataSource" => with(request, look_up),
        "OpenEphemeralResource" => with(request, open),
        "RenewEphemeralResource" => with(request, renew),
        "CloseEphemeralResource" => with(request, close),
        "CallFunction" => with(request, call_function),
        "PlanAction" => with(request, plan_action),
        "InvokeAction" => return Some(invoke(Message::decode(request).unwrap()).map(|it| it.encode_to_vec()).into()),
        _ => return None,
    }])
}

fn with<R: Message + Default, A: Message>(request: Bytes, handler: fn(R) -> A) -> Vec<u8> {
    handler(R::decode(request).unwrap()).encode_to_vec()
}

/// Dies as a Go program does.
pub fn crash(message: &str) -> ! {
    eprintln!("{{\"@level\":\"trace\",\"@message\":\"a log entry\"}}");
    eprintln!("panic: {message}\n\ngoroutine 7 [running]:\nmain.create()\n\tfake/object.go:42");
    std::process::exit(2);
}

/// Where the engine allows it: while the provider's region is unknown, or if `subject` is "defer".
pub fn deferral(capabilities: Option<ClientCapabilities>, subject: &Value) -> Option<Deferred> {
    let is_unconfigured = CONFIG.get().unwrap_or_else(|| crash("not configured"))["region"] == UNKNOWN;
    let reason = if is_unconfigured { PROVIDER_CONFIG_UNKNOWN } else { ABSENT_PREREQUISITE };
    (capabilities?.deferral_allowed && (is_unconfigured || subject == "defer")).then_some(Deferred { reason })
}

fn validate(request: BlockRequest) -> Diagnostics {
    let config = unpack(&request.config);
    let may_write_only = request.capabilities.is_some_and(|it| it.write_only_attributes_allowed);
    let diagnostic = match text(&config["fault"]) {
        _ if !config["password"].is_null() && !may_write_only => error("No write-only attributes", ""),
        "invalid" => Diagnostic { attribute: Some(path("value")), ..error("Bad value", "It is not\n\n  allowed.") },
        "warn" => Diagnostic { severity: SEVERITY_WARNING, ..error("Outdated argument", "Do without it.") },
        _ => return Diagnostics::default(),
    };
    Diagnostics { diagnostics: vec![diagnostic] }
}

fn configure(request: ConfigureRequest) -> Diagnostics {
    let config = unpack(&request.config);
    log(&format!("configure {} with a token of {}", text(&config["region"]), text(&config["token"]).len()));
    let refusal = (config["region"] == "nowhere").then(|| error("Cannot sign in", text(&config["token"])));
    CONFIG.set(config).unwrap_or_else(|_| crash("configured twice"));
    Diagnostics { diagnostics: refusal.into_iter().collect() }
}

fn stop((): ()) {
    log("Stop");
    IS_STOPPED.store(true, SeqCst);
}

fn look_up(request: ReadDataRequest) -> ReadDataResponse {
    let name = &unpack(&request.config)["name"];
    let deferred = deferral(request.capabilities, name);
    let value = if deferred.is_some() { UNKNOWN.into() } else { objects::stored(name)["value"].take() };
    ReadDataResponse { state: pack(&json!({ "name": name, "value": value })), deferred, diagnostics: Vec::new() }
}

fn renew_at() -> Option<Timestamp> {
    let time = (SystemTime::now() + LEASE_TIME).duration_since(SystemTime::UNIX_EPOCH).unwrap();
    Some(Timestamp { seconds: time.as_secs() as i64, nanos: time.subsec_nanos() as i32 })
}

fn open(request: BlockRequest) -> OpenResponse {
    let name = &unpack(&request.config)["name"];
    log(&format!("open {}", text(name)));
    OpenResponse {
        result: pack(&json!({ "name": name, "token": format!("leased-{}-token", text(name)) })),
        private: text(name).into(),
        renew_at: renew_at(),
        deferred: deferral(request.capabilities, name),
        diagnostics: Vec::new(),
    }
}

/// Each renewal adds a `+` to the private bytes.
fn renew(request: LeaseRequest) -> RenewResponse {
    log(&format!("renew {}", String::from_utf8_lossy(&request.private)));
    RenewResponse { private: [request.private, b"+".into()].concat(), renew_at: renew_at(), diagnostics: Vec::new() }
}

fn close(request: LeaseRequest) {
    log(&format!("close {}", String::from_utf8_lossy(&request.private)));
}

fn call_function(mut request: CallRequest) -> CallResponse {
    if request.name == "echo" {
        return CallResponse { result: request.arguments.pop(), error: None };
    }
    let arguments: Vec<Value> = request.arguments.into_iter().map(|argument| unpack(&Some(argument))).collect();
    let arguments: Vec<&str> = arguments.iter().map(text).collect();
    if let Some(position) = arguments.iter().position(|argument| argument.starts_with("bad")) {
        let text = format!("cannot join {}", arguments[position]);
        return CallResponse { result: None, error: Some(FunctionError { text, argument: Some(position as u64) }) };
    }
    CallResponse { result: pack(&arguments[1..].join(arguments[0]).into()), error: None }
}

fn plan_action(request: BlockRequest) -> PlanActionResponse {
    let note = &unpack(&request.config)["text"];
    let refusal = (note == "invalid").then(|| error("Cannot plan the note", ""));
    PlanActionResponse { deferred: deferral(request.capabilities, note), diagnostics: refusal.into_iter().collect() }
}

fn invoke(request: BlockRequest) -> [ActionEvent; 2] {
    let config = unpack(&request.config);
    let note = text(&config["text"]);
    log(&format!("invoke {note}"));
    let failure = (note == "fail").then(|| error("The note was lost", text(&config["password"])));
    [
        ActionEvent { progress: Some(Progress { text: format!("noting {note}") }), completed: None },
        ActionEvent { progress: None, completed: Some(Diagnostics { diagnostics: failure.into_iter().collect() }) },
    ]
}
