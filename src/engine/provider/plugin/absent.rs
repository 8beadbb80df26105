//! Stands in for this folder in a build without the `plugins` feature.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::{Provider, ProviderSource};
use crate::config::Dialect;
use crate::lang::error::{Result, fail};

pub struct Installation;

impl Installation {
    pub fn open(_dir: &Path, _dialect: Dialect) -> Result<Self> {
        Ok(Self)
    }

    pub fn start(&self, source: &ProviderSource) -> Result<Arc<dyn Provider>> {
        fail!("the provider {source} is a plugin, and this plangate was built without the `plugins` feature")
    }

    pub fn versions(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}
