//! The language's values to and from msgpack, by their types. Marks are not packed.

use std::collections::BTreeMap;
use std::io;

use rmp::encode as write;
use rmpv::ValueRef;

use super::{own_type, unpack};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::value::Attribute;
use crate::lang::{Data, Edition, Entries, Number, Type, Value};

/// An extension value that tells nothing more.
const UNKNOWN: [u8; 3] = [0xd4, 0, 0];

pub fn encode(value: &Value, kind: &Type) -> Result<Vec<u8>> {
    let mut packed = Vec::new();
    pack(&mut packed, value, kind).map_err(|cause| error!("{cause}"))?;
    Ok(packed)
}

fn pack(out: &mut Vec<u8>, value: &Value, kind: &Type) -> io::Result<()> {
    match (kind, &value.data) {
        (Type::Any, _) => pack_with_type(out, value)?,
        (_, Data::Null(_)) => write::write_nil(out)?,
        (_, Data::Unknown(_)) => out.extend(UNKNOWN),
        (Type::Bool, _) => write::write_bool(out, value.to_bool().map_err(io::Error::other)?)?,
        (Type::String, _) => write::write_str(out, &value.to_text().map_err(io::Error::other)?)?,
        (Type::Number, _) => match value.to_number().map_err(io::Error::other)? {
            Number::Whole(whole) => drop(write::write_sint(out, whole)?),
            Number::Double(double) => write::write_f64(out, double)?,
            wide => write::write_str(out, &wide.to_string())?,
        },
        (Type::List(member) | Type::Set(member), _) => {
            let items = value.to_items().map_err(io::Error::other)?;
            write::write_array_len(out, length(items.len())?)?;
            for item in items {
                pack(out, item, member)?;
            }
        }
        (Type::Tuple(members), _) => {
            let items = value.items().filter(|items| items.len() == members.len());
            let items =
                items.ok_or_else(|| io::Error::other(format!("a list of {} items is needed", members.len())))?;
            write::write_array_len(out, length(items.len())?)?;
            for (item, member) in items.iter().zip(members.iter()) {
                pack(out, item, member)?;
            }
        }
        (Type::Map(member), _) => {
            let entries = value.to_entries().map_err(io::Error::other)?;
            write::write_map_len(out, length(entries.len())?)?;
            for (key, entry) in entries {
                write::write_str(out, key)?;
                pack(out, entry, member)?;
            }
        }
        (Type::Object(attributes), _) => {
            value.to_entries().map_err(io::Error::other)?;
            write::write_map_len(out, length(attributes.len())?)?;
            for (name, attribute) in attributes.iter() {
                write::write_str(out, name)?;
                pack(out, value.get(name), &attribute.kind).at(name).map_err(io::Error::other)?;
            }
        }
    }
    Ok(())
}

fn pack_with_type(out: &mut Vec<u8>, value: &Value) -> io::Result<()> {
    let own = value.type_of();
    if own == Type::Any {
        // Only a null or an unknown has no type, and either is packed alike for every type.
        return pack(out, value, &Type::Bool);
    }
    write::write_array_len(out, 2)?;
    write::write_bin(out, &serde_json::to_vec(&own)?)?;
    pack(out, value, &own)
}

fn length(count: usize) -> io::Result<u32> {
    u32::try_from(count).map_err(io::Error::other)
}

/// What an unknown's refinements say of it, such as a prefix or a bound, is dropped.
pub fn decode(bytes: &[u8], kind: &Type) -> Result<Value> {
    let packed = unpack(bytes).map_err(|cause| error!("{cause}"))?;
    read(&packed, kind)?.within_limits()
}

fn read(packed: &ValueRef<'_>, kind: &Type) -> Result<Value> {
    let all_as = |items: &[ValueRef<'_>], member| items.iter().map(|it| read(it, member)).collect::<Result<Vec<_>>>();
    Ok(match (kind, packed) {
        (_, ValueRef::Nil) => Data::Null(kind.without_optional()).into(),
        (_, ValueRef::Ext(..)) => Value::unknown_of(kind.without_optional()),
        (Type::Any, ValueRef::Array(items)) => read_with_type(items)?,
        (Type::Bool, ValueRef::Boolean(flag)) => (*flag).into(),
        (Type::String, ValueRef::String(_)) => Edition::Terraform.convert(&read_text(packed)?.into(), kind)?,
        (Type::Number, _) => read_number(packed)?.into(),
        (Type::List(member), ValueRef::Array(items)) => {
            let items = all_as(items, member)?;
            Value::list(member.decided_by(&items), items)
        }
        (Type::Set(member), ValueRef::Array(items)) => {
            let items = all_as(items, member)?;
            Edition::Terraform.set(member.decided_by(&items), items)
        }
        (Type::Tuple(members), ValueRef::Array(items)) if items.len() == members.len() => {
            let items = items.iter().zip(members.iter()).map(|(item, member)| read(item, member));
            Value::tuple(items.collect::<Result<_>>()?)
        }
        (Type::Map(member), ValueRef::Map(pairs)) => {
            let keys = pairs.iter().map(|(key, _)| read_text(key)).collect::<Result<Vec<_>>>()?;
            let entries = pairs.iter().map(|(_, entry)| read(entry, member)).collect::<Result<Vec<_>>>()?;
            Value::map(member.decided_by(&entries), keys.into_iter().zip(entries).collect())
        }
        (Type::Object(attributes), ValueRef::Map(pairs)) => read_object(pairs, attributes)?,
        _ => fail!("a value is not of the type that the schema gives"),
    })
}

fn read_with_type(items: &[ValueRef<'_>]) -> Result<Value> {
    let (Some(type_json), [_, packed]) = (own_type(items), items) else { fail!("a value comes without its type") };
    read(packed, &serde_json::from_slice(type_json).at("a value comes with an invalid type")?)
}

/// A Go string may hold any bytes, as when a provider has read a binary file.
fn read_text(packed: &ValueRef<'_>) -> Result<String> {
    let ValueRef::String(text) = packed else { fail!("a key is not a string") };
    Ok(String::from_utf8_lossy(text.as_bytes()).into_owned())
}

fn read_number(packed: &ValueRef<'_>) -> Result<Number> {
    let number = match packed {
        ValueRef::Integer(integer) => {
            integer.as_i64().map(Number::Whole).or_else(|| Number::parse(&integer.to_string()))
        }
        ValueRef::F32(float) => Some(Number::from_float((*float).into())?),
        ValueRef::F64(float) => Some(Number::from_float(*float)?),
        ValueRef::String(digits) => digits.as_str().and_then(Number::parse),
        _ => None,
    };
    number.ok_or_else(|| error!("a value is not a number within the limits"))
}

fn read_object(pairs: &[(ValueRef<'_>, ValueRef<'_>)], attributes: &BTreeMap<String, Attribute>) -> Result<Value> {
    let mut entries = Entries::new();
    for (name, packed) in pairs {
        let name = read_text(name)?;
        let attribute = attributes.get(&name).ok_or_else(|| error!("the schema has no attribute `{name}`"))?;
        let value = read(packed, &attribute.kind).at(&name)?;
        entries.insert(name, value);
    }
    if entries.len() < attributes.len() {
        fail!("an object lacks some of its attributes");
    }
    Ok(Value::object(entries))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(spelling: &str) -> Type {
        serde_json::from_str(spelling).unwrap()
    }

    fn decoded(packed: &[u8], spelling: &str) -> Result<Value> {
        decode(packed, &kind(spelling))
    }

    #[test]
    fn values_come_back_as_they_were_packed() {
        let cases: [(&[u8], &str); 9] = [
            (b"\xc0", r#""dynamic""#),
            (b"\xd4\0\0", r#""dynamic""#),
            (b"\x92\xc4\x08\"string\"\xd4\0\0", r#""dynamic""#),
            (b"\x92\xc4\x06\"bool\"\xc0", r#""dynamic""#),
            (b"\x91\x92\xc4\x10[\"set\",\"string\"]\x92\xa1a\xd4\0\0", r#"["list","dynamic"]"#),
            (b"\x93\xff\xa30.1\xb418446744073709551616", r#"["list","number"]"#),
            (b"\xcb\x3f\xe0\0\0\0\0\0\0", r#""number""#),
            (b"\x81\xa1k\x92\xc3\xa11", r#"["map",["tuple",["bool","string"]]]"#),
            (b"\x82\xa1a\xc0\xa1b\x90", r#"["object",{"a":"number","b":["set","bool"]}]"#),
        ];
        for (packed, spelling) in cases {
            let value = decoded(packed, spelling).unwrap();
            assert_eq!(encode(&value, &kind(spelling)).unwrap(), packed, "{spelling}");
        }
    }

    #[test]
    fn reads_the_rarer_spellings() {
        let refined = decoded(b"\xc7\x03\x0c\x81\x01\xc2", r#""string""#);
        assert_eq!(refined, Ok(Value::unknown_of(Type::String)));
        let unsigned = decoded(b"\xcf\xff\xff\xff\xff\xff\xff\xff\xff", r#""number""#).unwrap();
        assert_eq!(unsigned.to_string(), u64::MAX.to_string());
        assert_eq!(decoded(b"\xa2a\xff", r#""string""#), Ok("a\u{fffd}".into()));
        assert_eq!(decoded(b"\xa3e\xcc\x81", r#""string""#), Ok("\u{e9}".into()));
    }

    #[test]
    fn refuses_what_is_not_of_the_type() {
        let nested_deeply = [vec![0x91; 100_000], vec![0xc0]].concat();
        let cases: [(&[u8], &str); 8] = [
            (b"", r#""string""#),
            (b"\xc0\xc0", r#""string""#),
            (b"\x01", r#""string""#),
            (b"\x91\x01", r#""dynamic""#),
            (b"\x80", r#"["object",{"a":"bool"}]"#),
            (b"\x81\xa1b\xc0", r#"["object",{"a":"bool"}]"#),
            (b"\xdd\xff\xff\xff\xff", r#"["list","bool"]"#),
            (&nested_deeply, r#""dynamic""#),
        ];
        for (packed, spelling) in cases {
            assert!(decoded(packed, spelling).is_err(), "{spelling}");
        }
        assert!(encode(&"text".into(), &kind(r#"["list","string"]"#)).is_err());
    }
}
