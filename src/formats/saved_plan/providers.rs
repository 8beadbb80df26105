//! Finds the shipped schema of a type, and says whether it can be relied on for the provider's version.

use std::collections::HashMap;

use super::schema::{Shape, Table};
use crate::address::Address;

/// The major version of each provider that the plan was made with, by the last part of its address.
pub struct Providers(HashMap<String, u64>);

#[derive(Clone, Copy, Default)]
pub struct Schema {
    pub shape: Shape,
    /// False if no table has the type, or if the provider is a major version ahead of its table.
    pub is_complete: bool,
}

impl Providers {
    pub fn from_lock_file(text: &str) -> Self {
        let body = hcl_edit::parser::parse_body(text).unwrap_or_default();
        let versions = body.get_blocks("provider").filter_map(|block| {
            let version = block.body.get_attribute("version")?.value.as_str()?;
            Some((last_part(block.labels.first()?.as_str()).to_owned(), major(version)?))
        });
        Self(versions.collect())
    }

    /// `provider` is written `provider["HOST/NAMESPACE/NAME"]`, perhaps after a module and before an alias.
    pub fn resource(&self, provider: &str, address: &Address) -> Schema {
        self.schema(provider, |table| table.resource(address.mode, &address.type_name))
    }

    pub fn action(&self, provider: &str, type_name: &str) -> Schema {
        self.schema(provider, |table| table.action(type_name))
    }

    fn schema(&self, provider: &str, find: impl Fn(&'static Table) -> Option<Shape>) -> Schema {
        let provider = last_part(provider.rsplit('"').nth(1).unwrap_or_default());
        let Some(table) = Table::of(provider) else { return Schema::default() };
        let is_ahead = self.0.get(provider).copied() > major(table.version());
        find(table).map(|shape| Schema { shape, is_complete: !is_ahead }).unwrap_or_default()
    }
}

fn last_part(address: &str) -> &str {
    address.rsplit('/').next().unwrap_or(address)
}

fn major(version: &str) -> Option<u64> {
    version.split('.').next()?.parse().ok()
}
