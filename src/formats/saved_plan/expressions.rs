//! An expression as the JSON plan records it: its value if it is a constant, and otherwise what it refers to.

use serde::{Serialize, Serializer};

use super::json::Known;
use crate::lang::{Access, Constants, Edition, Expr, Reference, Symbol};
use crate::value::Value;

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
        let references = written.references().into_iter().flat_map(shorter_forms).collect();
        Self { constant_value: constant(written).map(Constant), references }
    }

    pub fn is_empty(&self) -> bool {
        self.constant_value.is_none() && self.references.is_empty()
    }
}

/// The engines call no function for this, so neither does it.
pub fn constant(written: &Expr) -> Option<Value<'static>> {
    if written.walk().any(|part| matches!(part, Expr::Call(_) | Expr::Symbol(_) | Expr::Traverse(_))) {
        return None;
    }
    let json = serde_json::to_string(&written.evaluate(&Constants(Edition::Terraform)).ok()?).ok()?;
    Value::from_json(&json).ok().map(Value::into_owned)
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
