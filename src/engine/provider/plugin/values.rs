//! Values, paths and stored objects as the protocol's messages hold them.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde_json::value::RawValue;

use super::wire::{AttributePath, Deferred, DynamicValue, RawState, Selector, Timestamp};
use crate::engine::provider::DeferralReason;
use crate::engine::state::{Form, Object};
use crate::formats::msgpack;
use crate::lang::error::{At, Result, error};
use crate::lang::value::PathStep;
use crate::lang::{Data, Type, Value};

const INVALID_ANSWER: &str = "the provider's answer does not fit its schema";

pub fn pack(value: &Value, kind: &Type) -> Result<Option<DynamicValue>> {
    Ok(Some(DynamicValue { msgpack: msgpack::encode(value, kind)?.into(), ..DynamicValue::default() }))
}

/// A value that was left out is null.
pub fn unpack(packed: Option<DynamicValue>, kind: &Type) -> Result<Value> {
    let DynamicValue { msgpack, json } = packed.unwrap_or_default();
    if !msgpack.is_empty() {
        msgpack::decode(&msgpack, kind).at(INVALID_ANSWER)
    } else if !json.is_empty() {
        from_json(&json, kind).at(INVALID_ANSWER)
    } else {
        Ok(Data::Null(kind.clone()).into())
    }
}

pub fn from_json(json: &[u8], kind: &Type) -> Result<Value> {
    Value::from_typed_json(serde_json::from_slice::<&RawValue>(json).at("not valid JSON")?, kind)
}

/// It stops at a step into a set, which the protocol cannot express.
pub fn path(path: &AttributePath) -> Vec<PathStep> {
    let steps = path.steps.iter().map_while(|step| match step.selector.as_ref()? {
        Selector::Attribute(name) | Selector::Key(name) => Some(PathStep::Name(name.clone())),
        Selector::Index(index) => usize::try_from(*index).ok().map(PathStep::Index),
    });
    steps.collect()
}

pub fn deferral(deferred: Option<Deferred>) -> Option<DeferralReason> {
    Some(match deferred?.reason {
        1 => DeferralReason::ResourceConfigUnknown,
        2 => DeferralReason::ProviderConfigUnknown,
        3 => DeferralReason::AbsentPrereq,
        _ => DeferralReason::Unknown,
    })
}

pub fn time(timestamp: &Timestamp) -> Option<SystemTime> {
    let seconds = Duration::from_secs(timestamp.seconds.try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(seconds)?.checked_add(Duration::from_nanos(timestamp.nanos.try_into().ok()?))
}

pub fn raw_state(stored: &Object) -> Result<RawState> {
    match stored.terraform.as_ref().map(|details| &details.form) {
        Some(Form::Stored { json, is_flat: true, .. }) => {
            let flatmap: BTreeMap<String, String> =
                serde_json::from_str(json).map_err(|_| error!("its `attributes_flat` are not all strings"))?;
            Ok(RawState { flatmap, ..RawState::default() })
        }
        Some(Form::Stored { json, .. }) => Ok(RawState { json: json.as_bytes().to_vec(), ..RawState::default() }),
        Some(Form::Typed(kind)) => raw_json(&stored.attrs.typed_json(kind)),
        None => raw_json(&stored.attrs),
    }
}

pub fn raw_json(value: &impl serde::Serialize) -> Result<RawState> {
    Ok(RawState { json: serde_json::to_vec(value).at("cannot write a value as JSON")?, ..RawState::default() })
}
