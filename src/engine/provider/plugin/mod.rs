//! Providers that are programs of their own.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::{Provider, ProviderSource};
use crate::config::Dialect;
use crate::lang::error::{Result, fail};

/// The providers that `init` has installed for one root module.
pub struct Installation;

impl Installation {
    /// A folder whose configuration needs no plugin opens without `init`.
    pub fn open(_dir: &Path, _dialect: Dialect) -> Result<Self> {
        Ok(Self)
    }

    /// A new provider, not yet configured.
    pub fn start(&self, source: &ProviderSource) -> Result<Arc<dyn Provider>> {
        fail!("{source} is a plugin, and this build runs none")
    }

    /// The version of each provider in the lock file, by its source.
    pub fn versions(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}
