//! Arithmetic, comparison and logic.

use hcl_edit::expr::{BinaryOperator, UnaryOperator};

use super::{Evaluation, Operation};
use crate::lang::error::{At, Result};
use crate::lang::value::Arithmetic;
use crate::lang::{Edition, Expr, Mark, Type, Value};

impl Evaluation<'_> {
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: &Expr) -> Result<Value> {
        let operand = self.value(operand)?;
        let unknown = |kind| self.unknown(kind, Operation::Operator(operator.as_str()), std::slice::from_ref(&operand));
        let result: Value = match operator {
            UnaryOperator::Not if operand.is_unknown() => unknown(Type::Bool),
            UnaryOperator::Neg if operand.is_unknown() => unknown(Type::Number),
            UnaryOperator::Not => (!operand.to_bool().at("!")?).into(),
            UnaryOperator::Neg => operand.to_number().at("-")?.negated().into(),
        };
        Ok(result.marked(operand.mark))
    }

    /// `&&` and `||` do not evaluate their right side when the left decides.
    pub(super) fn binary(&mut self, operator: BinaryOperator, [left, right]: &[Expr; 2]) -> Result<Value> {
        let decides = |operand: &Value| match operator {
            BinaryOperator::And => operand.to_bool() == Ok(false),
            BinaryOperator::Or => operand.to_bool() == Ok(true),
            _ => false,
        };
        let decided = || Value::from(operator == BinaryOperator::Or);
        let left = self.value(left)?;
        if decides(&left) {
            return Ok(decided().marked(left.mark));
        }
        let operands = [left, self.value(right)?];
        let [left, right] = &operands;
        let compares_with_null = matches!(operator, BinaryOperator::Eq | BinaryOperator::NotEq)
            && operands.iter().any(Value::is_null)
            && !operands.iter().any(Value::is_unknown);
        let result = if decides(right) && (left.is_unknown() || left.to_bool().is_ok()) {
            decided()
        } else if operands.iter().any(Value::has_unknown) && !compares_with_null {
            let kind = if arithmetic(operator).is_some() { Type::Number } else { Type::Bool };
            self.unknown(kind, Operation::Operator(operator.as_str()), &operands)
        } else {
            known(self.edition, operator, left, right).at(operator.as_str())?
        };
        Ok(result.marked(Mark::within(&operands)))
    }
}

fn arithmetic(operator: BinaryOperator) -> Option<Arithmetic> {
    match operator {
        BinaryOperator::Plus => Some(Arithmetic::Add),
        BinaryOperator::Minus => Some(Arithmetic::Subtract),
        BinaryOperator::Mul => Some(Arithmetic::Multiply),
        BinaryOperator::Div => Some(Arithmetic::Divide),
        BinaryOperator::Mod => Some(Arithmetic::Remainder),
        _ => None,
    }
}

fn known(edition: Edition, operator: BinaryOperator, left: &Value, right: &Value) -> Result<Value> {
    if let Some(operation) = arithmetic(operator) {
        return edition.compute(operation, &left.to_number()?, &right.to_number()?).map(Value::from);
    }
    let order = || -> Result<_> { Ok(left.to_number()?.order(&right.to_number()?)) };
    let holds = match operator {
        BinaryOperator::Eq => left.equals(right),
        BinaryOperator::NotEq => !left.equals(right),
        BinaryOperator::And => left.to_bool()? & right.to_bool()?,
        BinaryOperator::Or => left.to_bool()? | right.to_bool()?,
        BinaryOperator::Less => order()?.is_lt(),
        BinaryOperator::LessEq => order()?.is_le(),
        BinaryOperator::Greater => order()?.is_gt(),
        _ => order()?.is_ge(),
    };
    Ok(holds.into())
}
