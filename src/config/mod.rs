//! Loads Terraform sources, from a checkout, a commit or a saved plan: files, then modules, then the tree of calls.
//!
//! Every argument becomes an expression of [`crate::lang`]. No provider's schema is needed, and nothing is validated.

mod block;
mod files;
mod json;
mod manifest;
mod module;
mod native;
pub mod terragrunt;
mod tree;

pub use block::{Argument, Arguments, Block, BlockId, Document, Span};
pub use files::{Checkout, Files, SourceError, list, normalize, parse, path_between};
pub use manifest::Manifest;
pub use module::{Dialect, Module, is_module_file};
pub use tree::{Lookup, Tree};
