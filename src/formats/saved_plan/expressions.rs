//! An expression as the JSON plan records it: its value if it is a constant, and otherwise what it refers to.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::json::Known;
use crate::source::{Accessor, Binding, Expr};
use crate::value::{Kind, Value, sort_entries};

#[derive(Default, Serialize)]
pub struct Expression {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constant_value: Option<Constant>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<String>,
}

pub struct Constant(pub Value<'static>);

impl Serialize for Constant {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Known(&self.0).serialize(serializer)
    }
}

impl Expression {
    pub fn of(written: &Expr) -> Self {
        let mut references = References::default();
        references.gather(written);
        Self { constant_value: constant(written).map(Constant), references: references.found }
    }

    pub fn is_empty(&self) -> bool {
        self.constant_value.is_none() && self.references.is_empty()
    }
}

/// The engines call no function for this, so neither does it.
pub fn constant(written: &Expr) -> Option<Value<'static>> {
    let kind = match written {
        Expr::Null => Kind::Null,
        Expr::Scalar(scalar) if scalar.is_string => Kind::String(scalar.text.clone().into()),
        Expr::Scalar(scalar) => return Value::from_json(&scalar.text).ok().map(Value::into_owned),
        Expr::List(items) => Kind::List(items.iter().map(constant).collect::<Option<_>>()?),
        Expr::Object(entries) => {
            let entry = |(key, value): &(Expr, Expr)| Some((Cow::Owned(key.as_text()?.to_owned()), constant(value)?));
            let mut entries = entries.iter().map(entry).collect::<Option<_>>()?;
            sort_entries(&mut entries);
            Kind::Map(entries)
        }
        Expr::Call(name, parts) if name == Expr::TEMPLATE => {
            Kind::String(parts.iter().map(Expr::as_text).collect::<Option<String>>()?.into())
        }
        Expr::Call(name, operands) if name == "-" => {
            let [operand] = operands.as_slice() else { return None };
            return Value::from_json(&format!("-{}", operand.as_text()?)).ok().map(Value::into_owned);
        }
        _ => return None,
    };
    Some(kind.into())
}

#[derive(Default)]
struct References<'e> {
    /// The names that the loops around the current expression have bound.
    bound: Vec<&'e str>,
    found: Vec<String>,
}

impl<'e> References<'e> {
    fn gather(&mut self, written: &'e Expr) {
        match written {
            Expr::Null | Expr::Scalar(_) => {}
            Expr::Name(name) => self.add(name, &[]),
            Expr::Access(start, accessors) => {
                match &**start {
                    Expr::Name(name) => self.add(name, accessors),
                    other => self.gather(other),
                }
                for accessor in accessors {
                    if let Accessor::Index(key) = accessor {
                        self.gather(key);
                    }
                }
            }
            Expr::List(parts) | Expr::Call(_, parts) => parts.iter().for_each(|part| self.gather(part)),
            Expr::Object(entries) => {
                for (key, value) in entries {
                    self.gather(key);
                    self.gather(value);
                }
            }
            Expr::For(each) => {
                self.gather(&each.collection);
                let outside = self.bound.len();
                match &each.binding {
                    Binding::Names { key, value } => self.bound.extend(key.iter().chain([value]).map(String::as_str)),
                    Binding::Iterator(name) => self.bound.push(name),
                }
                each.key.iter().chain([&each.value]).chain(&each.condition).for_each(|part| self.gather(part));
                self.bound.truncate(outside);
            }
        }
    }

    /// Adds a reference as far as it is written out, and then its shorter forms down to the object that it names.
    fn add(&mut self, start: &str, accessors: &[Accessor]) {
        if self.bound.contains(&start) {
            return;
        }
        let (start, accessors) = match (start, accessors) {
            ("resource", [Accessor::Attribute(type_name), rest @ ..]) => (type_name.as_str(), rest),
            _ => (start, accessors),
        };
        let steps: Vec<_> = accessors.iter().take(MOST_STEPS).map_while(step).collect();
        let fewest = match (start, steps.as_slice()) {
            ("self", _) => 0,
            ("data" | "ephemeral" | "action", _) => 2,
            ("module", [_, key, _, ..]) if key.starts_with('[') => 2,
            _ => 1,
        };
        for length in (fewest..=steps.len()).rev() {
            self.found.push(format!("{start}{}", steps[..length].concat()));
        }
    }
}

/// Every shorter form is listed, so without a limit their size would grow with the square of a reference's.
const MOST_STEPS: usize = 32;

fn step(accessor: &Accessor) -> Option<String> {
    match accessor {
        Accessor::Attribute(name) => Some(format!(".{name}")),
        Accessor::Index(Expr::Scalar(key)) => Some(key.to_key().to_string()),
        Accessor::Index(_) | Accessor::Splat => None,
    }
}

/// What a bare name such as `aws.east` or `module.a` spells. The JSON syntax has it as a string.
pub fn spelled(written: &Expr) -> Option<String> {
    match written {
        Expr::Name(name) => Some(name.clone()),
        Expr::Scalar(scalar) => Some(scalar.text.clone()),
        _ => written.as_address(),
    }
}
