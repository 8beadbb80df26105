//! Providers, built in or plugins, behind one trait; and what the engine does around each call to one.

mod action_type;
mod address;
mod consistency;
mod deferrals;
mod flat;
mod ignoring;
mod leases;
mod local;
mod marks;
#[cfg_attr(not(feature = "plugins"), path = "plugin/absent.rs")]
pub mod plugin;
mod proposal;
mod protocol;
mod providers;
mod redaction;
mod remote_state;
mod resource_type;
mod root;
mod schema;
mod terraform_data;

pub use address::{ProviderAddress, ProviderSource};
pub use consistency::contradiction;
pub use deferrals::DeferralReason;
pub use marks::{with_sensitive_marks, without_write_only};
pub use protocol::{Applied, ApplyRequest, Identity, ImportKey, Lease, PlanRequest, Planned, Provider, Remote};
pub use providers::{Providers, built_in_source, schema_of};
pub use resource_type::ResourceType;
pub use root::{Root, RootedPath};
pub use schema::{Attribute, Block, BuiltIn, Member, Nested, Nesting, Role, Schema, SchemaKind};
