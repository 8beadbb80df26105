//! Loads Terraform sources, from a checkout, a commit or a saved plan: files, then modules, then the tree of calls.
//!
//! Every argument becomes an expression of [`crate::lang`]. No provider's schema is needed, and nothing is validated:
//! what an engine would refuse is only noted, for the built-in one.

mod block;
mod files;
mod json;
mod manifest;
mod module;
mod native;
mod providers;
pub mod terragrunt;
mod tree;

pub use block::{Argument, Arguments, Block, BlockId, Document, Span};
pub use files::{Checkout, Files, InMemory, LOCK_FILE, SourceError, list, normalize, parse, path_between};
pub use manifest::{Manifest, Record};
pub use module::{Dialect, Module, is_module_file};
pub use providers::{implied_provider, provider_name};
pub use tree::{Lookup, Tree};
