//! Terraform's language: its values and types, its syntax tree, the evaluator and the built-in functions.
//!
//! Nothing here touches a file or knows a module. An expression sees the world through a [`Scope`].

mod edition;
pub mod error;
mod eval;
mod functions;
pub mod limits;
pub mod syntax;
#[cfg(test)]
mod tests;
pub mod value;

pub use edition::Edition;
pub use eval::{Constants, Memo, Operation, RunFacts, Scope};
pub use functions::is_built_in;
pub use syntax::{Access, Expr, Reference, Symbol};
pub use value::{Data, Entries, Hole, Mark, Number, Type, Value};
