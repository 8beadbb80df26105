//! An expression as the JSON plan records it: its value if it is a constant, and otherwise what it refers to.

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::json::Known;
use crate::config::Argument;
use crate::lang::syntax::Parser;
use crate::lang::{self, Access, Constants, Edition, Expr, Reference, Symbol};
use crate::value::Value;

#[derive(Default, Serialize)]
pub struct Expression {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constant_value: Option<Constant>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<String>,
}

pub struct Constant(pub Value<'static>);

impl Constant {
    pub fn of(value: &lang::Value) -> Option<Self> {
        let json = serde_json::to_string(value).ok()?;
        Value::from_json(&json).ok().map(|value| Self(value.into_owned()))
    }
}

impl Serialize for Constant {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Known(&self.0).serialize(serializer)
    }
}

impl Expression {
    pub fn of_argument(argument: &Argument) -> Self {
        json_of(argument).map_or_else(|| Self::of(&argument.expr), Self::of_json)
    }

    pub fn of(written: &Expr) -> Self {
        let constant_value = constant(written).as_ref().and_then(Constant::of);
        Self { constant_value, references: references(written) }
    }

    /// The engines record what the JSON syntax has as a constant, with its templates left as they are written.
    pub fn of_json(json: &RawValue) -> Self {
        let written = lang::Value::from_json(json).and_then(|value| Parser::default().json(&value));
        Self {
            constant_value: Value::open(json).ok().map(|value| Constant(value.into_owned())),
            references: written.as_ref().map(references).unwrap_or_default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.constant_value.is_none() && self.references.is_empty()
    }
}

/// The argument's text, if it is in the JSON syntax.
pub fn json_of(argument: &Argument) -> Option<&RawValue> {
    argument.span.file.path.extension().filter(|extension| *extension == "json")?;
    serde_json::from_str(argument.span.text()).ok()
}

/// The engines call no function for this, so neither does it.
pub fn constant(written: &Expr) -> Option<lang::Value> {
    if written.walk().any(|part| matches!(part, Expr::Call(_))) {
        return None;
    }
    written.evaluate(&Constants(Edition::Terraform)).ok()
}

fn references(written: &Expr) -> Vec<String> {
    written.references().into_iter().flat_map(shorter_forms).collect()
}

/// A reference as far as it is written out, and then its shorter forms down to the object that it names.
fn shorter_forms(reference: Reference<'_>) -> impl Iterator<Item = String> {
    let spellings = reference.spellings();
    let left_out = match (reference.symbol, reference.accesses) {
        (Symbol::Other(name), _) if !name.contains('.') => 1,
        (Symbol::Module(_), [Access::Member(_), ..]) if spellings.len() > 2 => 1,
        _ => 0,
    };
    spellings.into_iter().skip(left_out).rev()
}

/// What a bare name such as `aws.east` or `module.a` spells. The JSON syntax has it as a string.
pub fn spelled(written: &Expr) -> Option<String> {
    written.as_str().map(str::to_owned).or_else(|| written.as_address())
}
