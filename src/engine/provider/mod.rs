//! Providers, built in or plugins, behind one trait; and what the engine does around each call to one.

mod address;
mod flat;
mod local;
#[cfg_attr(not(feature = "plugins"), path = "plugin/absent.rs")]
pub mod plugin;
mod protocol;
mod root;
mod schema;
mod terraform_data;

pub use address::{ProviderAddress, ProviderSource};
pub use protocol::{Applied, ApplyRequest, Identity, ImportKey, Lease, PlanRequest, Planned, Provider, Remote};
pub use root::{Root, RootedPath};
pub use schema::{Attribute, Block, BuiltIn, Member, Nested, Nesting, Role, Schema, SchemaKind};
