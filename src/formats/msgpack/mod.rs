//! Values in msgpack, as providers and saved plans hold them.
//!
//! Any extension value is an unknown. A number that neither `i64` nor `f64` holds exactly is a string. Where the schema
//! allows any type, a value comes with its own.

#[cfg(feature = "plugins")]
mod typed;

use rmpv::ValueRef;
use rmpv::decode::{Error, read_value_ref_with_max_depth};

#[cfg(feature = "plugins")]
pub use typed::{decode, encode};

use crate::value::DEEPEST;

/// The decoder counts two for each level, and a few more for a leaf and for the wrappers that carry a type.
const DECODER_DEPTH: usize = 2 * DEEPEST + 16;

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("a value is not valid msgpack")]
    Invalid,
    #[error("a value is nested more than the limit of {DEEPEST} levels deep")]
    TooDeep,
}

/// Reads exactly one value.
pub fn unpack(mut bytes: &[u8]) -> Result<ValueRef<'_>, Unreadable> {
    match read_value_ref_with_max_depth(&mut bytes, DECODER_DEPTH) {
        Ok(packed) if bytes.is_empty() => Ok(packed),
        Err(Error::DepthLimitExceeded) => Err(Unreadable::TooDeep),
        _ => Err(Unreadable::Invalid),
    }
}

/// The type's JSON, if these items are a type and a value of it. Nothing but a type is packed as binary.
pub fn own_type<'a>(items: &[ValueRef<'a>]) -> Option<&'a [u8]> {
    if let [ValueRef::Binary(type_json), _] = items { Some(type_json) } else { None }
}
