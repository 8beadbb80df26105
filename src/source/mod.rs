//! Terraform source files: blocks, their places and their edits.
//!
//! Files are parsed into a [`Tree`]. An [`Evaluator`] reduces an argument to a [`Term`], which says what the argument
//! reads; the same argument of two trees gives the same term unless it was edited, which is what [`Edits`] reports.

mod block;
mod edits;
mod evaluate;
mod expr;
mod files;
mod hcl;
mod json;
mod mock_outputs;
mod module;
mod providers;
mod term;
mod terragrunt;
mod tree;
mod variables;

pub use block::{Argument, Block, BlockId};
pub use edits::{Base, Edits};
pub use evaluate::{Evaluator, Outline};
pub use expr::{Accessor, Binding, Expr};
pub use files::{ChangedFiles, Checkout, Files, SourceError, normalize, path_between};
pub use hcl::parse_reference;
pub use mock_outputs::{MockedInput, mocked_inputs};
pub use module::{Dialect, Module, is_module_file};
pub use term::{Read, Term, TermId, Terms};
pub use terragrunt::{STACK_FILE, UNIT_FILE, module_of_unit, templates_of_stack};
pub use tree::Tree;
