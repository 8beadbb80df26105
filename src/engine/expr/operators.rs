//! Arithmetic, comparison and logic.

use hcl_edit::expr::{BinaryOperator, UnaryOperator};

use crate::engine::error::{At, Result};
use crate::engine::value::{Number, Value};

pub fn unary(operator: UnaryOperator, operand: &Value) -> Result<Value> {
    let result: Value = match operator {
        _ if operand.is_unknown() => Value::unknown(),
        UnaryOperator::Not => (!operand.to_bool().at("!")?).into(),
        UnaryOperator::Neg => Number::Whole(0).minus(operand.to_number().at("-")?)?.into(),
    };
    Ok(result.marked(operand.mark))
}

/// `&&` and `||` do not ask for `right` when `left` decides.
pub fn binary(operator: BinaryOperator, left: &Value, right: impl FnOnce() -> Result<Value>) -> Result<Value> {
    let decides = |operand: &Value| match operator {
        BinaryOperator::And => operand.to_bool() == Ok(false),
        BinaryOperator::Or => operand.to_bool() == Ok(true),
        _ => false,
    };
    let decided = || Value::from(operator == BinaryOperator::Or);
    if decides(left) {
        return Ok(decided().marked(left.mark));
    }
    let right = right()?;
    let compares_with_null = matches!(operator, BinaryOperator::Eq | BinaryOperator::NotEq)
        && (left.is_null() || right.is_null())
        && !(left.is_unknown() || right.is_unknown());
    let result = if decides(&right) {
        decided()
    } else if (left.has_unknown() || right.has_unknown()) && !compares_with_null {
        Value::unknown()
    } else {
        known(operator, left, &right).at(operator.as_str())?
    };
    Ok(result.marked(left.deep_mark()).marked(right.deep_mark()))
}

fn known(operator: BinaryOperator, left: &Value, right: &Value) -> Result<Value> {
    let order = || -> Result<_> { Ok(left.to_number()?.order(right.to_number()?)) };
    let compute = |operation: fn(Number, Number) -> Result<Number>| operation(left.to_number()?, right.to_number()?);
    Ok(match operator {
        BinaryOperator::Eq => left.same(right).into(),
        BinaryOperator::NotEq => (!left.same(right)).into(),
        BinaryOperator::And => (left.to_bool()? & right.to_bool()?).into(),
        BinaryOperator::Or => (left.to_bool()? | right.to_bool()?).into(),
        BinaryOperator::Less => order()?.is_lt().into(),
        BinaryOperator::LessEq => order()?.is_le().into(),
        BinaryOperator::Greater => order()?.is_gt().into(),
        BinaryOperator::GreaterEq => order()?.is_ge().into(),
        BinaryOperator::Plus => compute(Number::plus)?.into(),
        BinaryOperator::Minus => compute(Number::minus)?.into(),
        BinaryOperator::Mul => compute(Number::times)?.into(),
        BinaryOperator::Div => compute(Number::divided_by)?.into(),
        BinaryOperator::Mod => compute(Number::remainder)?.into(),
    })
}
