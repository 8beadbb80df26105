//! The mistakes that show in an expression without evaluating it.

use super::{Expr, Symbol};
use crate::lang::error::{Result, fail};
use crate::lang::{Edition, functions};

/// The names with a dot that only `.tf` files have.
const OF_TERRAFORM: [&str; 4] = ["path.cwd", "terraform.applying", "tofu.applying", "tofu.workspace"];

impl Expr {
    /// Refuses a name that refers to nothing, a function that is not built in, and a wrong number of arguments.
    pub fn check(self) -> Result<Self> {
        self.check_in(Edition::MainJson).map(|()| self)
    }

    /// The same by the rules of an edition. Terraform's leaves the functions of providers to them.
    pub fn check_in(&self, edition: Edition) -> Result<()> {
        let is_terraform = edition == Edition::Terraform;
        for part in self.walk() {
            match part {
                Self::Call(call) if is_terraform && call.name.starts_with("provider::") => {}
                Self::Call(call) => {
                    functions::check_call(&call.name, (!call.spread_last).then_some(call.arguments.len()))?;
                }
                _ => {}
            }
            match part.as_reference().map(|reference| reference.symbol) {
                Some(Symbol::Other(name)) if is_terraform && OF_TERRAFORM.contains(&name.as_str()) => {}
                Some(Symbol::Other(name)) if name == "data" => fail!("a data source is written data.TYPE.NAME"),
                Some(Symbol::Other(name)) if name.contains('.') => fail!("there is no {name}"),
                Some(Symbol::Other(name)) => {
                    fail!("`{name}` alone refers to nothing; write var.{name}, or $${{ for a literal ${{")
                }
                _ => {}
            }
        }
        Ok(())
    }
}
