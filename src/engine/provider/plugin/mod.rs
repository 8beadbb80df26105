//! Providers that are programs of their own, spoken to over gRPC in protocol 5 or 6.
//!
//! The `lock_file` says which `package` to run. A `client` makes the calls on a `connection`, which is a `process` and
//! a `grpc` channel to it. What is slow to find out, a package's hash and its `schemas`, is kept in the `cache`.

mod cache;
mod client;
mod connection;
mod diagnostics;
mod functions;
mod grpc;
mod last_words;
mod lock_file;
mod package;
mod process;
mod protocol;
mod schemas;
mod values;
mod watchdog;
mod wire;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use client::Client;
use lock_file::Locked;
use package::Package;

use super::{Provider, ProviderSource};
use crate::config::Dialect;
use crate::engine::config::{data_folder, followed_version};
use crate::lang::error::{At, Result, error};

/// The providers that `init` has installed for one root module.
pub struct Installation {
    root: PathBuf,
    dialect: Dialect,
    locked: BTreeMap<ProviderSource, Locked>,
}

impl Installation {
    /// A folder whose configuration needs no plugin opens without `init`.
    pub fn open(dir: &Path, dialect: Dialect) -> Result<Self> {
        let root = std::path::absolute(dir).at(dir.display())?;
        Ok(Self { locked: lock_file::read(&root)?, root, dialect })
    }

    /// A new provider, not yet configured. Its process starts at the first call that needs one.
    pub fn start(&self, source: &ProviderSource) -> Result<Arc<dyn Provider>> {
        let program = self.dialect.program();
        let package =
            self.package(source).map_err(|cause| error!("the provider {source} {cause}; run `{program} init`"))?;
        Ok(Arc::new(Client::new(package, self.root.clone(), followed_version(self.dialect))))
    }

    fn package(&self, source: &ProviderSource) -> std::result::Result<Package, package::Unusable> {
        let locked = self.locked.get(source).ok_or(package::Unusable::NotLocked)?;
        Package::find(&self.root.join(data_folder()), source, locked)
    }

    /// The version of each provider in the lock file, by its source.
    pub fn versions(&self) -> BTreeMap<String, String> {
        self.locked.iter().map(|(source, locked)| (source.to_string(), locked.version.clone())).collect()
    }
}
