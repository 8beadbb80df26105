//! Terraform's and OpenTofu's state, version 4.
//!
//! Each level of it is a set of [`Fields`]. A reader takes out those that it knows, and a writer puts them back.

mod attributes;
mod fields;
pub mod layout;
pub mod paths;

pub use attributes::plain_attributes;
pub use fields::Fields;
use serde_json::value::RawValue;

use crate::lang::error::{At, Result, error, fail};
use crate::value::json_error;

pub const VERSION: u64 = 4;

/// The order in which the engines write the fields of each level.
pub mod order {
    pub const STATE: &[&str] =
        &["version", "terraform_version", "serial", "lineage", "outputs", "resources", "check_results"];
    pub const OUTPUT: &[&str] = &["value", "type", "sensitive"];
    pub const RESOURCE: &[&str] = &["module", "mode", "type", "name", "each", "provider", "instances"];
    pub const INSTANCE: &[&str] = &[
        "index_key",
        "status",
        "deposed",
        "schema_version",
        "attributes",
        "attributes_flat",
        "sensitive_attributes",
        "identity_schema_version",
        "identity",
        "private",
        "dependencies",
        "create_before_destroy",
    ];
}

/// The top level of a state, with every field compact and without `version`.
pub fn open(bytes: &[u8]) -> Result<Fields> {
    let damaged = |cause| error!("it is damaged ({})", json_error(&cause));
    let json: &RawValue = serde_json::from_slice(bytes).map_err(damaged)?;
    let mut fields: Fields = serde_json::from_str(&layout::compact(json.get())).map_err(damaged)?;
    if fields.raw("encrypted_data").is_some() {
        fail!("it is encrypted, and plangate does not support OpenTofu's state encryption; use `tofu` here");
    }
    match fields.take_required("version").at("it is not a state")? {
        VERSION => Ok(fields),
        old @ ..VERSION => {
            fail!("it has version {old} and plangate reads version {VERSION}; apply once with Terraform or OpenTofu")
        }
        new => fail!("it has version {new} and this plangate reads version {VERSION}; upgrade plangate"),
    }
}

/// Whether both would be written with the same text.
pub fn is_same(ours: &Fields, theirs: &Fields) -> bool {
    let texts = |fields| Fields::texts(fields).map(|(name, json)| (name, layout::compact(json)));
    ours == theirs || texts(ours).eq(texts(theirs))
}

/// The text of the state that has these fields.
pub fn text(mut fields: Fields) -> Result<String> {
    fields.set("version", &VERSION)?;
    fields.sort_like(order::STATE);
    Ok(layout::indented(&serde_json::to_string(&fields).at("cannot encode the state")?))
}
