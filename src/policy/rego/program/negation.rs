//! Finds the terms that OPA evaluates before a `not`, and not under it.
//!
//! In OPA `not startswith(tags.owner, "team-")` fails where there is no such tag, because the argument is looked up
//! first. In regorus it would hold.

use regorus::unstable::{BoolOp, Expr};

use super::syntax::{Reference, operands};

/// In the order in which they are written.
pub fn evaluated_first(negated: &Expr) -> Vec<&Expr> {
    match negated {
        Expr::BoolExpr { op: BoolOp::Eq, .. } | Expr::AssignExpr { .. } => {
            operands(negated).into_iter().flat_map(of_compared).collect()
        }
        Expr::RefDot { .. } | Expr::RefBrack { .. } => of_compared(negated),
        _ => operands(negated).into_iter().flat_map(of_argument).collect(),
    }
}

/// Only a reference that is compared for equality, or stands alone, stays under the `not`.
fn of_compared(term: &Expr) -> Vec<&Expr> {
    match term {
        Expr::Var { .. } => Vec::new(),
        Expr::RefDot { .. } | Expr::RefBrack { .. } => {
            let Reference { base, indexes, .. } = Reference::of(term);
            of_compared(base).into_iter().chain(indexes.into_iter().flat_map(of_argument)).collect()
        }
        _ => of_argument(term),
    }
}

/// The parts of a term that may be undefined.
pub fn of_argument(term: &Expr) -> Vec<&Expr> {
    match term {
        Expr::Array { .. } | Expr::Set { .. } | Expr::Object { .. } => {
            operands(term).into_iter().flat_map(of_argument).collect()
        }
        Expr::Var { span, .. } if span.text() == "_" => Vec::new(),
        Expr::Var { .. }
        | Expr::RefDot { .. }
        | Expr::RefBrack { .. }
        | Expr::Call { .. }
        | Expr::ArithExpr { .. }
        | Expr::BinExpr { .. }
        | Expr::BoolExpr { .. }
        | Expr::Membership { .. } => vec![term],
        _ => Vec::new(),
    }
}
