//! A value with its types, unknowns and marks, as one flat list.
//!
//! A string or a bool stands for itself. A number is the position of a [`Form`], which says what follows it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::tables::{Reader, Writer, entry};
use crate::lang::error::{Result, error, fail};
use crate::lang::value::PathStep;
use crate::lang::{Data, Edition, Entries, Mark, Number, Value, limits};

/// A resource adds levels of its own around the values that expressions give it, and each may have a mark.
const DEEPEST: usize = 4 * limits::NESTING as usize;

/// Empty for a null of no type.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredValue(Vec<Value>);

/// A `kind` or a `member` is the position of a type.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form<Name> {
    Null(usize),
    Unknown(usize),
    /// The value follows.
    Sensitive,
    Derived,
    /// The number follows.
    Whole,
    /// Its bits follow.
    Double,
    /// Its digits follow, as a string.
    Decimal,
    /// The items follow.
    List {
        member: usize,
        length: usize,
    },
    Set {
        member: usize,
        length: usize,
    },
    Tuple {
        length: usize,
    },
    /// One value follows for each key.
    Map {
        member: usize,
        keys: Vec<Name>,
    },
    Object {
        keys: Vec<Name>,
    },
}

impl Form<&str> {
    pub fn into_owned(self) -> Form<String> {
        let owned = |keys: Vec<&str>| keys.into_iter().map(str::to_owned).collect();
        match self {
            Self::Null(kind) => Form::Null(kind),
            Self::Unknown(kind) => Form::Unknown(kind),
            Self::Sensitive => Form::Sensitive,
            Self::Derived => Form::Derived,
            Self::Whole => Form::Whole,
            Self::Double => Form::Double,
            Self::Decimal => Form::Decimal,
            Self::List { member, length } => Form::List { member, length },
            Self::Set { member, length } => Form::Set { member, length },
            Self::Tuple { length } => Form::Tuple { length },
            Self::Map { member, keys } => Form::Map { member, keys: owned(keys) },
            Self::Object { keys } => Form::Object { keys: owned(keys) },
        }
    }
}

impl<'a> Writer<'a> {
    pub fn value(&mut self, value: &'a Value) -> Result<StoredValue> {
        let mut list = Vec::new();
        if *value != Value::default() {
            self.append(value, &mut list)?;
        }
        Ok(StoredValue(list))
    }

    fn append(&mut self, value: &'a Value, list: &mut Vec<Value>) -> Result<()> {
        match value.mark {
            Mark::Plain => {}
            Mark::Derived => list.push(self.forms.position(Form::Derived).into()),
            Mark::Sensitive => list.push(self.forms.position(Form::Sensitive).into()),
            Mark::Ephemeral => fail!("the plan holds an ephemeral value, which must never be stored"),
        }
        let keys = || value.entries().into_iter().flat_map(Entries::keys).map(String::as_str).collect();
        let whole = |number: i64| Some(Value::from(Number::Whole(number)));
        let (form, scalar) = match &value.data {
            Data::Bool(_) | Data::String(_) => {
                list.push(value.data.clone().into());
                return Ok(());
            }
            Data::Null(kind) => (Form::Null(self.type_position(kind)?), None),
            Data::Unknown(unknown) => (Form::Unknown(self.type_position(&unknown.kind)?), None),
            Data::Number(Number::Whole(number)) => (Form::Whole, whole(*number)),
            Data::Number(Number::Double(double)) => (Form::Double, whole(double.to_bits().cast_signed())),
            Data::Number(wide) => (Form::Decimal, Some(wide.to_string().into())),
            Data::List(items) => (Form::List { member: self.type_position(&items.member)?, length: items.len() }, None),
            Data::Set(items) => (Form::Set { member: self.type_position(&items.member)?, length: items.len() }, None),
            Data::Tuple(items) => (Form::Tuple { length: items.len() }, None),
            Data::Map(entries) => (Form::Map { member: self.type_position(&entries.member)?, keys: keys() }, None),
            Data::Object(_) => (Form::Object { keys: keys() }, None),
        };
        list.push(self.forms.position(form).into());
        list.extend(scalar);
        value.members().try_for_each(|member| self.append(member, list))
    }
}

type Rest = std::vec::IntoIter<Value>;

impl Reader {
    pub fn value(&self, StoredValue(list): StoredValue) -> Result<Value> {
        if list.is_empty() { Ok(Value::default()) } else { self.next_value(&mut list.into_iter(), 0) }
    }

    fn next_value(&self, rest: &mut Rest, depth: usize) -> Result<Value> {
        if depth > DEEPEST {
            fail!("a value in it is nested too deeply");
        }
        let first = next(rest)?;
        if matches!(first.data, Data::Bool(_) | Data::String(_)) {
            return Ok(first);
        }
        let kind = |position: &usize| entry(&self.types, *position).cloned();
        let mut member = || self.next_value(rest, depth + 1);
        Ok(match entry(&self.forms, first.to_index()?)? {
            Form::Null(own) => Data::Null(kind(own)?).into(),
            Form::Unknown(own) => Value::unknown_of(kind(own)?),
            Form::Sensitive => member()?.marked(Mark::Sensitive),
            Form::Derived => member()?.marked(Mark::Derived),
            Form::Whole | Form::Decimal => next(rest)?.to_number()?.into(),
            Form::Double => Number::from_float(f64::from_bits(next(rest)?.to_whole()?.cast_unsigned()))?.into(),
            Form::List { member: of, length } => Value::list(kind(of)?, items(*length, member)?),
            Form::Set { member: of, length } => Edition::Terraform.set(kind(of)?, items(*length, member)?),
            Form::Tuple { length } => Value::tuple(items(*length, member)?),
            Form::Map { member: of, keys } => Value::map(kind(of)?, entries(keys, member)?),
            Form::Object { keys } => Value::object(entries(keys, member)?),
        })
    }
}

fn next(rest: &mut Rest) -> Result<Value> {
    rest.next().ok_or_else(|| error!("a value in it is cut short"))
}

fn items(length: usize, member: impl FnMut() -> Result<Value>) -> Result<Vec<Value>> {
    std::iter::repeat_with(member).take(length).collect()
}

fn entries(keys: &[String], mut member: impl FnMut() -> Result<Value>) -> Result<Entries> {
    keys.iter().map(|key| Ok((key.clone(), member()?))).collect()
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum StoredStep {
    Index(usize),
    Name(String),
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredPath(Vec<StoredStep>);

impl StoredPath {
    pub fn new(path: impl AsRef<[PathStep]>) -> Self {
        let step = |step: &PathStep| match step {
            PathStep::Index(index) => StoredStep::Index(*index),
            PathStep::Name(name) => StoredStep::Name(name.clone()),
        };
        Self(path.as_ref().iter().map(step).collect())
    }

    pub fn open(self) -> Vec<PathStep> {
        let step = |step| match step {
            StoredStep::Index(index) => PathStep::Index(index),
            StoredStep::Name(name) => PathStep::Name(name),
        };
        self.0.into_iter().map(step).collect()
    }
}

/// In Base64.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredBytes(String);

impl StoredBytes {
    pub fn new(bytes: &[u8]) -> Self {
        Self(BASE64_STANDARD.encode(bytes))
    }

    pub fn open(self) -> Result<Vec<u8>> {
        BASE64_STANDARD.decode(self.0).map_err(|_| error!("some bytes in it are not Base64"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::syntax::Parser;
    use crate::lang::{Constants, Type};

    fn stored_and_read(value: &Value) -> Result<Value> {
        let mut writer = Writer::default();
        let stored = writer.value(value)?;
        let json = serde_json::to_string(&(stored, writer.finish())).unwrap();
        let (stored, tables): (_, super::super::tables::StoredTables) = serde_json::from_str(&json).unwrap();
        tables.open()?.value(stored)
    }

    #[test]
    fn a_value_keeps_its_types_digits_marks_and_unknowns() {
        let written = r#"{
            numbers = [-7, 0.1, 1 / 3, pow(2, 0.5), 1e40], texts = ["7", true, sensitive("a"), null, tostring(null)],
            list = tolist([{a = toset([2, 1])}]), map = sensitive(tomap({k = sensitive([])})), none = tolist([])
        }"#;
        let known = Parser::default().expression(written).unwrap().evaluate(&Constants(Edition::Terraform)).unwrap();
        let later = Value::unknown_of(Type::set(Type::String)).marked(Mark::Derived);
        let members = vec![Value::unknown_of(Type::String), "a".into(), Value::unknown_of(Type::String)];
        let value = known.with([("later", later), ("set", Edition::Terraform.set(Type::String, members))]);
        assert_eq!(stored_and_read(&value).unwrap(), value);
    }

    #[test]
    fn an_ephemeral_value_is_never_stored() {
        let value = Value::tuple(vec![Value::from("token").marked(Mark::Ephemeral)]);
        assert!(stored_and_read(&value).unwrap_err().0.contains("ephemeral"));
    }
}
