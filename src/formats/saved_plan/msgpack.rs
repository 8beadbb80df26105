//! The values inside a saved plan, read without their provider's types.

use std::borrow::Cow;

use rmpv::ValueRef;
use serde_json::Value as Json;

use super::SavedPlanError;
use super::schema::Shape;
use crate::formats::msgpack::{Unreadable, own_type, unpack};
use crate::os::files::MIB;
use crate::value::{Kind, Value, ValueError, sort_entries};

const LARGEST_VALUE: u64 = 32 * MIB;
const INVALID: SavedPlanError = SavedPlanError::Damaged("a value is not valid msgpack");
const UNREADABLE_TYPE: SavedPlanError = SavedPlanError::PastLimit("a type that is invalid or nests over 60 levels");

pub fn decode(bytes: &[u8], shape: Shape) -> Result<Value<'_>, SavedPlanError> {
    if bytes.len() as u64 > LARGEST_VALUE {
        return Err(SavedPlanError::PastLimit("an object of over 32 MiB"));
    }
    match unpack(bytes) {
        Ok(packed) => convert(packed, Expected::Shape(shape)),
        Err(Unreadable::TooDeep) => Err(ValueError::TooDeep.into()),
        Err(Unreadable::Invalid) => Err(INVALID),
    }
}

/// What tells a number from a string. A number that neither `i64` nor `f64` holds exactly, such as 0.1, is packed as one.
#[derive(Clone, Copy)]
enum Expected<'t> {
    Shape(Shape),
    /// Where the schema allows any type, the value comes with its own, such as `["list", "number"]`.
    Type(&'t Json),
}

impl Expected<'_> {
    fn is_number(self) -> bool {
        match self {
            Self::Shape(shape) => shape.is_number(),
            Self::Type(written) => written == "number",
        }
    }

    fn item(self, position: usize) -> Self {
        match self {
            Self::Shape(shape) => Self::Shape(shape.item()),
            Self::Type(written) if written[0] == "tuple" => Self::Type(&written[1][position]),
            Self::Type(written) => Self::Type(&written[1]),
        }
    }

    fn entry(self, key: &str) -> Self {
        match self {
            Self::Shape(shape) => Self::Shape(shape.entry(key)),
            Self::Type(written) if written[0] == "object" => Self::Type(&written[1][key]),
            Self::Type(written) => Self::Type(&written[1]),
        }
    }
}

fn convert<'a>(packed: ValueRef<'a>, expected: Expected<'_>) -> Result<Value<'a>, SavedPlanError> {
    let kind = match packed {
        ValueRef::Nil => Kind::Null,
        ValueRef::Ext(..) => Kind::Unknown,
        ValueRef::Boolean(flag) => Kind::Bool(flag),
        ValueRef::Integer(integer) => Kind::Number(integer.to_string().into()),
        ValueRef::F32(float) => float_kind(float.into())?,
        ValueRef::F64(float) => float_kind(float)?,
        ValueRef::String(text) => {
            let text = text.into_str().ok_or(INVALID)?;
            if expected.is_number() && is_decimal(text) { Kind::Number(text.into()) } else { Kind::String(text.into()) }
        }
        ValueRef::Array(items) => return list(items, expected),
        ValueRef::Map(entries) => map(entries, expected)?,
        ValueRef::Binary(_) => return Err(INVALID),
    };
    Ok(kind.into())
}

/// The shortest digits without an exponent, as the engines print them.
fn float_kind(float: f64) -> Result<Kind<'static>, SavedPlanError> {
    float.is_finite().then(|| Kind::Number(float.to_string().into())).ok_or(INVALID)
}

/// Whether some number would be packed as this string.
pub fn may_be_number(text: &str) -> bool {
    if !is_decimal(text) {
        return false;
    }
    if text.contains('.') { !text.ends_with('0') } else { text.parse::<i64>().is_err() }
}

fn is_decimal(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    is_digits(whole) && is_digits(fraction) && (whole == "0" || !whole.starts_with('0'))
}

fn list<'a>(mut items: Vec<ValueRef<'a>>, expected: Expected<'_>) -> Result<Value<'a>, SavedPlanError> {
    if let Some(written) = own_type(&items) {
        let written: Json = serde_json::from_slice(written).map_err(|_| UNREADABLE_TYPE)?;
        return convert(items.swap_remove(1), Expected::Type(&written));
    }
    let items = items.into_iter().enumerate().map(|(position, item)| convert(item, expected.item(position)));
    Ok(Kind::List(items.collect::<Result<_, _>>()?).into())
}

fn map<'a>(packed: Vec<(ValueRef<'a>, ValueRef<'a>)>, expected: Expected<'_>) -> Result<Kind<'a>, SavedPlanError> {
    let mut entries = Vec::with_capacity(packed.len());
    for (key, member) in packed {
        let ValueRef::String(key) = key else { return Err(INVALID) };
        let key = key.into_str().ok_or(INVALID)?;
        entries.push((Cow::Borrowed(key), convert(member, expected.entry(key))?));
    }
    sort_entries(&mut entries);
    Ok(Kind::Map(entries))
}
