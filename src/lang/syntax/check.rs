//! The mistakes that show in an expression without evaluating it.

use super::{Expr, Symbol};
use crate::lang::error::{Result, fail};
use crate::lang::functions;

impl Expr {
    /// Refuses a name that refers to nothing, a function that is not built in, and a wrong number of arguments.
    pub fn check(self) -> Result<Self> {
        for part in self.walk() {
            if let Self::Call(call) = part {
                functions::check_call(&call.name, (!call.spread_last).then_some(call.arguments.len()))?;
            }
            match part.as_reference().map(|reference| reference.symbol) {
                Some(Symbol::Other(name)) if name == "data" => fail!("a data source is written data.TYPE.NAME"),
                Some(Symbol::Other(name)) if name.contains('.') => fail!("there is no {name}"),
                Some(Symbol::Other(name)) => {
                    fail!("`{name}` alone refers to nothing; write var.{name}, or $${{ for a literal ${{")
                }
                _ => {}
            }
        }
        Ok(self)
    }
}
