//! Finds the shipped schema of a type, unless the plan's provider is too far ahead of it.

use std::collections::HashMap;

use super::SavedPlanError;
use super::schema::{Shape, Table};
use crate::address::Address;
use crate::config::Dialect;
use crate::value::{AttrPath, Value};

/// The major version of each provider that the plan was made with, by the last part of its address.
pub struct Providers(HashMap<String, u64>);

impl Providers {
    pub fn from_lock_file(text: &str) -> Result<Self, SavedPlanError> {
        let body = hcl_edit::parser::parse_body(text);
        let body = body.map_err(|_| SavedPlanError::Damaged("its lock file is not valid HCL"))?;
        let versions = body.get_blocks("provider").filter_map(|block| {
            let version = block.body.get_attribute("version")?.value.as_str()?;
            Some((last_part(block.labels.first()?.as_str()).to_owned(), major(version)?))
        });
        Ok(Self(versions.collect()))
    }

    /// `provider` is written `provider["HOST/NAMESPACE/NAME"]`, perhaps after a module and before an alias.
    pub fn resource(&self, provider: &str, address: &Address) -> Shape {
        self.table(provider).and_then(|table| table.resource(address.mode, &address.type_name)).unwrap_or_default()
    }

    pub fn action(&self, provider: &str, type_name: &str) -> Shape {
        self.table(provider).and_then(|table| table.action(type_name)).unwrap_or_default()
    }

    /// A later major version may have made any attribute sensitive.
    fn table(&self, provider: &str) -> Option<&'static Table> {
        let name = last_part(source_address(provider)?);
        Table::of(name).filter(|table| self.0.get(name).copied() <= major(table.version()))
    }
}

/// The paths in an object of a state that the shipped schema of `provider`, such as `aws`, calls sensitive.
pub fn declared_sensitive(provider: &str, address: &Address, object: &Value<'_>) -> Vec<AttrPath> {
    let shape = Table::of(provider).and_then(|table| table.resource(address.mode, &address.type_name));
    shape.unwrap_or_default().sensitive_paths(object, Dialect::Terraform)
}

/// The `HOST/NAMESPACE/NAME` in a provider as [`Providers::resource`] takes it.
pub fn source_address(provider: &str) -> Option<&str> {
    provider.rsplit_once("provider[\"")?.1.split('"').next()
}

fn last_part(address: &str) -> &str {
    address.rsplit('/').next().unwrap_or(address)
}

fn major(version: &str) -> Option<u64> {
    version.split('.').next()?.parse().ok()
}
